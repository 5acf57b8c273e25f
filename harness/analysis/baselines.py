"""Finds each cell the baseline that it is to be tested against."""

from absa_bench.analysis.cells import Cell
from absa_bench.analysis.naming import ambiguous, is_named
from absa_bench.analysis.paired import Baselines
from absa_bench.analysis.rows import grouped, unlike_settings
from absa_bench.hashing import digest
from absa_bench.spec import Config
from absa_bench.store import Experiment

SHARED_WITH_FULL_MODEL = {"model", "model_version", "recipe", "encoder_revision", "model_source", "limit"}


def named_baselines(cells: list[Cell], name: str) -> Baselines:
    candidates = [cell for cell in cells if is_named(cell.experiment, name)]
    baselines: dict[Cell, Cell | None] = {}
    for cell in cells:
        # The row is chosen over all data sets, so that a gap in one is not filled from another encoder.
        found = [other for other in _nearest(cell, candidates) if other.place == cell.place]
        if len(found) > 1:
            raise ambiguous(name, (other.group for other in found))
        if not found:
            baselines[cell] = None
        elif found[0] is not cell:
            baselines[cell] = found[0]
    return baselines


def full_models(cells: list[Cell], of_own_models: bool = False) -> Baselines:
    """For each ablation, its full model trained in the same way on the same data."""
    ablated = {cell.experiment.model for cell in cells if cell.experiment.preset}
    baselines = _unchanged_own_models(cells) if of_own_models else {}
    for alike in grouped((cell for cell in cells if cell.experiment.model in ablated), _way_of_training):
        full = [cell for cell in alike if not cell.experiment.preset]
        for cell in alike:
            found = [other for other in full if _has_same_parses(cell.experiment, other.experiment)]
            if cell.experiment.preset and len(found) == 1:
                baselines[cell] = found[0]
    return baselines


def _unchanged_own_models(cells: list[Cell]) -> dict[Cell, Cell]:
    """For each row of a user's model that changes one of its own settings, the row that changes none."""

    def own_changes(cell: Cell) -> set[str]:
        return cell.experiment.changes.keys() - Config.model_fields.keys()

    baselines: dict[Cell, Cell] = {}
    for alike in grouped((cell for cell in cells if cell.experiment.model_source), _way_of_training):
        full = [cell for cell in alike if not own_changes(cell)]
        if len(full) == 1:
            baselines |= {cell: full[0] for cell in alike if own_changes(cell)}
    return baselines


def have_same_encoder(ours: Experiment, theirs: Experiment) -> bool:
    """A name is not enough: a folder's weights can be replaced."""
    return (ours.encoder, ours.encoder_revision) == (theirs.encoder, theirs.encoder_revision)


def _nearest(cell: Cell, candidates: list[Cell]) -> list[Cell]:
    """Those that were trained most like it. A sweep of the baseline itself goes against its usual settings."""
    ours, is_candidate = cell.experiment, cell in candidates

    def distance(candidate: Cell) -> tuple[int, ...]:
        """The gravest difference comes first."""
        other = candidate.experiment
        unlike = [] if is_candidate else unlike_settings(ours, other)
        return (
            other.limit != ours.limit,
            other.encoder != ours.encoder,
            not have_same_encoder(ours, other),
            other.recipe != ours.recipe,
            len(set(unlike) - {"precision"}),
            len(unlike),
            bool(other.changes),
            other.changes != ours.changes,
        )

    distances = {candidate: distance(candidate) for candidate in candidates}
    least = min(distances.values(), default=None)
    return [candidate for candidate in candidates if distances[candidate] == least]


def _way_of_training(cell: Cell) -> str:
    experiment = cell.experiment
    shared_settings = {key: value for key, value in experiment.all_settings.items() if key in Config.model_fields}
    changes = {} if experiment.model_source else experiment.changes  # in a user's model, they are the ablation
    return digest([experiment.model_dump(include=SHARED_WITH_FULL_MODEL), changes, shared_settings, cell.place])


def _has_same_parses(ablation: Experiment, full: Experiment) -> bool:
    if ablation.parser is None:
        return True
    same_items = ablation.data_hashes.get("train") == full.data_hashes.get("train")  # a file's own parses are in it
    return same_items and ablation.parser_revision == full.parser_revision
