"""The commands, as users type them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from absa_bench.encoders import ENCODERS
from tests.helpers import cli, shell, table_cells
from tests.made_up_runs import save_seeds


@pytest.mark.slow(offline=True)
def test_the_two_commands_word_for_word(stand_ins, tmp_path):
    run = cli("run --suite arts --models ghi,mambaforgcn --seeds 5")
    assert run.exit_code == 0, run.stderr
    assert run.stderr.startswith("The rows differ in encoder")
    assert "[20/20]" in run.stderr
    assert "ARS" in run.stdout
    again = cli("run --suite ise --models ghi,mambaforgcn --seeds 5")
    assert "nothing: 20 runs stored already" in again.stderr

    for folder in ("cache", "mirror", "hub"):
        shutil.rmtree(tmp_path / folder)
    table = shell("table")
    assert table.returncode == 0, table.stderr
    assert re.findall(r"^([a-z]+): ", table.stdout, re.MULTILINE) == ["full", "ise", "arts", "arts"]
    assert run.stdout == shell("table --suite arts").stdout
    assert run.stdout.partition("In percent")[0] in table.stdout  # its notes stand under an earlier suite
    cells = table_cells()
    assert {(cell["model"], cell["encoder"], cell["parser"]) for cell in cells} == {
        ("ghi", "deberta", "stanza:en"),
        ("mambaforgcn", "bert", "stanza:en"),
    }
    assert all(cell["seeds"] == [1, 2, 3, 4, 5] for cell in cells)
    record = json.loads(next(Path("results/mambaforgcn").rglob("run.json")).read_text())
    assert (record["arcs"], record["encoder_revision"]) == ("probabilities", ENCODERS["bert"].revision)


@pytest.mark.slow(offline=True)
def test_a_seed_repeats_in_a_fresh_process_whatever_ran_before_it(tiny_bert):
    command = f"run --suite demo --encoders {tiny_bert.folder} --limit 60 --set epochs=2 --workers 1 --threads 2"
    for options in ("--seeds 2 --results first", "--seeds 2, --results second"):
        assert shell(f"{command} {options}").returncode == 0
    repeated = list(Path("second").rglob("predictions.parquet"))
    assert len(repeated) == 3
    for file in repeated:
        same = Path("first", *file.parts[1:])
        assert same.read_bytes() == file.read_bytes()
        other = pd.read_parquet(same.parent.with_name("seed-1") / file.name)
        assert other["logits"][0].tolist() != pd.read_parquet(file)["logits"][0].tolist()


def test_a_failed_run_is_loud_and_the_grid_goes_on(tiny_bert):
    command = f"run --suite demo --models vanilla,majority --encoders {tiny_bert.folder} --seeds 1 --limit 60"
    result = cli(f"{command} --set lr=1e30,1e-4 --workers 1")
    assert result.exit_code == 1
    assert re.search(r"vanilla lr=1e\+30.*FAILED: .* not finite", result.stderr)
    assert "COLLAPSED" in result.stderr
    assert "seed 1 failed" in result.stdout
    cells = {cell["label"]: cell for cell in table_cells("--models vanilla")}
    assert (cells["vanilla lr=1e+30 limit=60"]["mean"], cells["vanilla lr=1e+30 limit=60"]["flags"]) == (
        None,
        ["failed-seed", "limited"],
    )
    assert cells["vanilla lr=0.0001 limit=60"]["seeds"] == [1]


def test_every_problem_is_reported_at_once_without_a_network(dead_url, monkeypatch):
    monkeypatch.setenv("ABSA_BENCH_MIRROR", dead_url)
    monkeypatch.setenv("HF_ENDPOINT", dead_url)
    monkeypatch.delenv("HF_HUB_OFFLINE")
    result = shell(
        "run --suite arts --datasets rest14,mams,laptp14 --models ghi,mambaforgnc --seeds x "
        "--set topk=2 --set epochs=0 --set lr --device tpu --workers 0"
    )
    assert (result.returncode, result.stdout) == (2, "")
    for expected in (
        "not mams. Use --suite main",
        "Did you mean 'laptop14'?",
        "Did you mean 'mambaforgcn'?",
        "Did you mean 'top_k'?",
        "--seeds 'x'",
        "epochs=0",
        "--set 'lr'",
        "no device 'tpu'",
        "--workers must be at least 1",
        "encoder microsoft/deberta-v3-base",
        "data is not cached",
        "stanza's 'en' models",
    ):
        assert expected in result.stderr
    assert "Traceback" not in result.stderr
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--suite art", "Did you mean 'arts'?"),
        ("--suite main", "Name the models"),
        ("--suite demo --recipe quik", "Did you mean 'quick'?"),
        ("--suite demo --encoders minlm", "Did you mean 'minilm'?"),
        ("--suite demo --encoders ./nowhere", "Or give a hub id"),
        ("--suite demo --encoders .", "has no config.json"),
        ("--suite demo --parser corenlp", "Unknown parser"),
        ("--suite demo --set max_length=600", "beyond its 512 positions"),
        ("--suite demo --set heads=5", "does not divide"),
        ("--suite demo --set lr=nan", "lr=nan"),
        ("--suite demo --set encoder=bert", "Unknown setting"),
        ("--suite demo --set lr=1 --set lr=2", "given twice"),
        ("--suite demo --limit 1", "leaves none"),
        (f"--suite demo --results {__file__}/runs", "not a writable folder"),
    ],
)
def test_a_wrong_request_says_what_is_wrong(options, message, stand_ins):
    result = cli(f"run {options}")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_a_dry_run_touches_nothing_and_offers_the_quick_recipe(stand_ins):
    command = "run --suite arts --models ghi --seeds 4 --set top_k=2 --dry-run --device cpu"
    short, long = cli(command), cli(f"{command} --set epochs=100000000")
    assert (short.exit_code, short.stdout) == (0, "")
    assert re.search(
        r"Download +8 data files.*\nTrain +up to 8 runs.*\nTime +up to roughly \d+ seconds\n$", short.stderr
    )
    assert "absa-bench run --suite arts --models ghi --recipe quick --seeds 4 --set top_k=2" in long.stderr
    assert not Path("results").exists()
    assert not Path("cache").exists()


def test_after_data_fetch_a_run_needs_no_mirror_and_no_parsing(stand_ins, mirror):
    assert "Parsing" in cli("data fetch arts/rest14 --models mambaforgcn").stderr
    shutil.rmtree(mirror)
    result = cli("run --suite arts --datasets rest14 --models mambaforgcn --seeds 1 --set epochs=1")
    assert result.exit_code == 0
    assert "Parsing" not in result.stderr
    assert "Download" not in result.stderr
    assert json.loads(cli("data show arts/rest14").stdout.splitlines()[1])["id"] == "0_0_adv1"


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"torch", "pandas", "scipy", "datasets"}),
        ("run --help", {"torch", "pandas", "scipy", "datasets"}),
        ("list", {"torch"}),
        ("data show demo", {"torch"}),
        ("table --format latex --baseline vanilla --intervals --published", {"torch", "transformers", "datasets"}),
        ("compare ghi vanilla --suite main", {"torch", "transformers", "datasets"}),
        ("verify", {"torch", "transformers", "datasets"}),
        ("check --against accepted", {"torch", "transformers", "datasets"}),
        ("plot differences --baseline vanilla --suite main --output a.png", {"torch", "transformers", "datasets"}),
    ],
)
def test_light_commands_stay_light(line, unwanted):
    for root, model in (("results", "ghi"), ("results", "vanilla"), ("accepted", "ghi")):
        save_seeds(80, 81, 82, root=root, model=model)
    code = (
        "import sys; from absa_bench.cli import app; app(standalone_mode=False); print(*sys.modules, file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True, text=True, check=True)
    assert result.stdout or "Wrote" in result.stderr
    assert unwanted & set(result.stderr.split()) == set()


@pytest.mark.slow
def test_the_demo_learns_on_a_pretrained_encoder_that_data_fetch_got(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    assert "Downloading encoder" in shell("data fetch demo").stderr
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    result = shell("run --suite demo --models ghi,mambaforgcn,vanilla,majority --seeds 1")
    assert result.returncode == 0, result.stderr
    accuracy = {cell["model"]: cell["mean"] for cell in table_cells() if cell["metric"] == "accuracy"}
    assert accuracy["vanilla"] > accuracy["majority"] + 10
    assert min(accuracy["ghi"], accuracy["mambaforgcn"]) > accuracy["majority"] + 35


def test_run_says_what_a_preset_keeps_for_itself(stand_ins):
    result = cli("run --suite demo --models bert,ghi-no-bias --encoders deberta --set structural_bias=true --dry-run")
    assert result.stderr.startswith("The rows differ in encoder")
    assert "--set structural_bias does not apply to ghi-no-bias" in result.stderr
    assert "differ" not in cli("run --suite demo --encoders bert,deberta --dry-run").stderr


def test_a_cache_that_cannot_be_written_is_named(stand_ins, monkeypatch):
    monkeypatch.setenv("ABSA_BENCH_CACHE", f"{__file__}/cache")
    assert "ABSA_BENCH_CACHE moves it" in cli("data fetch arts").stderr
