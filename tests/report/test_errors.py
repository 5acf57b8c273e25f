"""`errors`, its slices and its figures."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from absa_bench import api
from absa_bench.api.options import Query
from absa_bench.api.training import _warn_of_blind_models
from absa_bench.runner.request import Request
from absa_bench.spec import CLASSES
from tests.helpers import cli, table_cells, train_here
from tests.made_up_runs import save_seeds

SHIPPED = {"results": "reference", "suite": "full"}
TRAIN = """text,aspect,label
The screen is great.,screen,positive
The Battery is awful.,Battery,negative
The case is great.,case,positive
Keys are mixed.,Keys,mixed
"""
# `majority` says positive, and `mine` the last column.
TEST = """text,aspect,label,product,mine
Great screen but a poor battery.,screen,positive,phone,positive
Great screen but a poor battery.,battery,negative,phone,negative
I don’t like the screen.,screen,negative,<b>tablet</b>,negative
The fan and the case are both really very good.,fan,positive,,mixed
The fan and the case are both really very good.,case,positive,phone,
Keys vary.,Keys,mixed,phone,positive
"""
FILES = "--train train.csv --test test.csv"


def cells_of(line):
    result = cli(f"errors {line} --format json")
    assert result.exit_code == 0, result.stderr
    return {(cell["label"], cell["slice"], cell["metric"]): cell for cell in json.loads(result.stdout)}


def sizes(cells, label):
    return {
        name: cell["n_items"] for (row, name, metric), cell in cells.items() if (row, metric) == (label, "accuracy")
    }


def counted(seed):
    return pd.crosstab(seed["gold"], seed["prediction"]).reindex(index=CLASSES, columns=CLASSES).to_numpy()


def by_class(seed):
    precision = seed.groupby("prediction")["correct"].mean()[list(CLASSES)]
    recall = seed.groupby("gold")["correct"].mean()[list(CLASSES)]
    return np.array([precision, recall, 2 / (1 / precision + 1 / recall)])


@pytest.fixture
def own_runs():
    Path("train.csv").write_text(TRAIN)
    Path("test.csv").write_text(TEST, "utf-8")
    files = {"train": Path("train.csv"), "test": Path("test.csv"), "labels": "mixed=mixed"}
    train_here(Request(models=("majority",), recipe="fair", seeds=1, **files))
    said = pd.read_csv("test.csv")["mine"].fillna("unsure")
    pd.DataFrame({"id": [f"test-{row}-0" for row in range(6)], "prediction": said}).to_csv("mine.csv", index=False)
    assert cli("import own mine.csv --name mine --unreadable wrong").exit_code == 0


@pytest.fixture
def shipped():
    return ghi_against_vanilla()


@cache
def ghi_against_vanilla():
    return api.errors("ghi", "vanilla", **SHIPPED).set_index(["dataset", "model", "slice", "metric"])


def test_the_check_values_on_the_shipped_runs(shipped):
    laptop = shipped.loc["laptop14"]["mean"]
    assert [round(laptop[model, "mixed", "same_label"]) for model in ("vanilla", "ghi")] == [92, 53]
    assert [round(laptop[model, "mixed", "accuracy"], 1) for model in ("vanilla", "ghi")] == [44.9, 60.2]
    assert [round(laptop[model, "one-label", "accuracy"], 1) for model in ("vanilla", "ghi")] == [79.6, 79.1]
    assert shipped.loc["laptop14", "ghi", "mixed", "accuracy"]["finding"] == "gain"
    assert pd.isna(shipped.loc["laptop14", "ghi", "mixed", "same_label"]["finding"])


@pytest.mark.parametrize(
    ("dataset", "items", "sentences"),
    [
        ("rest14", [892, 228, 285, 728, 196, 196], [600, 520, 80]),
        ("laptop14", [535, 103, 259, 341, 169, 128], [411, 373, 38]),
    ],
)
def test_slices_have_the_published_sizes(shipped, dataset, items, sentences):
    cells = shipped.loc[dataset, "ghi"]
    names = ["one-label", "mixed", "single-aspect", *CLASSES]
    assert [cells["n_items"][name, "accuracy"] for name in names] == items
    assert [cells["n_sentences"][name, "sentence_accuracy"] for name in ("all", "one-label", "mixed")] == sentences


@pytest.mark.slow
def test_slices_by_training_split_have_the_published_sizes():
    api.fetch("full")
    cells = api.errors("ghi", **SHIPPED).set_index(["metric", "slice"]).loc["accuracy"]
    by_slice = [cells.loc[name]["n_items"].tolist() for name in ("seen", "seen-other-label", "unseen")]
    assert sorted(zip(*by_slice, strict=True)) == [(302, 67, 269), (708, 60, 352)]


def test_scores_agree_with_plain_counting(shipped):
    items = api.predictions(models="ghi,vanilla", datasets="rest14", **SHIPPED)
    ours, cells = items[items["model"] == "ghi"], shipped.loc["rest14", "ghi"]
    seeds = [seed for _, seed in ours.groupby("seed")]
    whole = cells.loc["all", "accuracy"]
    matrix = np.mean([counted(seed) for seed in seeds], axis=0)
    assert np.array([[*row.values()] for row in whole["confusion"].values()]) == pytest.approx(matrix)
    scores = [by_class(seed) for seed in seeds]
    assert pd.DataFrame(whole["per_class"]).to_numpy() == pytest.approx(100 * np.mean(scores, axis=0))

    mixed = [seed[seed.groupby("cluster")["gold"].transform("nunique") > 1] for seed in seeds]
    expected = {
        "macro_f1": [by_class(seed)[2].mean() for seed in mixed],
        "sentence_accuracy": [seed.groupby("cluster")["correct"].all().mean() for seed in mixed],
        "same_label": [(seed.groupby("cluster")["prediction"].nunique() == 1).mean() for seed in mixed],
    }
    for metric, shares in expected.items():
        cell = cells.loc["mixed", metric]
        assert cell["scores"] == pytest.approx(100 * np.array(shares))
        # Over 80 sentences, the interval is about as wide as a binomial one.
        binomial = 100 * 2 * 1.96 * (np.mean(shares) * (1 - np.mean(shares)) / 80) ** 0.5
        assert 0.5 < (cell["ci_high"] - cell["ci_low"]) / binomial < 2

    right = items.pivot_table(index="id", columns="model", values="correct", aggfunc="sum") >= 3
    only = [(right["ghi"] & ~right["vanilla"]).sum(), (~right["ghi"] & right["vanilla"]).sum()]
    assert [whole["n_fixed"], whole["n_broken"]] == only
    assert ("positive", "macro_f1") not in cells.index


def test_a_suites_own_slices_get_the_tests_of_table():
    cells = cells_of("ghi vanilla --results reference --suite arts --datasets laptop14")
    assert not {"mixed", "one-label"} & set(sizes(cells, "ghi"))
    shown = table_cells("--results reference --suite arts --datasets laptop14 --models ghi --baseline vanilla")
    compared = [cell for cell in shown if cell["metric"] != "ars" and cell["diff"]]
    assert {cell["slice"] for cell in compared} >= {"all", "revtgt"}
    for cell in compared:
        ours = cells["ghi", cell["slice"], cell["metric"]]
        assert [ours[key] for key in ("scores", "diff_low", "p")] == [cell[key] for key in ("scores", "diff_low", "p")]


def test_the_correction_covers_the_slices_shown(shipped):
    cells = shipped.reset_index().query("model == 'ghi' and metric == 'accuracy'")
    parts = cells[cells["slice"] != "all"]
    assert set(parts["holm_family"]) == {len(parts)}
    assert parts["p_holm"].min() == pytest.approx(len(parts) * parts["p"].min())


def test_a_users_data_and_an_import(own_runs):
    cells = cells_of(f"mine majority {FILES} --slice-column Product")
    assert sizes(cells, "mine") == {
        "all": 6,
        "one-label": 4,
        "mixed": 2,
        "single-aspect": 2,
        "positive": 3,
        "negative": 2,
        "label=mixed": 1,
        "seen": 4,
        "seen-other-label": 1,
        "unseen": 1,
        "negation": 1,
        "contrast": 2,
        "short": 4,
        "long": 2,  # of 3, 7, 7 and 11 words
        "Product=phone": 4,
        "Product=<b>tablet</b>": 1,
    }
    whole = cells["mine", "all", "accuracy"]
    assert (whole["n_fixed"], whole["n_broken"]) == (2, 2)
    assert whole["confusion"]["positive"] == {"positive": 1, "negative": 0, "mixed": 1, "no answer": 1}
    assert [cells[model, "mixed", "same_label"]["mean"] for model in ("mine", "majority")] == [0, 100]
    assert [cells[model, "all", "sentence_accuracy"]["mean"] for model in ("mine", "majority")] == [50, 25]
    for form in ("terminal", "markdown", "latex", "html", "csv"):
        printed = cli(f"errors mine majority {FILES} --slice-column product --format {form}")
        assert printed.exit_code == 0 and "no answer" in printed.stdout and "tablet" in printed.stdout
        assert ("<b>tablet" in printed.stdout) == (form in ("terminal", "csv"))


def test_slices_that_need_text_are_left_out_with_a_note(own_runs):
    printed = cli("errors majority")
    assert "seen" not in printed.stdout and "Give the same --train" in " ".join(printed.stdout.split())
    assert "one-label" in printed.stdout
    assert "Give the same --train" in cli("errors majority --format json").stderr


def test_a_slice_can_be_a_function(own_runs):
    Path("slices.py").write_text(
        "def first(item):\n    return item.start < 7\n\n\ndef initial(item):\n    return item.aspect[0]\n"
    )
    cells = cells_of(f"majority {FILES} --slice slices.py:first --slice slices:initial")
    assert sizes(cells, "majority").items() >= {"first": 3, "initial=s": 2, "initial=K": 1}.items()

    def about_screens(item):
        return item.aspect == "screen"

    frame = api.errors("majority", train="train.csv", test="test.csv", slice=about_screens)
    assert frame.query("slice == 'about_screens'")[["metric", "mean"]].to_numpy().tolist() == [["accuracy", 50]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("majority --test test.csv", "give both --train and --test"),
        ("majority --train train.csv --test train.csv", "do not hold the items"),
        (f"majority {FILES} --slice-column prodcut", "product"),
        (f"majority {FILES} --slice absent.py:f", "Cannot find the slice"),
        (f"majority {FILES} --slice slices.py:absent", "has no function absent"),
        (f"majority {FILES} --slice slices.py:broken", "failed on the item test-0-0: ZeroDivisionError"),
        (f"majority {FILES} --slice slices.py:number", "must return True, False or a name"),
        (f"majority {FILES} --slice slices.py:seen", "a slice called 'seen' already"),
        ("majority --slice slices.py:number", "--slice needs the text"),
        ("majority majority", "both name"),
        ("majority ghi", "No test set has finished runs of both"),
        ("ghi --results reference --train train.csv --test test.csv", "built-in data"),
    ],
)
def test_a_wrong_request_names_its_cause(own_runs, options, message):
    Path("slices.py").write_text("broken = lambda item: 1 / 0\nnumber = lambda item: 3\nseen = lambda item: True\n")
    result = cli(f"errors {options}")
    assert result.exit_code == 2 and message in result.stderr


def test_runs_on_other_items_are_not_compared():
    save_seeds(70, 72, variant="own-1", dataset="shop")
    save_seeds(60, 62, variant="own-1", dataset="shop", model="vanilla", items=80)
    refused = cli("errors ghi vanilla")
    assert refused.exit_code == 2 and "their test items or gold labels differ" in refused.stderr


def test_a_trial_on_a_few_items_is_left_out():
    save_seeds(70, 72)
    save_seeds(60, 62, model="vanilla")
    save_seeds(15, limit=20, items=20)
    assert {label for label, _, _ in cells_of("ghi vanilla")} == {"ghi", "vanilla"}


def test_a_slice_of_a_few_sentences_gets_no_test():
    save_seeds(30, 32, items=36)
    save_seeds(10, 12, items=36, model="vanilla")
    cells = cells_of("ghi vanilla")
    whole, part = cells["ghi", "all", "accuracy"], cells["ghi", "positive", "accuracy"]
    assert (part["n_sentences"], whole["finding"]) == (9, "gain")
    assert part["diff"] > 0
    assert {part[field] for field in ("p", "diff_low", "ci_low", "finding", "holm_family")} == {None}
    assert "No interval or test is given" in cli("errors ghi vanilla").stdout


def test_only_a_nearly_blind_model_is_warned_of(caplog, monkeypatch):
    monkeypatch.setattr("logging.Logger.callHandlers", lambda _, record: caplog.handler.emit(record))
    _warn_of_blind_models(Query(results="reference", suite="arts", datasets="laptop14", models="vanilla,ghi").find())
    (warning,) = caplog.messages
    assert warning.startswith("vanilla on minilm is nearly blind to the aspect on laptop14: in 92% of")


def test_the_figures_show_the_numbers(shipped):
    options = {"models": "ghi", "datasets": "laptop14", **SHIPPED}
    cells = shipped.loc["laptop14", "ghi"].xs("accuracy", level="metric")
    (axes,) = api.plot("slices", **options).axes
    assert [label.get_text() for label in axes.get_yticklabels()][:3] == ["all (638)", "one-label (535)", "mixed (103)"]
    assert list(axes.lines[0].get_xdata()[:3]) == pytest.approx(cells["mean"][["all", "one-label", "mixed"]].tolist())
    (axes,) = api.plot("confusion", **options).axes
    counts = [f"{count:.1f}" for row in cells.loc["all"]["confusion"].values() for count in row.values()]
    assert [text.get_text() for text in axes.texts] == counts


def overall_accuracies(line):
    return sorted(cell["mean"] for (_, *place), cell in cells_of(line).items() if place == ["all", "accuracy"])


def test_ablations_are_broken_down_only_on_request():
    save_seeds(80, 82)
    save_seeds(70, 72, preset="ghi-no-adaptive")
    assert (overall_accuracies("ghi"), overall_accuracies("ghi --ablations")) == ([81], [71, 81])


def test_older_versions_of_a_users_model_are_broken_down_only_on_request():
    save_seeds(70, 72, model="mine:Mine", model_source="a" * 16)
    save_seeds(80, 82, model="mine:Mine", model_source="b" * 16)
    assert (overall_accuracies("mine:Mine"), overall_accuracies("mine:Mine --all-versions")) == ([81], [71, 81])
