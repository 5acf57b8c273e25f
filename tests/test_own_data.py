"""Training on a user's files, from the command line and from Python."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from absa_bench import api
from tests.helpers import cli, demo_examples, table_cells

FILES = "--train train.csv --test test.csv --name reviews"


def write(name, examples, labels=None):
    rows = [(e.text, e.aspect, e.start, (labels or {}).get(e.label, e.label)) for e in examples]
    pd.DataFrame(rows, columns=["Review", "Target", "start", "Polarity"]).to_csv(name, index=False)


@pytest.fixture
def examples():
    """One for each sentence."""
    return list({example.text: example for example in demo_examples(200)}.values())


def record(model):
    return json.loads(next(Path("results", model).rglob("run.json")).read_text())


def test_a_graph_model_on_bare_text_with_a_dev_file(examples, tiny_bert, tiny_stanza):
    write("train.csv", examples[:12])
    write("dev.csv", examples[12:17])
    write("test.csv", [*examples[17:20], examples[4]])
    command = f"run {FILES} --dev dev.csv --models ghi --encoders {tiny_bert.folder} --set epochs=1 --keep-weights"
    result = cli(f"{command} --seeds 1")
    assert result.exit_code == 0, result.stderr
    assert "test-3-0" in result.stderr  # it is in train too
    assert "for text in the language 'en'" in result.stderr
    assert [record("ghi")[key] for key in ("n_train", "n_dev", "parser", "dataset")] == [12, 5, "stanza:en", "reviews"]
    assert "train.csv" not in json.dumps(record("ghi"))
    assert "Parsing" in result.stderr
    assert "Parsing" not in cli(f"{command} --seeds 2").stderr

    stored = pd.read_parquet(next(Path("results").rglob("seed-1/*.parquet"))).query(
        "split == 'test' and selection == 'dev'"
    )
    again = json.loads(cli("predict ghi --input test.csv --format json").stdout)
    assert [item["prediction"] for item in again] == [record("ghi")["classes"][index] for index in stored["prediction"]]
    for file in Path().glob("*.csv"):
        file.unlink()
    assert {(cell["n_items"], *cell["seeds"]) for cell in table_cells("--suite reviews")} == {(4, 1, 2)}


def test_two_classes_are_trained_and_scored_as_two(examples, tiny_bert):
    positive, negative = ([e for e in examples if e.label == label] for label in ("positive", "negative"))
    write("train.csv", positive[:9] + negative[:4], {"positive": 1, "negative": 0})
    write("test.csv", positive[9:12] + negative[4:5], {"positive": 1, "negative": 0})
    command = f"run {FILES} --models majority,vanilla --encoders {tiny_bert.folder} --set epochs=1 --seeds 1"
    assert "--labels 0=negative,1=positive" in cli(command).stderr
    assert cli(f"{command} --labels 0=negative,1=positive").exit_code == 0
    assert [cell["mean"] for cell in table_cells("--models majority")] == pytest.approx([75, 100 * (6 / 7) / 2])
    logits = pd.read_parquet(next(Path("results/vanilla").rglob("*.parquet")))["logits"]
    assert (len(logits[0]), record("vanilla")["classes"]) == (2, ["positive", "negative"])

    shown = [json.loads(line) for line in cli("data show test.csv --labels 0=negative,1=positive").stdout.splitlines()]
    pd.DataFrame(shown).rename(columns={"label": "prediction"}).to_csv("oracle.csv")
    assert cli("import reviews oracle.csv --name oracle --deterministic").exit_code == 0
    assert table_cells("--baseline majority --models oracle")[-2]["diff"] == 25


def test_runs_on_an_edited_file_get_a_table_of_their_own(examples):
    write("train.csv", examples[:20])
    for test in (examples[20:30], examples[20:30], examples[20:35]):
        write("test.csv", test)
        assert cli(f"run {FILES} --models majority --seeds 1").exit_code == 0
    assert cli("table --suite reviews").stdout.count("reviews: accuracy") == 2
    assert [cell["n_items"] for cell in table_cells()] == [10, 10, 15, 15]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--train a.csv", "both --train and --test"),
        (f"{FILES} --suite main", "either --suite"),
        ("--train a.csv --test b.csv --name rest14", "taken by built-in data"),
        (FILES, "Cannot read test.csv"),
    ],
)
def test_wrong_requests(options, message):
    result = cli(f"run {options} --models majority")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_the_api_gives_what_the_commands_give(tiny_bert):
    options = {"encoders": [tiny_bert.folder], "seeds": [3, 7], "settings": {"epochs": 1, "dropout": [0.1, 0.2]}}
    with ThreadPoolExecutor() as other_thread:  # where some notebooks run their cells
        trained = other_thread.submit(api.run, "demo", "vanilla,majority", limit=30, **options).result()
    assert len(trained) == 6
    assert trained.equals(api.table())
    assert api.table("demo", baseline="majority").equals(pd.DataFrame(table_cells("--baseline majority")))
    with pytest.raises(api.BenchError, match="Did you mean 'ghi'"):
        api.run("demo", ["gih"])
    with pytest.raises(api.BenchError, match="not finite"):
        api.run("demo", "vanilla", limit=60, **options | {"settings": {"lr": 1e30}, "seeds": 1})


def test_load_gives_the_items_and_dev_split_of_the_runs(stand_ins):
    shown = [json.loads(line) for line in cli("data show arts/rest14").stdout.splitlines()]
    assert (list(api.load("arts/rest14")), api.load("arts", "rest14")["test"].to_list()) == (["train", "test"], shown)
    api.run("demo", "majority", seeds=1)
    splits = api.load("demo", dev_fraction=0.1)
    stored = pd.read_parquet(next(Path("results").rglob("*.parquet")))
    assert set(splits["dev"]["id"]) == set(stored.query("split == 'dev'")["id"])
    assert len(splits["train"]) + len(splits["dev"]) == 523
    with pytest.raises(api.BenchError, match="Name one data set"):
        api.load("main")


def test_a_plain_script_needs_no_main_guard_and_gets_plain_progress(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")  # as in a notebook
    monkeypatch.setenv("TERM", "xterm-color")
    Path("script.py").write_text("from absa_bench import api\nprint(api.run('demo', 'majority', seeds=1).n_items[0])\n")
    result = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "167\n"), result.stderr
    assert "[1/1] majority" in result.stderr
    assert "\x1b" not in result.stderr
