"""The JSON from which the page's scripts draw slices, confusion matrices, curves and items.

Every score is worked out here, by the code behind `errors`. The scripts only filter and draw.
"""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from absa_bench.analysis.breakdown import class_scores, confusion, mostly_right
from absa_bench.analysis.browsing import AnsweredSet
from absa_bench.analysis.cells import Cell
from absa_bench.analysis.corpus import how_to_get
from absa_bench.metrics import METRICS, NO_ANSWER
from absa_bench.render.report.naming import row_names
from absa_bench.render.sheet import with_spread

Json = dict[str, Any]
NO_ANSWER_NAME = "(no answer)"


def item_data(sets: list[AnsweredSet], with_text: bool) -> Json:
    test_sets = []
    for each, name in zip(sets, _set_names(sets), strict=True):
        names = row_names([cell for other in sets if other.first.suite == each.first.suite for cell in other.cells])
        models = [{"name": names[cell.group.row], **_model(each, cell)} for cell in each.cells]
        test_sets.append({"name": name, **_items(each), **_texts(each, with_text), "models": models})
    return {"test_sets": test_sets}


def _set_names(sets: list[AnsweredSet]) -> list[str]:
    """Rows of one data set can differ in their items, under --limit or with two versions of a user's files."""
    names = [f"{each.first.suite.name}/{each.first.place.dataset}" for each in sets]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name} ({each.first.n_items} items, {each.version[:7]})"
        for name, each in zip(names, sets, strict=True)
    ]


def _items(each: AnsweredSet) -> Json:
    first = each.first
    stored = first.group.runs[0].predictions.iloc[first.answers.by_seed[0].row]
    metrics = dict.fromkeys(cell.place.metric for cell in each.slices[first])
    return {
        "classes": first.experiment.classes,
        "answers": [*first.experiment.classes, NO_ANSWER_NAME],
        "ids": stored["id"].tolist(),
        "gold": stored["gold"].tolist(),
        "sources": stored["unit"].tolist() if stored["unit"].notna().all() else None,
        "slices": [{"name": name, "items": np.flatnonzero(mask).tolist()} for name, mask in each.masks.items()],
        "metrics": [{"name": metric, "title": METRICS[metric].name} for metric in metrics],
    }


def _texts(each: AnsweredSet, with_text: bool) -> Json:
    """Each is cut at its aspect, since JavaScript counts characters in another way."""
    if not with_text:
        return {"texts": None, "why_no_text": "This report was written without the sentences."}
    if each.corpus is None:
        return {"texts": None, "why_no_text": f"The sentences were not at hand. {how_to_get(each.first)}."}
    items = [each.corpus.items[item_id] for item_id in each.first.answers.items["id"]]
    return {"texts": [[item.text[: item.start], item.aspect, item.text[item.end :]] for item in items]}


def _model(each: AnsweredSet, cell: Cell) -> Json:
    ids = each.first.answers.items["id"]
    order = pd.Index(cell.answers.items["id"]).get_indexer(pd.Index(ids))
    votes = np.stack([labels.predicted[order] for labels in cell.answers.by_seed])
    return {
        "seeds": cell.group.seeds,
        "votes": np.where(votes == NO_ANSWER, len(cell.experiment.classes), votes).tolist(),
        "right": ids.isin(mostly_right(cell)).astype(int).tolist(),
        "scores": [_score(part) for part in each.slices[cell]],
        "confusion": confusion(cell).tolist(),
        "class_scores": [[f"{score:.2f}" for score in scores] for scores in class_scores(cell).values()],
        "curves": _curves(cell),
    }


def _score(cell: Cell) -> Json:
    assert cell.mean is not None
    entry = with_spread(cell.mean, cell.std)
    return {"slice": cell.place.slice, "metric": cell.place.metric, "mean": cell.mean, "text": entry.text + entry.after}


def _curves(cell: Cell) -> list[Json]:
    curves = []
    for run in cell.group.runs:
        training = run.record.training
        if training and training.train_steps:
            steps = [point.step for point in training.curve]
            curves.append(
                {
                    "seed": run.record.seed,
                    "epochs": [round(point.epoch, 2) for point in training.curve],
                    "dev": [round(point.dev_accuracy, 2) for point in training.curve if point.dev_accuracy is not None],
                    "test": [round(point.test_accuracy, 2) for point in training.curve],
                    # Format 1 names no step for `last`.
                    "chosen": steps.index(training.selected_steps.get(cell.selection, steps[-1])),
                }
            )
    return curves
