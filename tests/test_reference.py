"""The shipped runs, and the stored format that every release must read."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from absa_bench import api, registry, store
from absa_bench.folders import shipped_runs
from tests.helpers import ROOT, cli, table_cells
from tests.made_up_runs import save_run

FLAN = {"llm": "google/flan-t5-base", "prompt": "thor-direct"}


def test_shipped_runs_are_whole_current_and_small():
    paths = store.Store(shipped_runs()).paths()
    runs, failures = store.load(paths, whole=True, strict=True)
    assert (len(runs), failures) == (len(paths), [])
    assert {(run.record.recipe, run.record.limit, *run.record.changes) for run in runs} == {("quick", None)}
    assert all(run.record.model_version == registry.cards()[run.record.model].version for run in runs)
    files = [file for path in paths for file in path.iterdir()]
    assert {file.name for file in files} == {"run.json", "predictions.parquet"}
    assert sum(file.stat().st_size for file in files) < 25e6


def test_the_fair_runs_are_whole_current_and_without_logits():
    paths = store.Store(shipped_runs("fair")).paths()
    runs, _ = store.load(paths, whole=True, strict=True)
    assert len(runs) == len(paths) > 0
    for run in runs:
        record = run.record
        encoder, changes = (None, FLAN) if record.model == "prompted" else ("minilm", {})
        assert (record.recipe, record.encoder, record.limit, record.changes) == ("fair", encoder, None, changes)
        assert record.model_version == registry.cards()[record.model].version
        assert run.table["logits"].null_count == len(run.table)
    assert {cell["recipe"] for cell in table_cells("--results reference:fair --suite complete")} == {"fair"}
    assert "fair" in cli("table --results reference:fiar").stderr
    assert "read-only" in cli("run --suite demo --models majority --results reference:fair").stderr


def test_the_paper_runs_are_as_planned_and_counted_in_the_manual():
    runs, _ = store.load(store.Store(shipped_runs("paper")).paths(), whole=True, strict=True)
    assert f"holds {len(runs)} of its 6 runs" in (ROOT / "docs/results.md").read_text("utf-8")
    for run in runs:
        record = run.record
        assert record.model in ("ghi", "mambaforgcn") and record.seed in (1, 2, 3)
        assert (record.dataset, record.recipe, record.encoder, record.limit) == ("laptop14", "paper", "bert", None)
        assert record.changes == {"dev_fraction": 0}
        assert record.model_version == registry.cards()[record.model].version
        assert run.table["logits"].null_count == len(run.table)


def test_flan_t5_ran_once_and_lands_near_its_published_figures():
    cells = api.table("complete", "prompted", results="reference:fair").set_index(["dataset", "metric"])
    assert cells["seeds"].tolist() == [[1]] * 4
    assert cells["mean"]["laptop14"].round(2).to_dict() == {"accuracy": 68.97, "macro_f1": 51.34}  # by a plain script
    assert cells["mean"]["rest14", "macro_f1"] == pytest.approx(54.38, abs=2)


def test_notes_call_a_renamed_row_by_its_new_name():
    rename = "--rename 'prompted llm=google/flan-t5-base=Flan'"
    table = cli(f"table --results reference:fair --suite complete --models prompted {rename} --format markdown").stdout
    assert "may include the test set: Flan." in table
    assert "Prompted" not in table


def test_only_a_bare_table_shows_them_unasked_and_says_so():
    bare = cli("table")
    table, _, suggestions = bare.stdout.partition("Try next:\n")
    assert "mambaforgcn" in table
    assert table in cli("table --results reference").stdout
    assert len(bare.output.splitlines()) <= 24
    commands = [line.removeprefix("  absa-bench ") for line in suggestions.splitlines()]
    assert [cli(command).exit_code for command in commands[:2]] == [0, 0]
    assert commands[2:] == ["run --suite demo"]
    assert "no runs of your own" in bare.stderr
    for options in ("--output t.tex", "--format json", "--suite arts", "--select test", "--results results"):
        assert "There are no runs in results" in cli(f"table {options}").stderr
    save_run(80)
    assert "mambaforgcn" not in cli("table").stdout


def test_the_manuals_comparisons_name_one_row_on_each_side():
    """Shipping a model on a second encoder makes its bare name ambiguous."""
    commands = re.findall(r"^absa-bench (compare .*)", (ROOT / "docs/results.md").read_text("utf-8"), re.MULTILINE)
    assert commands
    for command in commands:
        compared = cli(command)
        assert compared.exit_code == 0, compared.stderr
        assert "Difference" in compared.stdout


def test_runs_on_minilm_get_no_verdict():
    verdicts = pd.DataFrame(json.loads(cli("verify --results reference --format json").stdout))
    assert set(verdicts.query("encoder == 'minilm'")["verdict"]) == {"not comparable"}
    assert set(verdicts["encoder"]) == {"minilm", "bert"}


@pytest.mark.parametrize("runs", ["reference --encoders bert", "reference:paper"])
def test_the_manual_gives_their_verdicts(runs):
    command = f"verify --results {runs} --format markdown"
    shown = (ROOT / "docs/results.md").read_text("utf-8").split(f"<!-- absa-bench {command} -->")[1].split("##")[0]
    assert shown.strip() == cli(command).stdout.strip()


def test_reading_a_clones_results_skips_them():
    shutil.copytree(shipped_runs(), "results/reference")
    save_run(80)
    assert {cell["model"] for cell in table_cells()} == {"ghi"}


def test_the_word_is_never_taken_for_a_folder():
    assert "read-only" in cli("run --suite demo --models majority --results reference").stderr
    with pytest.raises(api.BenchError, match="read-only"):
        api.run("demo", "majority", results="reference")
    assert "mambaforgcn" in set(api.table(results="reference")["model"])
    assert cli("run --suite demo --models majority --results ./reference").exit_code == 0
    assert {cell["model"] for cell in table_cells("--results ./reference")} == {"majority"}
    assert "also a folder here" in cli("table --results reference").stderr


@pytest.mark.slow
def test_an_import_is_tested_against_them():
    ids = api.load("arts/laptop14")["test"]["id"]
    pd.DataFrame({"id": list(ids), "prediction": "positive"}).to_csv("mine.csv", index=False)
    assert cli("import arts/laptop14 mine.csv --name mine --deterministic").exit_code == 0
    compared = cli("compare mine ghi --results results --results reference --suite arts --format json")
    (ars,) = [row for row in json.loads(compared.stdout) if row["metric"] == "ars"]
    assert ars["diff"] < -20
    assert ars["p"] < 0.01


def test_format_1_opens_whole():
    """These runs are never trained again or rewritten. Their scores are recounted here without the package."""
    folder = ROOT / "tests/runs/format-1"
    runs, _ = store.load(store.Store(folder).paths(), whole=True, strict=True)
    assert [run.record.model for run in runs] == ["ghi", "mambaforgcn", "vanilla"]
    cells = api.table("arts", results=folder).query("metric == 'ars'").set_index("model")
    for run in runs:
        written = json.loads(Path(run.folder, "run.json").read_bytes())
        assert written["format"] == 1
        assert written.items() <= run.record.as_flat().items()
        rows = pq.read_table(run.folder / "predictions.parquet")
        assert pa.Table.from_pandas(run.predictions[rows.column_names]).to_pylist() == rows.to_pylist()
        arts = rows.to_pandas().query("split == 'arts' and selection == 'dev'")
        ars = 100 * (arts["gold"] == arts["prediction"]).groupby(arts["unit"]).all().mean()
        assert cells.loc[run.record.model, "mean"] == pytest.approx(ars)
