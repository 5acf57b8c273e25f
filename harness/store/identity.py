"""When two runs are the same. Every stored run depends on these hashes, so what they cover must never change.

A fingerprint covers what was trained: the model, its settings, its encoder and parser, and the train and dev
items. Each test set has a hash of its own, so that a data set can gain one. Slice labels are in neither.
"""

from typing import Any

from absa_bench.data.item import Item, Splits
from absa_bench.hashing import digest
from absa_bench.spec import OWN, SystemConfig
from absa_bench.store.records import Experiment

HASHED_FIELDS = {
    "model",
    "model_version",
    "model_source",
    "system_identity",
    "dataset",
    "variant",
    "encoder_revision",
    "parser_revision",
    "classes",
    "limit",
}
TRAINING_SPLITS = ("train", "dev")


def fingerprint(experiment: Experiment, later_defaults: dict[str, Any]) -> str:
    """Empty fields and later settings at their defaults are left out, so that adding either changes nothing."""
    facts = {name: value for name, value in experiment.model_dump(include=HASHED_FIELDS).items() if value}
    data = {split: hashed for split, hashed in experiment.data_hashes.items() if split in TRAINING_SPLITS}
    settings = {
        name: value
        for name, value in comparable_settings(experiment).items()
        if name not in later_defaults or value != later_defaults[name]
    }
    return digest([facts, data, settings])


def comparable_settings(experiment: Experiment) -> dict[str, Any]:
    """Its settings, each in the one form that equal values share."""
    settings = {}
    for name, value in experiment.settings.items():
        if isinstance(value, float) and value.is_integer():  # 0 and 0.0 are two texts in JSON
            value = int(value)
        # A default that is a set was stored in any order. That of a list is fixed by the model's hashed source.
        if isinstance(value, list) and experiment.model_source and name not in experiment.changes:
            value = sorted(value, key=str)
        settings[name] = value
    return settings


def current_fingerprint(experiment: Experiment) -> str:
    """The fingerprint that a new seed of this stored experiment would get."""
    if experiment.format == 1 and not experiment.imported:
        return fingerprint(experiment, later_defaults={})
    return experiment.fingerprint


def items_hash(items: list[Item], *, with_slices: bool = False) -> str:
    """Covers all that training and scoring read, a file's own parse included."""
    rows = []
    for item in items:
        span = item.aspect_words
        slice_label = item.slice if with_slices else None
        row: list[object] = [item.id, item.words, span.start, span.stop, item.label, item.cluster, item.unit]
        row.append(slice_label)
        if item.parse:
            row += [item.parse.tags, item.parse.heads, item.parse.relations]
        rows.append(row)
    return digest(rows)


def own_variant(splits: Splits) -> str:
    """Tells the versions of a user's files apart."""
    return OWN + digest({split: items_hash(items) for split, items in splits.items()})[:8]


def format_1_fingerprint(experiment: Experiment, config: SystemConfig, hashes_with_slices: dict[str, str]) -> str:
    """Format 1 hashed the test sets of its time with their slices, and only the settings that left their defaults."""
    facts = experiment.model_dump(include=HASHED_FIELDS - {"system_identity"})
    if experiment.model_source is None:
        del facts["model_source"]
    known_splits = (*TRAINING_SPLITS, "test", "arts")
    data_hashes = {split: hashed for split, hashed in hashes_with_slices.items() if split in known_splits}
    settings = config.model_dump(mode="json", exclude_defaults=True)
    return digest(facts | {"data_hashes": data_hashes, "settings": settings})
