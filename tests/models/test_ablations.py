"""Each preset removes what it says, and nothing else. The plain transcriptions check what is left."""

import re

import pytest

from absa_bench import registry
from absa_bench.runner.plan import make_plan
from tests.helpers import build, small_request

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


@pytest.mark.parametrize("name", [name for name, (_, preset) in registry.models().items() if preset.settings])
def test_a_preset_removes_its_parameters(name, tiny_bert):
    full, ablated = (set(build(each, tiny_bert).state_dict()) for each in (registry.find_model(name)[0].name, name))
    assert full - ablated == {key for key in full if re.fullmatch(REMOVED[name], key)} != set()
    assert ablated - full == ({"fuse.mix.weight", "fuse.mix.bias"} if name == "mambaforgcn-no-kan" else set())


def test_a_preset_and_its_settings_are_one_run(tiny_bert):
    by_name = make_plan(small_request(tiny_bert, models=("mamba4absa",)))
    by_value = make_plan(small_request(tiny_bert, "fusion=none", "attention=false", models=("mambaforgcn",)))
    assert by_name.experiments == by_value.experiments
    assert by_value.experiments[0].preset == "mamba4absa"
