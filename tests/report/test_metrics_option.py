"""`table --metrics` shows fewer columns, and changes no number."""

import re
from pathlib import Path

import pytest

from absa_bench import api
from tests.helpers import cli, table_cells
from tests.made_up_runs import save_seeds


@pytest.fixture(autouse=True)
def runs(isolated):
    for model, rights in {"vanilla": (60, 62, 50), "ghi": (90, 92, 91), "mlfm": (70, 71, 73)}.items():
        save_seeds(*rights, model=model, variant="full")


def markdown(options):
    result = cli(f"table --format markdown {options}")
    assert result.exit_code == 0, result.stderr
    return result.stdout


def titles(options):
    return re.findall(r"(?m)^\*\*(.*)\*\*$", markdown(options))


@pytest.mark.parametrize("metrics", ["accuracy", "macro_f1", "ars", "ars,macro_f1"])
def test_the_cells_that_are_kept_stay_as_they_were(metrics):
    options = "--baseline vanilla --overall --published"
    expected = [cell for cell in table_cells(options) if cell["metric"] in metrics.split(",")]
    assert any(cell["p_holm"] is not None for cell in expected)
    assert table_cells(f"{options} --metrics {metrics}") == expected


def test_titles_and_columns_name_what_is_left():
    assert titles("--suite arts") == ["ARS, accuracy and macro-F1 on ARTS", "Accuracy by strategy on ARTS"]
    assert titles("--metrics ars --baseline vanilla") == ["ARS on ARTS", "Differences in ARS on ARTS"]
    assert titles("--suite ise --metrics macro_f1") == ["Macro-F1 by slice on ISE"]
    assert re.search(r"\| Model +\| +Rest14 Acc \|\n", markdown("--suite full --metrics accuracy"))
    assert set(api.table("full", metrics="macro_f1")["metric"]) == {"macro_f1"}


def test_costs_need_no_column_of_accuracy():
    assert "Rest14 Train (s)" in markdown("--suite arts --metrics ars --costs")


def test_a_block_is_checked_with_its_own_metrics():
    page = Path("page.md")
    page.write_text("<!-- absa-bench table --suite ise --metrics accuracy -->\n<!-- end absa-bench -->\n")
    cli("table --output page.md")
    written = page.read_text()
    assert "F1" not in written
    assert cli("table --check page.md").exit_code == 0
    for other in ("--metrics macro_f1", ""):
        page.write_text(written.replace("--metrics accuracy", other))
        assert cli("table --check page.md").exit_code == 1


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--metrics f1", "macro_f1"),
        ("--suite full --metrics ars", "scored by ARS"),
        ("--suite full --metrics accuracy,ars", "scored by ARS"),
    ],
)
def test_a_metric_that_cannot_be_shown_is_refused(options, said):
    result = cli(f"table {options}")
    assert result.exit_code == 2
    assert said in result.stderr
