"""Which runs a request means, and when two runs are the same."""

import pkgutil
import shutil
from dataclasses import replace

import pytest
import torch

from absa_bench import registry
from absa_bench.devices import find_devices
from absa_bench.devices.trial import Trial
from absa_bench.errors import BenchError
from absa_bench.runner import resources
from absa_bench.runner.plan import make_plan
from absa_bench.runner.request import Request, parse_seeds, seed_numbers
from absa_bench.runner.resources import choose_slots
from absa_bench.spec import Config
from absa_bench.suites import SUITES
from absa_bench.systems import Slot
from tests.helpers import small_request, train_here
from tests.toy_data import use_toy_suites


def fingerprint(request):
    plan = make_plan(request)
    for download in plan.downloads:
        download.fetch()
    (setup,) = make_plan(request).experiments
    return setup.fingerprint


def test_a_pinned_fingerprint():
    """If this changes, every stored run is orphaned."""
    (experiment,) = make_plan(Request("demo", models=("majority",))).experiments
    assert (experiment.fingerprint, experiment.format_1_fingerprint) == ("364be9bc2ed13af5", "17d5ea98039dd577")


def test_defaults_are_pinned_because_format_1_fingerprints_leave_them_out():
    assert Config(epochs=1, lr=1).model_dump(exclude={"epochs", "lr"}) == {
        "batch_size": 16,
        "max_length": 100,
        "weight_decay": 0,
        "clip": 0,
        "warmup": 0,
        "schedule": "constant",
        "dev_fraction": 0.1,
        "train_fraction": 1,
        "checkpoint": "dev",
        "eval_every": 0,
        "precision": "auto",
        "head_lr": None,
        "optimizer": "adamw",
        "decay_biases": False,
    }


def test_any_change_gives_a_new_run(tiny_bert, tiny, tiny_stanza, monkeypatch):
    base = small_request(tiny_bert, models=("ghi",))
    changes = ["epochs=2", "lr=1e-3", "top_k=2", "dev_fraction=0.2", "precision=bf16", "clip=0", "eval_every=5"]
    changes += ["train_fraction=0.5", "checkpoint=last"]
    requests = [small_request(tiny_bert, change, models=("ghi",)) for change in changes]
    requests += [replace(base, **fields) for fields in ({}, {"limit": 41}, {"reparse": True}, {"models": ("vanilla",)})]
    requests.append(replace(base, encoders=(str(tiny("roberta").folder),)))
    prints = [fingerprint(request) for request in requests]
    card, preset = registry.find_model("ghi")
    monkeypatch.setitem(registry.models(), "ghi", (card.model_copy(update={"version": 99}), preset))
    assert len({*prints, fingerprint(base)}) == len(prints) + 1


def test_how_a_run_is_asked_for_does_not_matter(tiny_bert, tmp_path):
    base, moved = small_request(tiny_bert), shutil.copytree(tiny_bert.folder, tmp_path / "moved")
    same = [
        small_request(tiny_bert, "lr=0.0001", "batch_size=16", "train_fraction=1", "warmup=.10"),
        replace(base, encoders=(str(moved),), threads=2, seeds=9),
        replace(base, parser="spacy", reparse=True),  # vanilla reads no parse
    ]
    assert {fingerprint(request) for request in same} == {fingerprint(base)}


def test_full_ise_and_arts_share_their_runs_and_only_missing_seeds_are_trained(tiny_bert, mirror, monkeypatch):
    use_toy_suites(mirror, monkeypatch)
    request = small_request(tiny_bert, suite="arts", datasets=("laptop14",))
    assert len(train_here(request)) == 1
    assert train_here(replace(request, suite="ise")) == []
    assert [run.record.seed for run in train_here(replace(request, suite="full", seeds=3))] == [2, 3]


def test_changed_data_gives_a_new_run(tiny_bert, monkeypatch):
    before, (demo,) = fingerprint(small_request(tiny_bert)), SUITES["demo"].datasets
    monkeypatch.setitem(
        SUITES, "demo", replace(SUITES["demo"], datasets=(replace(demo, train=demo.test_set().source),))
    )
    assert fingerprint(small_request(tiny_bert)) != before


def test_several_values_make_a_grid_for_the_models_that_have_the_setting(tiny_bert):
    plan = make_plan(small_request(tiny_bert, "top_k=1,2,2", "lr=1e-3,1e-2", models=("ghi", "vanilla", "ghi")))
    assert [(each.model, each.settings.get("top_k"), each.settings["lr"]) for each in plan.experiments] == [
        *(("ghi", k, lr) for k in (1, 2) for lr in (1e-3, 1e-2)),
        *(("vanilla", None, lr) for lr in (1e-3, 1e-2)),
    ]
    assert plan.grid.notes == ["--set top_k applies only to ghi."]


