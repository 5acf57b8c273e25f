"""What a run answers for items that a user brings."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from absa_bench.metrics import NO_ANSWER
from absa_bench.store import Record
from absa_bench.systems import Predictions


@dataclass(frozen=True)
class Answer:
    label: str | None
    probabilities: dict[str, float]  # by class; empty if the system gives none


@dataclass(frozen=True)
class RunAnswers:
    record: Record
    answers: list[Answer]


def as_answers(record: Record, predictions: Predictions) -> RunAnswers:
    answers = []
    for index, label in enumerate(predictions.labels):
        probabilities = {}
        if predictions.logits is not None:
            row = softmax(predictions.logits[index].astype(np.float64))
            probabilities = dict(zip(record.classes, row.tolist(), strict=True))
        answers.append(Answer(None if label == NO_ANSWER else record.classes[label], probabilities))
    return RunAnswers(record, answers)
