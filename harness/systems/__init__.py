"""A system is whatever labels items: a network that is trained here, or anything else that follows `System`."""

from absa_bench.systems.protocol import (
    Context,
    Located,
    Outcome,
    Predictions,
    Predictor,
    Sizes,
    Slot,
    System,
    Task,
    predict_every_split,
)

__all__ = [
    "Context",
    "Located",
    "Outcome",
    "Predictions",
    "Predictor",
    "Sizes",
    "Slot",
    "System",
    "Task",
    "predict_every_split",
]
