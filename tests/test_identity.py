"""What is pooled, compared and reused is decided by content, and a run must agree with its folder and its fellows."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from absa_bench.data.splits import load_splits
from absa_bench.runner.plan import make_plan
from absa_bench.store.identity import current_fingerprint, items_hash
from absa_bench.suites import SUITES
from tests.helpers import ROOT, cli, small_request, table_cells, train_here
from tests.made_up_runs import save_seeds


def rows(options=""):
    return {cell["label"]: cell["seeds"] for cell in table_cells(options) if cell["metric"] == "accuracy"}


def test_a_default_that_comes_from_the_environment_gives_a_row_of_its_own(tiny_bert, monkeypatch):
    for name in ("path", "meta_path"):
        monkeypatch.setattr(sys, name, [*getattr(sys, name)])
    source = (ROOT / "examples/near_aspect.py").read_text()
    Path("mine.py").write_text("import os\n" + source.replace("= 0.5", '= float(os.environ["DECAY"])'))
    for seed, decay in ((1, "0.5"), (2, "0.25")):
        monkeypatch.setenv("DECAY", decay)
        train_here(small_request(tiny_bert, models=("mine:NearAspect",), seeds=(seed,)))
    assert {label.split()[-1]: seeds for label, seeds in rows().items()} == {"decay=0.5": [1], "decay=0.25": [2]}


def test_a_setting_that_is_a_set_has_one_fingerprint_in_whatever_order_it_was_stored(tiny_bert):
    source = (ROOT / "examples/near_aspect.py").read_text()
    Path("sets.py").write_text(
        source.replace("    decay:", "    words: frozenset[str] = frozenset('abcdefgh')\n    decay:")
    )
    (planned,) = make_plan(small_request(tiny_bert, models=("sets:NearAspect",))).experiments
    assert planned.settings["words"] == list("abcdefgh")
    settings = {key: value for key, value in planned.settings.items() if key not in ("checkpoint", "train_fraction")}
    released = planned.model_copy(update={"format": 1, "settings": settings | {"words": list("hgfedcba")}})
    assert current_fingerprint(released) == planned.fingerprint


def test_an_only_seed_whose_classes_were_edited_is_named_as_damaged(tiny_bert):
    train_here(small_request(tiny_bert))
    file = next(Path("results").rglob("run.json"))
    file.write_text(file.read_text().replace('"negative"', '"negative", "conflict"'))
    assert "its logits are not of 4 classes" in cli("table").stderr


def test_an_encoder_whose_weights_were_replaced_is_not_called_the_same():
    save_seeds(70, 71, encoder="local:enc", encoder_revision="aaaaaaaa")
    save_seeds(60, 61, encoder="local:enc", encoder_revision="bbbbbbbb", model="vanilla")
    shown = " ".join(cli("table --baseline vanilla").stdout.split())
    assert "on the same encoder" not in shown
    assert "differ in the encoder's weights" in shown
    assert "bbbbbbb for vanilla; aaaaaaa for ghi" in shown
    save_seeds(50, 51, encoder="local:enc", encoder_revision="aaaaaaaa", model="vanilla")
    assert table_cells("--baseline vanilla --models ghi")[-2]["diff"] == 20


def edit_seed_1(edit):
    file = next(Path("results").rglob("seed-1/run.json"))
    file.write_text(json.dumps(json.loads(file.read_text()) | edit))
    return file.parent


def remove_seals():
    for file in Path("results").rglob("run.json"):
        file.write_text(
            json.dumps({key: value for key, value in json.loads(file.read_text()).items() if "seal" not in key})
        )


PERMUTED = {"classes": ["negative", "neutral", "positive"]}
EDITS = [
    *({"model": "mlfm"}, {"classes": ["positive", "negative"]}, {"seed": 7}, {"dataset": "mams"}, {"variant": "full"}),
    *({"fingerprint": "0" * 16}, {"encoder_revision": "other"}, PERMUTED, {"recipe": "paper"}, {"checkpoint": "last"}),
    *({"settings": {"top_k": 2, "max_length": 100}}, {"data_hashes": {"train": "other"}}),
]


@pytest.mark.parametrize("sealed", [True, False])
@pytest.mark.parametrize("edit", EDITS, ids=str)
def test_an_edited_record_is_named_as_damaged(edit, sealed):
    save_seeds(80, 81, 82)
    if not sealed:
        remove_seals()
    assert f"{edit_seed_1(edit)}, which is damaged" in cli("table").stderr
    assert rows() == {"ghi": [2, 3]}


@pytest.mark.parametrize(
    "edit", [*EDITS, {"preset": "ghi-tuned"}, {"changes": {"top_k": 4}}, {"encoder": "bert"}, {"n_dev": 0}], ids=str
)
def test_a_seal_shows_an_edit_to_an_only_seed(edit):
    save_seeds(80)
    assert f"{edit_seed_1(edit)}, which is damaged" in cli("table").stderr


def test_another_runs_predictions_are_named_as_damaged():
    save_seeds(80, 81, 82)
    first, second, _ = sorted(Path("results").rglob("predictions.parquet"))
    shutil.copy(second, first)
    assert f"{first.parent}, which is damaged (its predictions" in cli("table").stderr
    assert rows() == {"ghi": [2, 3]}


@pytest.mark.parametrize("edit", [{"prediction": 7}, {"prediction": "positive"}, {"gold": -1}, {"gold": "x"}], ids=str)
def test_labels_that_are_no_classes_show_without_a_seal(edit):
    save_seeds(80, 81, 82)
    remove_seals()
    file = next(Path("results").rglob("seed-1/predictions.parquet"))
    pd.read_parquet(file).assign(**edit).to_parquet(file)
    assert rows() == {"ghi": [2, 3]}


def test_permuted_classes_show_without_a_seal():
    save_seeds(80)
    remove_seals()
    assert f"{edit_seed_1(PERMUTED)}, which is damaged" in cli("table").stderr


def test_a_seal_outlives_another_layout_and_a_remark():
    save_seeds(80, settings={"clip": 1.0, "lr": 3e-5})
    edit_seed_1({"settings": {"lr": 0.00003, "clip": 1}, "remark": "for the paper"})
    assert (rows(), cli("table").stderr) == ({"ghi": [1]}, "")


@pytest.mark.parametrize(
    "difference",
    [{"recipe": "paper", "changes": {"top_k": 4}}, {"settings": {"top_k": 4, "max_length": 100, "bias_std": 0.02}}],
    ids=["the same settings by another recipe", "a later setting"],
)
def test_seeds_without_seals_may_differ_in_what_is_not_hashed(difference):
    save_seeds(80, 81, 82)
    remove_seals()
    edit_seed_1(difference)
    assert list(rows().values()) == [[1, 2, 3]]


def test_an_edited_seed_is_trained_again(tiny_bert):
    request = small_request(tiny_bert, seeds=2)
    train_here(request)
    edit_seed_1({"recipe": "fair"})
    assert [run.record.seed for run in train_here(request)] == [1]


def test_a_copied_seed_is_named_as_damaged_and_trained(tiny_bert):
    train_here(small_request(tiny_bert))
    first = next(Path("results").rglob("seed-1"))
    shutil.copytree(first, first.with_name("seed-2"))
    assert "seed-2, which is damaged" in cli("table").stderr
    assert [run.record.seed for run in train_here(small_request(tiny_bert, seeds=2))] == [2]


def test_slice_labels_are_in_no_hash_but_labels_are():
    items = load_splits(SUITES["demo"].datasets[0])["test"]
    assert items_hash([replace(item, slice="hard") for item in items]) == items_hash(items)
    assert items_hash([replace(item, label="neutral") for item in items]) != items_hash(items)


def test_a_row_can_be_named_by_its_settings_among_the_models():
    save_seeds(70, 71)
    save_seeds(60, 61, changes={"top_k": 2})
    assert rows("--models 'ghi top_k=2'") == {"ghi top_k=2": [1, 2]}
    assert "Unknown setting 'nonsense'" in cli("table --models 'ghi nonsense=3'").stderr
    assert cli("table --models 'ghi top_k=9'").exit_code == 2