@pytest.mark.parametrize(
    ("model", "recipe", "dataset", "width", "expected"),
    [
        (
            "ghi",
            "paper",
            "rest14",
            768,
            {"epochs": 30, "lr": 2e-5, "clip": 1, "weight_decay": 1e-4, "adaptive_edges": 4},
        ),
        ("ghi", "paper", "rest14", 768, {"layers": 2, "top_k": 4, "window": 3, "radius": 3, "hops": 2, "dropout": 0.1}),
        ("ghi", "quick", "twitter", 768, {"epochs": 5, "lr": 3e-5, "warmup": 0.1, "adaptive_edges": 6}),
        ("vanilla", "paper", "mams", 768, {"epochs": 30, "lr": 2e-5, "clip": 1, "weight_decay": 1e-4}),
        ("mambaforgcn", "paper", "rest14", 768, {"epochs": 15, "lr": 2e-5, "clip": 0, "weight_decay": 0, "heads": 4}),
        ("mambaforgcn", "quick", "rest14", 384, {"lr": 1e-4, "clip": 1, "weight_decay": 0.01, "schedule": "linear"}),
    ],
)
def test_recipes(model, recipe, dataset, width, expected, tiny_bert):
    card = registry.cards()[model]
    settings = registry.recipe_settings(card, recipe, dataset, tiny_bert.model_copy(update={"width": width}))
    assert pkgutil.resolve_name(card.target).config_class(**settings).model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(("text", "seeds"), [("3", [1, 2, 3]), ("3, 7,3", [3, 7]), ("42,", [42]), ("0,", [0])])
def test_seeds(text, seeds):
    assert seed_numbers(parse_seeds(text)) == seeds


@pytest.mark.parametrize("text", ["0", "-1", "", "five", "1.5", "1-5", "99999999999,"])
def test_bad_seeds(text):
    with pytest.raises(BenchError, match="--seeds"):
        seed_numbers(parse_seeds(text))


@pytest.mark.parametrize(
    ("devices", "runs", "gigabytes", "asked", "expected"),
    [
        ({"cpu": None}, 9, 64, (None, None), ["cpu"] * 4),
        ({"cpu": None}, 2, 64, (None, None), ["cpu"] * 2),
        ({"cpu": None}, 9, 64, (None, 2), ["cpu"] * 2),
        ({"cpu": None}, 9, 64, (None, 8), ["cpu"]),
        ({"cpu": None}, 9, 1.5, (None, None), ["cpu"]),
        ({"mps": None}, 9, 64, (None, None), ["mps"]),
        ({"cuda:0": 3.5}, 9, 64, (None, None), ["cuda:0"] * 3),
        ({"cuda:0": 80}, 9, 64, (None, None), ["cuda:0"] * 4),
        ({"cuda:0": 80}, 9, 2.5, (None, None), ["cuda:0"] * 2),
        ({"cuda:0": 80, "cuda:1": 1.5}, 9, 64, (None, None), ["cuda:0", "cuda:1", "cuda:0", "cuda:0"]),
        ({"cuda:0": 0.5, "cuda:1": 2.5}, 9, 64, (None, None), ["cuda:1", "cuda:1"]),
        ({"cuda:0": 0.5, "cuda:1": 0.9}, 9, 64, (None, None), ["cuda:1"]),
        ({"cuda:0": 80, "cuda:1": 80}, 9, 64, (None, 4), ["cuda:0", "cuda:1"]),
        ({"cuda:0": 1, "cuda:1": 1}, 9, 64, (3, None), ["cuda:0", "cuda:1", "cuda:0"]),
    ],
)
def test_workers_fit_four_cores_the_memory_and_the_gpus(devices, runs, gigabytes, asked, expected, monkeypatch):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda **_: 4)
    monkeypatch.setattr(resources, "free_memory", lambda: int(gigabytes * 1e9))
    trials = [Trial(device=device, free_memory=free and int(free * 1e9)) for device, free in devices.items()]
    slots = [Slot(device, threads=asked[1] or 1) for device in expected]
    assert choose_slots([1_100_000_000] * runs, trials, *asked) == slots


@pytest.mark.parametrize(
    ("gpus", "apple", "expected"), [(2, False, ["cuda:0", "cuda:1"]), (0, True, ["mps"]), (0, False, ["cpu"])]
)
def test_gpus_are_used_when_present(gpus, apple, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: apple)
    assert (find_devices("auto"), find_devices("cpu")) == (expected, ["cpu"])


@pytest.mark.parametrize(
    ("membership", "file"), [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")]
)
def test_a_batch_jobs_memory_limit_is_respected(membership, file, tmp_path, monkeypatch):
    (tmp_path / "cgroup").write_text(f"3:cpu:/other\n{membership}\n")
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("1000000\n")
    monkeypatch.setattr(resources, "CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(resources, "CGROUP_ROOT", tmp_path)
    assert resources.free_memory() < 1_000_000


def test_threads_depend_on_the_machine_and_not_on_the_grid(monkeypatch):
    monkeypatch.setattr(resources.joblib, "cpu_count", lambda **_: 16)
    monkeypatch.setattr(resources, "free_memory", lambda: 10**11)
    runs = [1_100_000_000]
    assert [choose_slots(runs * count, [Trial(device="cpu")], None, None) for count in (1, 9)] == [
        [Slot("cpu", 4)] * n for n in (1, 4)
    ]


def test_a_variant_that_reads_no_parse_needs_no_parser(tiny_bert):
    (run,) = train_here(small_request(tiny_bert, models=("mamba4absa",), reparse=True))
    assert (run.record.parser, run.record.arcs) == (None, None)
