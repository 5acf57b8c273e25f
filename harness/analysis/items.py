"""The predictions behind a table, item by item."""

import pandas as pd

from absa_bench.analysis.cells import Cell
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.scoring import score_suites
from absa_bench.metrics import NO_ANSWER
from absa_bench.spec import ALL


def item_predictions(stored: Stored, rule: str | None) -> pd.DataFrame:
    """A row for each suite, run and test item."""
    frames = []
    for suite, cells in score_suites(stored, rule).items():
        for cell in cells:
            if (cell.place.slice, cell.place.metric) == (ALL.name, suite.metrics[0]):
                frames += _by_seed(cell)
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def _by_seed(cell: Cell) -> list[pd.DataFrame]:
    experiment = cell.experiment
    names = dict(enumerate(experiment.classes)) | {NO_ANSWER: None}
    frames = []
    for run, labels in zip(cell.group.runs, cell.answers.by_seed, strict=True):
        stored = run.predictions.iloc[labels.row]
        columns = {
            "suite": cell.suite.name,
            "dataset": cell.place.dataset,
            "model": experiment.name,
            "label": cell.group.label,
            "encoder": experiment.encoder,
            "recipe": experiment.recipe,
            "selection": cell.selection,
            "seed": run.record.seed,
            **{name: stored[name].to_numpy() for name in ("id", "cluster", "unit", "slice")},
            "gold": [names[index] for index in labels.gold],
            "prediction": [names[index] for index in labels.predicted],
            "correct": labels.gold == labels.predicted,
        }
        frames.append(pd.DataFrame(columns))
    return frames
