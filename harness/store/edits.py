"""Whether a stored run still says what was written. This guards against slips, not against forgery."""

import json
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pyarrow as pa

from absa_bench.hashing import digest
from absa_bench.store.identity import HASHED_FIELDS, TRAINING_SPLITS, comparable_settings
from absa_bench.store.records import Record
from absa_bench.store.run import Run

SEAL, ANSWERS_SEAL = "seal", "answers_seal"
# All that says what was run. Stored seals depend on it, so it may gain only fields that older records lack.
SEALED_FIELDS = HASHED_FIELDS | {
    *("format", "fingerprint", "seed", "preset", "recipe", "checkpoint", "deterministic", "encoder", "parser"),
    *("settings", "changes", "data_hashes", "source_hashes", "read_options", "n_train", "n_dev"),
}
Topic = tuple[str, ...]


def seal(fields: dict[str, Any]) -> str:
    """The same after a tool has laid the JSON out anew, and written 1.0 as 1."""
    sealed = {name: fields[name] for name in SEALED_FIELDS & fields.keys()}
    return digest(json.loads(json.dumps(sealed), parse_int=float))


def answers_seal(table: pa.Table, classes: int) -> str:
    """Of how often each gold label meets each answer, so the order of the rows does not matter."""
    gold = table["gold"].to_numpy().astype(np.intp, casting="safe")
    answers = table["prediction"].fill_null(classes).to_numpy().astype(np.intp, casting="safe")
    if len(table) and (min(gold.min(), answers.min()) < 0 or gold.max() >= classes or answers.max() > classes):
        raise ValueError("its run.json names fewer classes than its items have")
    return digest(np.bincount(gold * (classes + 1) + answers).tolist())


def outvoted(runs: list[Run]) -> list[bool]:
    """For each run, whether it has no seal to vouch for it, and says something that most of its seeds do not."""
    by_run = [_claims(run.record) for run in runs]
    votes: dict[Topic, Counter[str]] = defaultdict(Counter)
    for claims in by_run:
        for topic, value in claims.items():
            votes[topic][value] += 1
    return [
        not run.sealed and any(2 * votes[topic][value] <= votes[topic].total() for topic, value in claims.items())
        for run, claims in zip(runs, by_run, strict=True)
    ]


def _claims(record: Record) -> dict[Topic, str]:
    """What all the seeds of a fingerprint must say alike. Each setting is apart, since older seeds lack later ones."""
    claims: dict[Topic, object] = {(name,): getattr(record, name) for name in (*HASHED_FIELDS, "checkpoint")}
    claims |= {("items", split): record.data_hashes.get(split) for split in TRAINING_SPLITS}
    if record.format > 1 or not record.model_source:  # format 1 hashed no defaults, and a user's may vary
        claims |= {("setting", name): value for name, value in comparable_settings(record).items()}
    if record.training and not record.model_source:
        # Two recipes can lead to the same settings, but for a built-in network not by the same changes.
        claims["recipe", str(record.preset), digest(record.changes)] = record.recipe
    return {(record.fingerprint, *topic): json.dumps(value, sort_keys=True) for topic, value in claims.items()}
