"""What a release stored and wrote keeps its meaning. The files under `released/` are never written again."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from absa_bench.folders import shipped_runs
from tests.helpers import ROOT, cli, table_cells

RELEASE = ROOT / "tests/released/b2a1df8"
REQUESTS = (RELEASE / "requests.txt").read_text().splitlines()
SHIPPED_REQUESTS = {
    "--suite arts --models vanilla,ghi,mambaforgcn,dagcn,textgt,mlfm": 60,
    "--suite main --datasets laptop14 --models vanilla,ghi,mambaforgcn --encoders bert": 15,
    "--suite main --models vanilla": 30,
}


@pytest.fixture(autouse=True)
def release(isolated, monkeypatch):
    shutil.copytree(RELEASE, ".", dirs_exist_ok=True)
    for name in ("path", "meta_path"):  # a user's model adds to both
        monkeypatch.setattr(sys, name, [*getattr(sys, name)])


def assert_holds(now, then, tolerance):
    """Fields may be added. None may change or go."""
    if isinstance(then, dict):
        for field, value in then.items():
            if field != "seeds_needed":  # corrected: it planned for the observed difference, which is mostly noise
                assert_holds(now[field], value, tolerance)
    elif isinstance(then, list):
        for new, old in zip(now, then, strict=True):
            assert_holds(new, old, tolerance)
    else:
        assert now == (pytest.approx(then, abs=tolerance) if isinstance(then, float) else then)


@pytest.mark.parametrize(
    ("file", "command", "tolerance"),
    [
        ("table.json", "table", 1e-9),
        ("table-on-test.json", "table --suite demo --baseline llm --select test", 1e-9),
        ("compare.json", "compare llm mine:Mine", 1e-9),
        ("predict-ghi.json", "predict ghi --input items.jsonl", 1e-5),
        ("predict-mine.json", "predict mine:Mine --input items.jsonl", 1e-5),
        ("predict-majority.json", "predict majority --input items.jsonl", 1e-5),
    ],
)
def test_json_has_the_same_values(file, command, tolerance):
    result = cli(f"{command} --format json")
    assert result.exit_code == 0, result.stderr
    assert "Left out" not in result.stderr
    assert_holds(json.loads(result.stdout), json.loads(Path("written", file).read_text()), tolerance)


@pytest.mark.parametrize(
    ("file", "options", "score"),
    [("table.tex", "--suite demo --baseline llm --intervals", "82.34"), ("table.md", "", "38.62")],
)
def test_written_tables_pass_the_check_until_a_score_is_changed(file, options, score):
    path = Path("written", file)
    assert cli(f"table {options} --check {path}").exit_code == 0
    path.write_text(path.read_text("utf-8").replace(score, "99.99"), "utf-8")
    assert cli(f"table {options} --check {path}").exit_code == 1


@pytest.mark.parametrize("request_line", REQUESTS)
def test_repeating_a_request_trains_nothing(request_line):
    before = sorted(Path("results").rglob("*"))
    result = cli(request_line)
    assert (result.exit_code, "Train     nothing" in result.stderr) == (0, True), result.stderr
    assert sorted(Path("results").rglob("*")) == before


def test_runs_under_the_hash_of_a_models_text_outlive_a_comment_but_no_edit():
    request_line = REQUESTS[0]
    assert "edited" not in cli("table").stdout
    Path("mine.py").write_text("# A comment.\n" + Path("mine.py").read_text())
    assert "Train     nothing" in cli(f"{request_line} --dry-run").stderr
    assert "edited" not in cli("table").stdout
    Path("mine.py").write_text(Path("mine.py").read_text() + "SCALE = 2\n")
    assert "Train     nothing" not in cli(f"{request_line} --dry-run").stderr


def test_a_new_seed_shares_the_cell_of_the_old_ones():
    def vanilla():
        return [cell["scores"] for cell in table_cells("--suite reviews") if cell["metric"] == "accuracy"]

    (old,) = vanilla()
    result = cli(REQUESTS[-1].replace("--seeds 2", "--seeds 3"))
    assert "1 run (2 stored already)" in result.stderr
    assert "seeds 1, 2, 3" in result.stdout
    (new,) = vanilla()
    assert (len(new), new[:2]) == (3, old)


def test_an_import_gets_new_seeds_beside_the_old_ones():
    Path("more.csv").write_text(Path("predictions.csv").read_text().replace(",2\n", ",3\n"))
    assert cli("import demo more.csv --name llm").exit_code == 0
    assert [cell["seeds"] for cell in table_cells("--models llm")] == [[1, 2, 3]] * 2


@pytest.mark.slow
@pytest.mark.parametrize(("options", "runs"), SHIPPED_REQUESTS.items())
def test_the_shipped_runs_still_answer_their_requests(options, runs, spacy_parser):
    shutil.copytree(shipped_runs(), "shipped")
    assert cli(f"data fetch {options.split()[1]}").exit_code == 0
    result = cli(f"run {options} --recipe quick --seeds 5 --parser {spacy_parser} --results shipped --dry-run")
    assert f"Train     nothing: {runs} runs stored already" in result.stderr


@pytest.mark.slow
def test_the_fair_studys_runs_keep_their_fingerprints(spacy_parser):
    shutil.copytree(shipped_runs("fair"), "shipped")
    records = [json.loads(file.read_bytes()) for file in Path("shipped").rglob("run.json")]
    assert records and cli("data fetch complete").exit_code == 0
    a_seed_of = {(record["preset"] or record["model"], record["dataset"]): record["seed"] for record in records}
    for (model, dataset), seed in a_seed_of.items():
        options = f"--models {model} --datasets {dataset} --recipe fair --seeds {seed}, --parser {spacy_parser}"
        if model == "prompted":
            options += " --set llm=google/flan-t5-base --set prompt=thor-direct"
        result = cli(f"run --suite complete {options} --results shipped --dry-run")
        assert "Train     nothing: 1 run stored already" in result.stderr


@pytest.mark.slow
def test_the_paper_studys_runs_keep_their_fingerprints():
    shutil.copytree(shipped_runs("paper"), "shipped")
    records = [json.loads(file.read_bytes()) for file in Path("shipped").rglob("run.json")]
    assert records and cli("data fetch main").exit_code == 0
    request = "run --suite main --datasets laptop14 --encoders bert --recipe paper --set dev_fraction=0"
    for record in records:
        result = cli(f"{request} --models {record['model']} --seeds {record['seed']}, --results shipped --dry-run")
        assert "Train     nothing: 1 run stored already" in result.stderr
