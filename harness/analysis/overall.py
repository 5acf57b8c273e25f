"""One cell across the data sets of a table, for each row, slice and metric."""

from dataclasses import replace

import numpy as np

from absa_bench.analysis.cells import OVERALL, Cell
from absa_bench.analysis.paired import Baselines
from absa_bench.analysis.rows import grouped
from absa_bench.stats.rules import FEWEST_SEEDS
from absa_bench.wording import listed


def overall_cells(cells: list[Cell]) -> list[Cell]:
    datasets = list(dict.fromkeys(cell.place.dataset for cell in cells))
    by_column = grouped(cells, lambda cell: (cell.group.row, cell.place.slice, cell.place.metric))
    return [_pooled(parts, datasets) for parts in by_column]


def overall_baselines(overall: list[Cell], baselines: Baselines) -> Baselines:
    """An overall cell is compared if its parts all have their baselines in one row."""
    pooled_into = {part: cell for cell in overall for part in cell.parts}
    found: dict[Cell, Cell | None] = {}
    for cell in overall:
        of_parts = [baselines.get(part) for part in cell.parts]
        rows = {pooled_into[baseline] for baseline in of_parts if baseline}
        if cell.scores and any(part in baselines for part in cell.parts):
            found[cell] = rows.pop() if all(of_parts) and len(rows) == 1 else None
    return found


def _pooled(parts: list[Cell], datasets: list[str]) -> Cell:
    """Scores are pooled within each seed first, since one seed's results are correlated across data sets."""
    parts = sorted(parts, key=lambda part: datasets.index(part.place.dataset))
    lacking = _lacking(parts, datasets)

    def pooled(scores: list[list[float]]) -> list[float]:
        if lacking or not all(scores):
            return []
        by_seed: list[float] = np.average(scores, axis=0, weights=[part.n_items or 0 for part in parts]).tolist()
        return by_seed

    return replace(
        parts[0],
        place=parts[0].place._replace(dataset=OVERALL),
        parts=tuple(parts),
        why_no_score=lacking,
        scores=pooled([part.scores for part in parts]),
        source_scores=[],
        dev_scores=[],
        dev_selected_scores=pooled([part.dev_selected_scores for part in parts]),
        missing_seeds=sorted({seed for part in parts for seed in part.missing_seeds}),
    )


def _lacking(parts: list[Cell], datasets: list[str]) -> str | None:
    seeds = {part.place.dataset: part.group.seeds for part in parts if part.scores}
    if absent := [dataset for dataset in datasets if dataset not in seeds]:
        return f"it has no run on {listed(absent)}"
    if parts[0].experiment.deterministic and len({*map(len, seeds.values())}) == 1:
        return None  # whatever its seeds' numbers
    every_seed = sorted({seed for numbers in seeds.values() for seed in numbers})
    gaps = {dataset: [seed for seed in every_seed if seed not in numbers] for dataset, numbers in seeds.items()}
    if any(gaps.values()):
        return "it lacks " + "; ".join(f"seed {listed(gap)} on {dataset}" for dataset, gap in gaps.items() if gap)
    if len(every_seed) < FEWEST_SEEDS:
        return f"it takes {FEWEST_SEEDS} seeds or more"
    return None
