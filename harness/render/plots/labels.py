"""What a figure calls its series and panels."""

from collections.abc import Iterable

from absa_bench.analysis.rows import ExperimentRuns
from absa_bench.render.names import Names


def distinct_labels(groups: Iterable[ExperimentRuns], names: Names, swept: str = "", data: bool = True) -> list[str]:
    """For each experiment, only the parts of its description that differ between them, or else its name and data."""
    descriptions = [_description(group, names, swept, data) for group in groups]
    differing = [part for part in descriptions[0] if len({each[part] for each in descriptions}) > 1]
    parts = differing or ["name", "dataset"]
    labels = [", ".join(each[part] for part in parts if each[part]) for each in descriptions]
    # A legend leaves out a label that begins with an underscore.
    return [f"\N{ZERO WIDTH SPACE}{label}" if label.startswith("_") else label for label in labels]


def over_seeds(groups: list[ExperimentRuns]) -> str:
    fewest, most = min(len(group.runs) for group in groups), max(len(group.runs) for group in groups)
    if most == 1:
        return "One seed"
    return f"Mean ± std over {most if fewest == most else f'{fewest} to {most}'} seeds"


def _description(group: ExperimentRuns, names: Names, swept: str, data: bool) -> dict[str, str]:
    """A swept setting has an axis of its own, and so has an ablation that is one of its values."""
    experiment = group.experiment
    renamed = None if swept else names.renamed_row(group)
    settings = " ".join(f"{key}={value}" for key, value in group.shown.items() if key != swept)
    return {
        "name": renamed or names.model(experiment.model if swept else experiment.name),
        "settings": "" if renamed else settings,
        "encoder": names.encoder(experiment.encoder) if experiment.encoder else "",
        "recipe": experiment.recipe,
        "dataset": names.dataset(experiment.dataset) if data else "",
        "variant": experiment.variant if data else "",
    }
