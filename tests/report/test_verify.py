"""Verdicts on GHI with BERT on Laptop14, published as 79.59 ± 0.79 over five seeds."""

import json
import shlex

import pytest

from tests.helpers import cli
from tests.made_up_runs import RECORD, save_failure, save_run, save_seeds

PAPERS = {"dataset": "laptop14", "encoder": "bert", "recipe": "paper", "items": 1000}
LEVEL, LOW = (795, 800, 792, 797, 796), (745, 750, 742, 747, 746)
WHOLE_SPLIT = {"n_dev": 0, "changes": {"dev_fraction": 0}}


def verdicts(options=""):
    result = cli(f"verify --format json {options}")
    assert result.exit_code == 0, result.stderr
    return [each for each in json.loads(result.stdout) if each["metric"] == "accuracy"]


@pytest.mark.parametrize(
    ("rights", "fields", "verdict", "reason", "command"),
    [
        (LEVEL, {}, "reproduced", "lies within the margin of ±1.5", None),
        (LEVEL, {"recipe": "quick"}, "reproduced", "lies within", None),
        (LEVEL[:2], {}, "inconclusive", "at least 3 seeds", "--encoders bert --seeds 5"),
        ((776, 786, 766, 781, 771), WHOLE_SPLIT, "inconclusive", "unlikely to settle", None),
        ((778, 798, 768, 803, 783), WHOLE_SPLIT, "inconclusive", "crosses the margin", "--seeds 20"),
        (LOW, {"recipe": "quick"}, "inconclusive", "the protocols differ", "--encoders bert --seeds 5"),
        (LOW, {"changes": {"top_k": 2}}, "inconclusive", "the protocols differ", "--encoders bert --seeds 5"),
        (LOW, {}, "inconclusive", "the protocols differ", "--set dev_fraction=0"),
        (LOW, WHOLE_SPLIT, "not reproduced", "lies outside", None),
        ((845, 850, 842), WHOLE_SPLIT, "not reproduced", "lies outside", None),
        (LEVEL, {"variant": "full"}, "not comparable", "variant is full", "--suite main"),
        (LEVEL, {"limit": 1000}, "not comparable", "only 1000 items", "--suite main"),
    ],
)
def test_each_rule(rights, fields, verdict, reason, command):
    save_seeds(*rights, **PAPERS | fields)
    (found,) = verdicts("--suite main,full")
    assert (found["verdict"], found["published"], found["published_in"]) == (verdict, 79.59, "GHI Table 2")
    assert found["gap"] == pytest.approx(100 * sum(rights) / len(rights) / 1000 + 0.5 - 79.59)  # chosen on test
    assert reason in found["reason"]
    assert command in found["command"] if command else found["command"] is None
    assert (f"{found['gap']:+.2f}" in cli("verify").stdout) == (verdict != "not comparable")
    assert found["finding"]


def test_the_check_values_on_the_shipped_runs():
    found = {(each["model"], each["published"]): each for each in verdicts("--results reference --encoders bert")}
    vanilla, ghi, mamba = found["vanilla", 78.39], found["ghi", 79.59], found["mambaforgcn", 81.8]
    assert [each["finding"] for each in (vanilla, ghi, mamba)] == ["matches", "lower", "above-reach"]
    assert [each["mean"] for each in (vanilla, ghi, mamba)] == pytest.approx([78.20, 78.04, 78.54], abs=0.005)
    assert [each["last_mean"] for each in (vanilla, ghi, mamba)] == pytest.approx([77.25, 77.18, 77.31], abs=0.005)
    assert (mamba["bound_high"], mamba["verdict"]) == (pytest.approx(80.78, abs=0.005), "inconclusive")
    assert verdicts("--results reference --encoders bert --models mambaforgcn") == [mamba]
    shown = cli("verify --results reference").stdout
    assert shown.startswith("8 of 104 published figures")
    assert "minilm" not in shown


def test_few_looks_at_the_test_set_cannot_refute_the_best_of_many():
    def dagcn():
        return next(each for each in verdicts() if each["published_in"] == "GHI Table 1")

    save_seeds(*LOW, **PAPERS | WHOLE_SPLIT, model="dagcn")
    assert (dagcn()["finding"], dagcn()["verdict"]) == ("above-reach", "inconclusive")
    assert "best of 429 looks at the test set, and ours of 3" in dagcn()["caveat"]
    assert dagcn()["command"].endswith("--set dev_fraction=0 --set eval_every=5")
    training = RECORD["training"].model_copy(update={"curve": RECORD["training"].curve * 143})
    save_seeds(*LOW, **PAPERS | WHOLE_SPLIT, model="dagcn", training=training)
    assert dagcn()["verdict"] == "not reproduced"


