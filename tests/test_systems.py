"""A system that is no network: it reads text, gives no logits, and sometimes no answer."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from absa_bench import api, registry
from absa_bench.metrics import NO_ANSWER, macro_f1
from absa_bench.runner.request import Request
from absa_bench.spec import Card, Preset, SystemConfig
from absa_bench.stats import bootstrap
from absa_bench.systems import Predictions, System, predict_every_split
from tests.helpers import cli, table_cells, train_here


class WordConfig(SystemConfig):
    word: str = "but"


class Spotter:
    def __init__(self, word):
        self.word = word

    def predict(self, items):
        return Predictions(np.array([2 if self.word in item.text else NO_ANSWER for item in items], np.int8))


class WordSpotter(System):
    config_class = WordConfig

    def run(self, task, context):
        return predict_every_split(Spotter(task.settings["word"]), task)

    def load(self, record, encoder, folder):
        return Spotter(record.settings["word"])

    def identity(self, config):
        return {"rules": Path("rules.txt").read_text()}


@pytest.fixture(autouse=True)
def spotter(isolated, monkeypatch):
    Path("rules.txt").write_text("first")
    card = Card(name="spotter", summary="", target=f"{__name__}:WordSpotter", version=1, deterministic=True)
    monkeypatch.setitem(registry.models(), "spotter", (card, Preset(summary="")))


@pytest.mark.parametrize("recipe", registry.RECIPES)
def test_it_is_run_stored_scored_and_tested_like_any_other(recipe):
    train_here(Request("demo", models=("spotter", "majority"), recipe=recipe, seeds=1, settings={"word": ("the",)}))
    items = api.show("demo")
    answered, negative = items["text"].str.contains("the"), items["label"] == "negative"
    hits = (answered & negative).sum()
    accuracy, f1 = [cell for cell in table_cells("--baseline majority") if cell["model"] == "spotter"]
    assert 0 < hits < answered.sum() < len(items)
    assert accuracy["mean"] == pytest.approx(100 * hits / len(items))
    assert f1["mean"] == pytest.approx(100 * 2 * hits / (answered.sum() + negative.sum()) / 3)
    assert all(cell["ci_low"] < cell["mean"] < cell["ci_high"] and cell["p"] for cell in (accuracy, f1))
    assert api.predictions(models="spotter")["prediction"].isna().tolist() == (~answered).tolist()

    (folder,) = Path("results/spotter").rglob("seed-1")
    assert pd.read_parquet(folder / "predictions.parquet")["prediction"].dropna().unique().tolist() == [2]
    record = json.loads((folder / "run.json").read_text())
    assert (record["curve"], record["train_steps"], "epochs" in record["settings"]) == ([], 0, False)


def test_what_it_says_of_its_identity_is_in_the_fingerprint():
    request = Request("demo", models=("spotter",), seeds=1)
    assert [len(train_here(request)) for _ in range(2)] == [1, 0]
    Path("rules.txt").write_text("second")
    assert len(train_here(request)) == 1
    assert "Unknown setting 'epochs'" in cli("run --suite demo --models spotter --set epochs=1").stderr


def test_no_answer_is_wrong_and_is_no_classs_prediction():
    gold, predicted = [0, 0, 1, 2], [0, NO_ANSWER, 1, NO_ANSWER]
    by_hand = 100 * (2 / 3 + 1 + 0) / 3
    totals = bootstrap.confusion_tallies(gold, predicted, np.arange(4), 3).sum(0)
    assert (macro_f1(gold, predicted, 3), bootstrap.score(totals, "macro_f1")) == pytest.approx((by_hand, by_hand))
    assert bootstrap.score(totals, "accuracy") == 50
