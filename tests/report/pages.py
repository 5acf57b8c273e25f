"""Stored runs for the tests of `report`, with votes that the tests know."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

from absa_bench import api
from absa_bench.spec import CLASSES

OWN_FILES = {"train": "train.csv", "test": "test.csv"}
MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'><!-- {{ 7*7 }} &amp;"
SENTENCES = [
    (f"{MARKUP} The soup was cold.", "soup", "negative"),
    ("😀😀 The <b>bread</b> was fine.", "<b>bread</b>", "neutral"),
    ("Lovely wine, \u2028 really.", "wine", "positive"),
]


def import_demo_votes(seeds=3):
    """Two systems, `a` and `b`, that err at random. Gives a row for each system, seed and item."""
    items, generator = api.show("demo", "test"), np.random.default_rng(0)
    frames = []
    for name, errors in {"a": 0.2, "b": 0.5}.items():
        for seed in range(1, seeds + 1):
            shift = (generator.random(len(items)) < errors) * generator.integers(1, 3, len(items))
            predicted = [
                CLASSES[(CLASSES.index(gold) + by) % 3] for gold, by in zip(items["label"], shift, strict=True)
            ]
            frames.append(items.assign(model=name, seed=seed, prediction=predicted))
    votes = pd.concat(frames, ignore_index=True)
    for name, own in votes.groupby("model"):
        own[["id", "seed", "prediction"]].to_csv("votes.csv", index=False)
        api.import_predictions("demo", "votes.csv", name)
    return votes


def run_on_markup():
    """A user's files with markup in the sentences, an aspect and a column, and a system that once gives no answer."""
    for file in OWN_FILES.values():
        with open(file, "w", encoding="utf-8", newline="") as stream:
            rows = [(f"{text} {file}", aspect, label, MARKUP) for text, aspect, label in SENTENCES]
            csv.writer(stream).writerows([("text", "aspect", "label", "shop"), *rows])
    api.run(models="majority", name="mine", seeds=1, **OWN_FILES)
    Path("answers.csv").write_text("prediction\nnegative\nno idea\nneutral\n")
    api.import_predictions("mine", "answers.csv", "llm", match="order", unreadable="wrong")


def data_of(page):
    """Its test sets, by name."""
    (text,) = re.findall(r'<script id="data" type="application/json">(.*?)</script>', page)
    return {each["name"]: each for each in json.loads(text)["test_sets"]}
