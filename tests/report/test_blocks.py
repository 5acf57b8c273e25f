"""A user's page loses nothing, and no wrong number in it passes."""

import os
import random
import re
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_bench.api import tables
from absa_bench.render.blocks import read_page
from absa_bench.render.checking import faults_in
from absa_bench.render.formats import as_text
from tests.helpers import cli
from tests.made_up_runs import save_seeds

MARKERS = {
    "markdown": ("<!-- absa-bench table -->", "<!-- end absa-bench -->"),
    "latex": ("% absa-bench table", "% end absa-bench"),
}
BLOCK = "\n".join(MARKERS["markdown"]) + "\n"
PROSE = {
    "markdown": [
        *["# Café ± 5", "```pip install x```", "Text with `<!-- absa-bench table -->`.", "| a |\n|---|\n| 1 |"],
        *[f"```\n{BLOCK}```", f"~~~\n```\n{BLOCK}~~~", f"````md\n```\n{BLOCK}```\n````", "<details>", "a\x0cb  "],
        *["Code:\n\n    <!-- absa-bench table -->", "> quoted", "<!-- a comment -->"],
    ],
    "latex": [
        *["Café 5\\% ``so''", "% a comment", "```Nested' quotes''", "a\x0cb  "],
        "\\begin{verbatim}\n% absa-bench table\n\\end{verbatim}",
    ],
}
SAVINGS = [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "latin-1")]


@pytest.fixture(autouse=True)
def runs(isolated):
    save_seeds(80, 82, 81)
    save_seeds(60, 62, 61, model="vanilla")


@cache
def due():
    return tables.table_document(tables.TableRequest(baseline="vanilla", intervals=True)).printed_tables()


@pytest.mark.parametrize("form", MARKERS)
@given(data=st.data(), saving=st.sampled_from(SAVINGS), count=st.integers(1, 3))
def test_no_byte_outside_a_block_ever_changes(form, data, saving, count):
    def lines(text):
        ends = st.sampled_from(["\n", "\r\n"])
        return "".join(line + data.draw(ends) for line in text.split("\n"))

    def prose():
        return "".join(lines(part + "\n") for part in data.draw(st.lists(st.sampled_from(PROSE[form]), max_size=4)))

    (mark, encoding), (opening, closing) = saving, MARKERS[form]
    kept = [mark + prose()]
    for _ in range(count):
        containers = [("", ""), ("> ", "> "), ("- ", "  "), ("1. > ", "   > ")] if form == "markdown" else [("", "")]
        first, rest = data.draw(st.sampled_from(containers))
        kept[-1] += lines(first + opening)
        kept.append(lines(f"{rest}{closing}\n\nAfter.\n") + prose())
    kept = [part.encode(encoding) for part in kept]
    Path("page").write_bytes(b"".join(kept))

    written = read_page(Path("page"), form).filled([as_text(due(), form)] * count)
    assert re.fullmatch(b".+".join(map(re.escape, kept)), written, re.DOTALL)
    Path("page").write_bytes(written)
    page = read_page(Path("page"), form)
    assert [faults_in(page.text_of(block), form, due()) for block in page.blocks] == [[]] * count
    assert page.filled([""] * count).count(b"8") == b"".join(kept).count(b"8")


@pytest.mark.parametrize("form", MARKERS)
def test_any_change_to_a_number_in_a_cell_is_caught(form):
    text, chance = as_text(due(), form), random.Random(1)
    rows = re.finditer(r"(?m)^(\|.*|.*\\\\)$", text)
    places = [row.start() + digit.start() for row in rows for digit in re.finditer(r"\d", row[0])]
    assert len(places) > 80
    for place in places:
        digit = text[place]
        for new in (chance.choice("0123456789".replace(digit, "")), chance.choice(["", f"1{digit}", f"-{digit}"])):
            assert faults_in(text[:place] + new + text[place + 1 :], form, due()), text[place - 20 : place + 9]


