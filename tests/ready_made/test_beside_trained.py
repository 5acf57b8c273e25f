"""One run of a deterministic system, in the same tables and tests as five seeds of a trained model."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from absa_bench import api
from tests.helpers import cli, table_cells

STUDY = """
[defaults]
suite = "full"
datasets = ["rest14", "laptop14"]
recipe = "fair"
seeds = 5
workers = 1

[[run]]
models = ["vanilla", "classifier", "prompted"]
settings = { epochs = 1, weights = "./sentiment", llm = "./t5", prompt = "./mine.txt", max_tokens = 2 }
"""


@pytest.fixture
def study(models, stand_ins):
    for name in ("sentiment", "t5"):
        shutil.copytree(models / name, name)
    Path("mine.txt").write_text("{sentence} {aspect}?")
    Path("study.toml").write_text(STUDY)


def test_every_command_takes_them_together(study):
    for shard in (1, 2, 3):
        assert cli("study study.toml --check").exit_code == 1
        assert not api.study("study.toml", shard=(shard, 3)).faults
    assert len(list(Path("results").rglob("run.json"))) == 2 * (5 + 1 + 1)
    assert cli("study study.toml --check").exit_code == 0
    assert cli("study --from results --output again.toml").exit_code == 0
    again = cli("study again.toml --dry-run").stderr
    assert again.count("Train     nothing") == 3 and "Differs" not in again

    cells = [cell for cell in table_cells("--suite full --overall --baseline vanilla") if cell["metric"] == "accuracy"]
    *parts, overall = [cell for cell in cells if cell["model"] == "classifier"]
    assert overall["dataset"] == "overall"
    assert overall["mean"] == pytest.approx(
        np.average([c["mean"] for c in parts], weights=[c["n_items"] for c in parts])
    )
    assert all(cell["seeds"] == [1] and cell["std"] is None and cell["finding"] for cell in [*parts, overall])
    assert not any("missing-seed" in cell["flags"] for cell in cells)
    said = " ".join(cli("table --suite full --overall --baseline vanilla --format markdown").stdout.split())
    assert "over seeds 1 to 5, with MiniLM, the fair recipe" in said
    assert "Deterministic, so run once: Classifier, Prompted." in said
    assert "one seed" not in said

    compared = json.loads(cli("compare classifier vanilla --suite full --overall --format json").stdout)
    assert overall["diff"] in [row["diff"] for row in compared if row["dataset"] == "overall"]
    for suite in ("arts", "ise", "transfer", "complete"):
        assert {cell["model"] for cell in table_cells(f"--suite {suite}")} == {"vanilla", "classifier", "prompted"}
    for command in ("compare classifier vanilla", "errors prompted vanilla", "table --costs"):
        result = cli(f"{command} --suite full")
        assert "training data is unknown" in " ".join(result.stdout.split()), command
    assert cli("report --suite full --baseline vanilla --output report.html").exit_code == 0
    assert "training data is unknown" in Path("report.html").read_text("utf-8")
    shutil.copytree("results", "accepted")
    gate = cli("check --against accepted --models classifier")
    assert gate.exit_code == 0, gate.output
    assert cli("table --suite full --overall --baseline vanilla --output t.tex").exit_code == 0
    assert cli("table --suite full --overall --baseline vanilla --check t.tex").exit_code == 0
    assert cli("plot differences --suite full --baseline vanilla --overall --output d.png").exit_code == 0
