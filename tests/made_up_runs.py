"""Stored runs with chosen predictions, for testing what is built on them."""

from pathlib import Path

import numpy as np
import pandas as pd

from absa_bench.hashing import digest
from absa_bench.spec import CLASSES
from absa_bench.store import Evaluation, Experiment, Failure, Record, Run, Store, Training

EXPERIMENT = {
    "model": "ghi",
    "model_version": 1,
    "preset": None,
    "dataset": "rest14",
    "variant": "paper",
    "recipe": "quick",
    "encoder": "minilm",
    "encoder_revision": "abc",
    "parser": "file",
    "parser_revision": None,
    "limit": None,
    "settings": {"top_k": 4, "max_length": 100},
    "changes": {},
    "classes": CLASSES,
    "data_hashes": {},
    "source_hashes": {},
}
SCORES = {"dev_accuracy": 1, "dev_macro_f1": 1, "test_accuracy": 1, "test_macro_f1": 1}
RECORD = {
    "n_train": 9,
    "n_dev": 1,
    "n_cut": {},
    "n_parameters": 1,
    "arcs": "tree",
    "total_seconds": 2,
    "precision": "float32",
    "device": "cpu",
    "threads": 1,
    "versions": {},
    "training": Training(
        curve=[Evaluation(step=step, epoch=step, train_loss=1, **SCORES) for step in (1, 2, 3)],
        selected_steps={"dev": 1, "test": 2, "last": 3},
        train_steps=3,
        train_seconds=1,
    ),
}


def experiment_fields(fields):
    own = EXPERIMENT | {key: value for key, value in fields.items() if key in Experiment.model_fields}
    own["settings"] = own["settings"] | own["changes"]
    return {"fingerprint": digest(own)} | own


def frame(split, selection, right, items=100, wrong_first=False):
    """The first `right` items are right. Each four in a row are a sentence, and in ARTS a unit."""
    index = np.arange(items)
    gold = index % 3
    slices = {"arts": ["source", "revtgt", "revnon", "adddiff"], "test": ["implicit", "explicit"], "dev": [None]}[split]
    return pd.DataFrame(
        {
            "split": split,
            "selection": selection,
            "id": index.astype(str),
            "cluster": (index // 4).astype(str),
            "unit": (index // 4 * 4).astype(str) if split == "arts" else None,
            "slice": np.resize(slices, items),
            "gold": gold,
            "prediction": (gold + (index[:: -1 if wrong_first else 1] >= right)) % 3,
            "logits": None,
        }
    )


def save_run(right, seed=1, root="results", items=100, wrong_first=False, dev=None, **fields):
    """Scores `right` items, 5 more when chosen on test and 2 more at the end. On dev, 10 less or `dev`."""
    splits = ["dev", "test", "arts"][: 3 if fields.get("variant") == "full" else 2]
    rights = {"dev": right - 10 if dev is None else dev}
    predictions = pd.concat(
        frame(split, selection, rights.get(split, right) + gain, items, wrong_first)
        for split in splits
        for selection, gain in {"dev": 0, "test": 5, "last": 2}.items()
    )
    record = Record(**RECORD | fields | experiment_fields(fields), seed=seed, n_predictions=len(predictions))
    Store(Path(root)).save(Run.of(record, predictions))


def save_seeds(*rights, **fields):
    for seed, right in enumerate(rights, 1):
        save_run(right, seed, **fields)


def save_failure(seed, **fields):
    Store(Path("results")).save_failure(Failure(**experiment_fields(fields), seed=seed, error="the loss is not finite"))
