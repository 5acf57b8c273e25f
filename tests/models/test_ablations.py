"""Each preset removes what it says, and nothing else. The plain transcriptions check what is left."""

import re

import pytest
import torch

from absa_bench import api, registry
from absa_bench.runner.plan import make_plan
from tests.helpers import build, small_request
from tests.made_up_runs import save_run

ATTENTION, MAMBA = r"formers\.\d\.attention.*", r"formers\.\d\.mamba.*"
REMOVED = {
    "ghi-no-adaptive": r"base|layers\.\d\.adaptive\..*|fusions\.0\.update_[ca]\..*",
    "ghi-no-edge-nodes": r".*\.by_kind",
    "ghi-no-incidence": r"layers\.\d\.incidence\..*",
    "ghi-no-bias": r".*\.structure\..*",
    "mambaforgcn-no-mha": ATTENTION,
    "mambaforgcn-no-mamba": MAMBA,
    "mambaforgcn-no-kan": r"fuse\..*",
    "mambaformer": r"(fuse|gcn)\..*",
    "mamba4absa": rf"(fuse|gcn)\..*|{ATTENTION}",
}


@pytest.mark.parametrize("name", sorted(set(registry.with_ablations(tuple(registry.cards()))) - set(registry.cards())))
def test_a_preset_removes_its_parameters(name, tiny_bert):
    full, ablated = (set(build(each, tiny_bert).state_dict()) for each in (registry.find_model(name)[0].name, name))
    assert full - ablated == {key for key in full if re.fullmatch(REMOVED[name], key)} != set()
    assert ablated - full == ({"fuse.mix.weight", "fuse.mix.bias"} if name == "mambaforgcn-no-kan" else set())


def test_a_preset_and_its_settings_are_one_run(tiny_bert):
    by_name = make_plan(small_request(tiny_bert, models=("mamba4absa",)))
    by_value = make_plan(small_request(tiny_bert, "fusion=none", "attention=false", models=("mambaforgcn",)))
    assert by_name.experiments == by_value.experiments
    assert by_value.experiments[0].preset == "mamba4absa"


def test_strong_biases_are_the_usual_ones_scaled(tiny_bert):
    usual, strong = (build(name, tiny_bert).state_dict() for name in ("ghi", "ghi-strong-bias"))
    assert any(".structure." in key for key in usual)
    for key, values in usual.items():
        torch.testing.assert_close(strong[key], values * 50 if ".structure." in key else values)


def test_a_reading_shares_its_runs_with_a_sweep_but_does_not_rename_it(tiny_bert):
    (by_name,) = make_plan(small_request(tiny_bert, models=("mambaforgcn-sentence",))).experiments
    (by_value,) = make_plan(small_request(tiny_bert, "pooling=sentence", models=("mambaforgcn",))).experiments
    assert by_name.fingerprint == by_value.fingerprint
    assert (by_name.name, by_value.name) == ("mambaforgcn-sentence", "mambaforgcn")
    save_run(70, model="mambaforgcn", changes={"pooling": "sentence"})
    save_run(80, model="mambaforgcn")
    assert api.table(models="mambaforgcn-sentence").query("metric == 'accuracy'")["mean"].tolist() == [70]