@pytest.mark.parametrize(
    ("form", "pattern", "replacement"),
    [
        ("markdown", r"\|\n\n", "|\nours | minilm | 99.00 | 99.00 |\n\n"),
        ("markdown", r"\|\n\n", "|\n\n| ours | minilm | 99.00 | 99.00 |\n\n"),
        ("markdown", r"\|\n\n", "|\n\n> ours | 99.00\n> --- | ---\n\n"),
        ("markdown", r"\|\n\n", "|\n\n<table><tr><td>99.00</td></tr></table>\n\n"),
        ("markdown", r"\|\n\n", "| 99.00 |\n\n"),
        ("markdown", r"(?s)\| Model.*?\n\n", "<!--\n\\g<0>-->\n\n"),
        ("latex", r"\\bottomrule", r"\g<0>\nours & minilm & 99.00 & 99.00 \\\\"),
        ("latex", r"\\toprule", r"ours & minilm & 99.00 & 99.00 \\\\\n\g<0>"),
        ("latex", r"\\caption", r"\\begin{tabular}{l}99.00\\end{tabular}\g<0>"),
        ("latex", r"(?m)^Vanilla", r"%\g<0>"),
    ],
)
def test_an_invented_or_hidden_row_is_caught(form, pattern, replacement):
    text = as_text(due(), form)
    assert not faults_in(text, form, due())
    assert faults_in(re.sub(pattern, replacement, text, count=1), form, due())


@pytest.mark.parametrize("page", [f"```pip install x```\n\n{BLOCK}\n```\ncode\n```\n", re.sub("(?m)^<", "> <", BLOCK)])
def test_a_block_is_found_where_a_reader_of_markdown_finds_it(page):
    file = Path("README.md")
    file.write_text(f"Prose.\n\n{page}")
    assert cli("table --output README.md").exit_code == cli("table --check README.md").exit_code == 0
    assert file.read_text().startswith("Prose.")
    file.write_text(file.read_text().replace("81.00", "91.00"))
    assert cli("table --check README.md").exit_code == 1


@pytest.mark.parametrize(
    ("command", "name", "page"),
    [
        ("table", "README.md", f"```\n{BLOCK}```\n"),
        ("table", "README.rst", BLOCK),
        ("compare ghi vanilla", "README.md", BLOCK.upper()),
        ("compare ghi vanilla", "README.md", BLOCK),
        ("data audit demo", "README.md", BLOCK),
    ],
)
def test_a_file_with_a_marker_is_never_replaced_whole(command, name, page):
    Path(name).write_text(page)
    result = cli(f"{command} --output {name}")
    assert (result.exit_code, "so it is not replaced" in result.stderr, Path(name).read_text()) == (2, True, page)


@pytest.mark.parametrize("page", [f"Prose.\n\n{BLOCK}", "An earlier table."])
def test_a_full_disk_leaves_the_file_as_it_was(page):
    resource = pytest.importorskip("resource")
    Path("paper.md").write_text(page)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        result = cli("table --output paper.md")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.exit_code, "Cannot write paper.md" in result.stderr) == (2, True)
    assert (Path("paper.md").read_text(), sorted(os.listdir())) == (page, ["paper.md", "results"])


@pytest.mark.parametrize(
    ("name", "page", "message"), [("README.md", BLOCK.upper(), "in lower case"), ("paper.docx", "Prose.", "as .docx")]
)
def test_a_file_that_a_table_would_ruin_is_left_alone(name, page, message):
    Path(name).write_text(page)
    result = cli(f"table --output {name}")
    assert (result.exit_code, message in result.stderr, Path(name).read_text()) == (2, True, page)


def test_a_link_and_a_files_mode_outlive_writing():
    Path("real.md").write_text(BLOCK)
    Path("real.md").chmod(0o640)
    Path("link.md").symlink_to("real.md")
    assert cli("table --output link.md").exit_code == 0
    assert "81.00" in Path("real.md").read_text()
    assert (Path("link.md").is_symlink(), Path("real.md").stat().st_mode & 0o777) == (True, 0o640)


def test_an_html_file_gets_an_html_table_in_which_names_stay_text():
    save_seeds(70, 72, 71, model="<b>&")
    assert cli("table --output r.html").exit_code == 0
    page = Path("r.html").read_text("utf-8")
    assert page.startswith("<!DOCTYPE html>")
    assert ("<td><strong>81.00</strong> ± 1.00</td>" in page, "&lt;b&gt;&amp;" in page, "<b>" in page) == (
        True,
        True,
        False,
    )
