"""Frozen descriptions of data, models and settings."""

from absa_bench.spec.cards import Card, Preset
from absa_bench.spec.data import (
    ALL,
    CLASSES,
    OWN,
    TEST,
    Dataset,
    Section,
    Slice,
    Source,
    Suite,
    TestSet,
    in_class_order,
    own_suite,
)
from absa_bench.spec.settings import DEV_FRACTION, HIDDEN, LOCAL, Config, EncoderFiles, Frozen, SystemConfig

__all__ = [
    "ALL",
    "CLASSES",
    "DEV_FRACTION",
    "HIDDEN",
    "LOCAL",
    "OWN",
    "TEST",
    "Card",
    "Config",
    "Dataset",
    "EncoderFiles",
    "Frozen",
    "Preset",
    "Section",
    "Slice",
    "Source",
    "Suite",
    "SystemConfig",
    "TestSet",
    "in_class_order",
    "own_suite",
]