@pytest.mark.parametrize(
    ("fields", "figure", "source", "command"),
    [
        ({"model": "dualgcn"}, 81.80, "GHI Table 1", "--reparse --set dev_fraction=0 --set eval_every=5"),
        ({"model": "ssegcn"}, 81.01, "GHI Table 1", "--set eval_every=5"),
        ({"model": "rgat"}, 78.21, "GHI Table 1", "--set eval_every=50"),
        ({"model": "lcf", "variant": "full"}, 80.25, "LCF-ABSA", "--suite full"),
        ({"model": "lcf", "preset": "lcf-dual", "variant": "full"}, 82.45, "LCF-ABSA", "--models lcf-dual"),
        ({"model": "aspect-mlp", "encoder": "roberta", "variant": "full"}, 83.78, "RoBERTaABSA", "--encoders roberta"),
    ],
)
def test_each_classic_meets_its_figure(fields, figure, source, command):
    save_seeds(*LOW, **PAPERS | fields)
    (found,) = verdicts("--suite main,full")
    assert (found["published"], found["published_in"], found["verdict"]) == (figure, source, "inconclusive")
    assert command in found["command"]


def test_another_encoder_is_not_comparable_and_the_command_is_a_real_one(stand_ins):
    save_seeds(*LEVEL, **PAPERS | {"encoder": "minilm", "model": "mambaforgcn", "dataset": "twitter"})
    found = verdicts()
    assert [(each["verdict"], each["published"]) for each in found] == [
        ("not comparable", 75.96),
        ("not comparable", 77.67),
    ]
    assert "the encoder is minilm, not bert" in found[1]["reason"]
    assert "no whole count" in found[1]["caveat"]
    assert f"  {found[0]['command']}" in cli("verify").stdout.splitlines()
    assert cli(shlex.join([*found[1]["command"].split()[1:], "--dry-run"])).exit_code == 0


def test_a_single_number_gives_a_weaker_verdict():
    save_seeds(810, 815, 820, **PAPERS | {"model": "mambaforgcn"})
    (found,) = verdicts()
    assert (found["verdict"], "single run" in found["reason"]) == ("reproduced (single run)", True)


def test_surviving_seeds_give_no_verdict():
    save_seeds(*LEVEL, **PAPERS)
    save_failure(6, **PAPERS)
    assert [(each["verdict"], "a seed failed" in each["reason"]) for each in verdicts()] == [("inconclusive", True)]


def test_runs_with_no_published_figure():
    save_seeds(70, model="majority")
    assert "no figure for any of these runs: majority on rest14" in cli("verify").stderr


def test_a_diverged_seed_of_another_row_changes_no_verdict():
    save_seeds(700, 705, 702, **PAPERS | {"model": "mambaforgcn"})
    before = verdicts("--models mambaforgcn")
    save_seeds(700, 300, 710, **PAPERS | {"model": "vanilla"})
    assert verdicts("--models mambaforgcn") == before
    assert before[0]["finding"] == "above-reach"


@pytest.mark.parametrize(
    ("right", "changes", "verdict", "reason"),
    [
        (515, {}, "reproduced", "within the margin"),
        (600, {}, "not reproduced", "outside the margin"),
        (515, {"prompt": "instruction"}, "not comparable", "prompt is instruction, not thor-direct"),
        (515, {"llm": "org/other"}, "not comparable", "llm is org/other"),
        (515, {"endpoint": "hidden"}, "not comparable", "a server was asked"),
    ],
)
def test_one_run_of_a_prompted_model_settles_its_figure(right, changes, verdict, reason):
    """Published as macro-F1 52.06."""
    settings = {"llm": "google/flan-t5-base", "prompt": "thor-direct", "shots": 0} | changes
    asked = {"model": "prompted", "encoder": None, "variant": "full", "deterministic": True, "settings": settings}
    save_run(right, **PAPERS | asked, training=None)
    (judged,) = json.loads(cli("verify --suite complete --format json").stdout)
    assert (judged["published"], judged["verdict"]) == (52.06, verdict)
    assert reason in judged["reason"]
    assert "[THOR Table 2]" in cli("table --suite complete --published --format markdown").stdout.replace("\\", "")


def test_a_prompted_figure_stands_only_beside_its_runs():
    save_seeds(*LEVEL, **PAPERS | {"variant": "full"})
    assert "THOR Table" not in cli("table --suite ise --published --format csv").stdout
