"""A classifier's outputs -> our classes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from absa_bench.data.own.labels import WORDS
from absa_bench.encoders.pretrained import Pretrained
from absa_bench.errors import BenchError
from absa_bench.metrics import NO_ANSWER
from absa_bench.systems import Predictions
from absa_bench.wording import listed

NO_CLASS = "none"


def output_classes(pretrained: Pretrained, stated: str | None, classes: Sequence[str]) -> list[int]:
    """For each output, the index of its class, or NO_ANSWER where the data has no such class."""
    own = pretrained.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}  # the library saves no default
    theirs = [str(own[key]) for key in sorted(own, key=int)]
    if len(theirs) < 2:
        raise BenchError(f"{pretrained.name} gives one number, and no classes.")
    names = [name.strip().lower() for name in (stated.split("/") if stated else theirs)]
    names = [name if name in classes else WORDS.get(name, name) for name in names]
    is_known = len(names) == len(theirs) and all(name in (*classes, *WORDS, NO_CLASS) for name in names)
    if not is_known or set(names).isdisjoint(classes):
        raise BenchError(
            f"The outputs of {pretrained.name} are {listed(theirs)}, and the classes here are {listed(classes)}. "
            f"Give each output's class in that order, or `{NO_CLASS}`, as in --set labels=negative/positive."
        )
    return [classes.index(name) if name in classes else NO_ANSWER for name in names]


def as_predictions(logits: NDArray[np.float32], outputs: Sequence[int], classes: int) -> Predictions:
    """The outputs of one class add up. The logits that come back are the logarithms of those sums."""
    columns = [*range(classes), NO_ANSWER]
    shares = softmax(logits.astype(np.float64), axis=1) @ np.equal.outer(outputs, columns)
    finite = np.maximum(shares[:, :classes], np.finfo(np.float32).tiny)  # a class that it lacks has none
    return Predictions(np.array(columns, np.int8)[shares.argmax(1)], np.log(finite).astype(np.float32))
