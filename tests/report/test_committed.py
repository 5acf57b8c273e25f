"""`table --check`, and marked blocks."""

from pathlib import Path

import pytest

from tests.helpers import cli
from tests.made_up_runs import save_run, save_seeds
from tests.report.test_table import AWKWARD

PAGES = {
    "README.md": "<!-- absa-bench table {} -->\n<!-- end absa-bench -->\n",
    "paper.tex": "% absa-bench table {}\n% end absa-bench\n",
}


@pytest.fixture(autouse=True)
def runs(isolated):
    save_seeds(80, 82, 81)
    save_seeds(70, 72, 71, model=AWKWARD)
    save_seeds(60, 62, 61, model="vanilla")


@pytest.mark.parametrize("name", ["table.md", "table.tex"])
def test_a_file_is_checked_cell_by_cell(name):
    file, options = Path(name), "table --baseline vanilla --intervals"
    assert cli(f"{options} --output {name}").exit_code == 0
    written = file.read_text()
    edited = written.replace("in percent", "in %").replace("  ", " ").replace("\n", " \r\n")
    for content in (written.encode(), edited.encode("utf-8-sig"), written.encode("utf-16")):
        file.write_bytes(content)
        assert cli(f"{options} --check {name}").exit_code == 0

    file.write_text(written.replace("81.00", "81.10", 1))
    result = cli(f"{options} --check {name}")
    (line,) = result.stdout.splitlines()
    assert result.exit_code == 1
    assert all(part in line for part in ("GHI", "Rest14 Acc", "81.10", "81.00"))

    file.write_text(written)
    assert "it has 2 tables, and these options give 1" in cli(f"table --check {name}").stdout
    assert "no stored run gives this row" in cli(f"{options} --models ghi --check {name}").stdout
    save_seeds(50, 52, 51, model="mlfm")
    assert "MLFM MiniLM: this row is missing" in cli(f"{options} --check {name}").stdout


@pytest.mark.parametrize("name", PAGES)
def test_marked_blocks_carry_their_options_and_are_refreshed_in_place(name):
    file, block = Path(name), PAGES[name]
    around = ["Café\n", "\n| Not | ours |\n|---|---|\n| 1 | 2 |\n\n", "```\n" + block.format("--wrong") + "```\nEnd"]
    page = (
        around[0]
        + block.format("--models ghi")
        + around[1]
        + block.format("--models 'vanilla' --select test")
        + around[2]
    )
    file.write_bytes(page.replace("\n", "\r\n").encode())
    assert cli(f"table --check {name}").exit_code == 1
    assert cli(f"table --output {name}").exit_code == cli(f"table --check {name}").exit_code == 0
    filled = file.read_bytes()
    assert all(part.replace("\n", "\r\n").encode() in filled for part in [*around, "81.00", "66.00"])
    assert b"71.00" not in filled
    cli(f"table --output {name}")
    assert file.read_bytes() == filled

    save_run(90, seed=4)
    result = cli(f"table --check {name}")
    assert result.exit_code == 1
    assert {line.partition(": ")[0] for line in result.stdout.splitlines()} == {f"{name}:2"}


@pytest.mark.parametrize(
    ("name", "content", "status", "message"),
    [
        ("a.md", "No table here.", 1, "it has 0 tables"),
        ("a.md", "<!-- absa-bench table -->\n", 2, "line 1: this block has no end"),
        ("a.md", PAGES["README.md"].format("--modles ghi"), 2, "--modles"),
        ("a.md", PAGES["README.md"].format("--models\nghi"), 2, "line 1: put this marker on one line of its own"),
        ("a.md", "Text\n\n<!-- end absa-bench -->", 2, "line 3: this ends no block"),
        ("a.md", "See " + PAGES["README.md"].format(""), 2, "line 1: put this marker on one line of its own"),
        ("a.md", PAGES["README.md"].format("--help"), 2, "--help"),
        ("a.csv", "a,b", 2, "must be a .md or .tex file"),
        ("a.md", None, 2, "Cannot read a.md"),
    ],
)
def test_nothing_to_check_is_no_pass(name, content, status, message):
    if content:
        Path(name).write_text(content)
    result = cli(f"table --check {name}")
    assert (result.exit_code, message in result.output) == (status, True), result.output
