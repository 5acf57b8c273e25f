"""`data audit`, and `data show` on files."""

import json
import subprocess
from pathlib import Path

import pytest

from absa_bench.data.audit import overlap_warnings
from absa_bench.data.own import read_own
from tests.data.own_files import as_table, save
from tests.helpers import cli

SPLITS = {
    "train": [
        ("Good tea (green), bad cake.", "tea", "positive"),
        ("Good tea (green), bad cake.", "tea", "positive"),
        ("Good tea (green), bad cake.", "cake", "negative"),
        ("Good tea (green), bad cake.", "cake", "positive"),
        ("服务很好", "服务", "positive"),
        ("👍", "👍", "positive"),
    ],
    "dev": [("Slow staff", "staff", "negative")],
    "test": [
        ("good TEA -LRB- green -RRB- , bad cake", "tea", "negative"),
        ("Good tea (green), bad cake.", "green", "positive"),
        ("Slow staff", "staff", "negative"),
        ("服务很差", "服务", "negative"),
        ("👎", "👎", "negative"),
    ],
}
OWN = "--train train.csv --dev dev.csv --test test.csv"
AWKWARD = "[1e5]_a&b|c%*$#~^{}.csv"


@pytest.fixture(autouse=True)
def paths(isolated):
    return {split: save(as_table(rows), f"{split}.csv") for split, rows in SPLITS.items()}


def audit(options):
    result = cli(f"data audit {options}")
    assert result.exit_code == 0, result.stderr
    return result.stdout


def figures(options):
    return json.loads(audit(f"{options} --format json"))


def test_rows_copied_across_splits_are_reported_by_id(paths):
    assert overlap_warnings(read_own(paths, None).splits) == [
        "The sentence of 2 of the 5 test items is also in train, 1 with the same aspect: test-0-0, test-1-0.",
        "The sentence of 1 of the 5 test items is also in dev, 1 with the same aspect: test-2-0.",
    ]
    assert overlap_warnings(read_own({"train": paths["train"], "dev": paths["dev"]}, None).splits) == []
    (warning,) = overlap_warnings(read_own({"train": paths["train"], "dev": paths["train"]}, None).splits)
    assert "6 of the 6 dev items is also in train" in warning


def test_the_figures_of_own_files():
    found = figures(f"{OWN} --max-length 8")
    assert found["splits"][0] == {
        "dataset": "own",
        "split": "train",
        "items": 6,
        "classes": {"positive": 5, "neutral": 0, "negative": 1},
        "sentences": 3,
        "median_words": 9,
        "most_words": 9,
        "cut": {"words": 4},
        "duplicates": [["train-1-0", "train-0-0"]],
        "clashes": [["train-2-0", "train-3-0"]],
    }
    assert [(o["split"], o["other_split"], o["same_aspect"], o["other_label"]) for o in found["within"]] == [
        ("dev", "train", [], []),
        ("test", "train", ["test-0-0"], ["test-0-0"]),
        ("test", "dev", ["test-2-0"], []),
    ]


def test_overlap_between_targets_is_given_both_ways():
    found = figures("demo dev.csv test.csv")["between"]
    assert [(o["dataset"], o["other_dataset"], o["same_sentence"]) for o in found] == [
        ("dev.csv", "test.csv", ["file-0-0"]),
        ("test.csv", "dev.csv", ["file-2-0"]),
    ]
    assert "No sentence is shared" in " ".join(audit("demo dev.csv").split())


def test_an_encoder_cuts_what_a_count_of_words_lets_pass(tiny_bert):
    save(as_table([("the food is very very very good", "food", "pos"), ("food", "food", "neg")]), "long.csv")
    assert figures("long.csv --max-length 8")["splits"][0]["cut"] == {"words": 0}
    found = figures(f"long.csv --max-length 8 --encoders {tiny_bert.folder}")
    assert found["splits"][0]["cut"] == {tiny_bert.name: 1}
    assert "of more than 8 words" in " ".join(audit("long.csv --max-length 8").split())


def test_the_terminal_tables_fit_whatever_the_names():
    long = save(as_table(SPLITS["test"]), "reviews_" * 12 + ".csv")
    shown = audit(f"demo {long} {OWN}")
    assert max(map(len, shown.splitlines())) <= 80
    assert ["own", "test", "1", "0", "4", "5"] in [line.split() for line in audit(OWN).splitlines()]


def test_names_stay_text_in_each_format():
    Path("test.csv").rename(AWKWARD)
    assert r"\[1e5\]\_a\&b\|c%\*\$#\~^{}.csv" in audit(f"'{AWKWARD}' --format markdown")
    audit(f"'{AWKWARD}' --statistics --output table.tex")
    latex = Path("table.tex").read_text()
    assert r"{[}1e5{]}\_a\&b\textbar{}c\%{*}\$\#\textasciitilde{}\textasciicircum{}\{\}.csv" in latex
    assert latex.count(r"\begin{tabular}") == 1
    assert audit(f"'{AWKWARD}' --statistics --format csv").splitlines()[1] == f"{AWKWARD},file,1,0,4,5"


@pytest.mark.slow
def test_the_latex_compiles():
    audit(f"{OWN} '{save(as_table(SPLITS['test']), AWKWARD)}' --output audit.tex")
    save(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\input{audit}\end{document}", "paper.tex"
    )
    result = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], capture_output=True, check=False)
    assert result.returncode == 0, result.stdout


def test_showing_a_file_prints_items_that_can_be_read_again():
    save("Text;Term;Label\nGood tea;tea;1\nOdd cake;cake;2\nBad wine;wine;0", "mine.txt")
    result = cli("data show mine.txt --split train --labels 0=negative,1=positive,2=conflict")
    last = {"id": "train-2-0", "text": "Bad wine", "aspect": "wine", "start": 4, "end": 8, "label": "negative"}
    assert json.loads(result.stdout.splitlines()[1]) == last
    assert "mine.txt, line 3: dropped" in result.stderr
    again = cli(f"data show {save(result.stdout)}")
    assert (json.loads(again.stdout.splitlines()[1]), again.stderr) == (last | {"id": "test-1-0"}, "")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audit", "Name a suite"),
        ("audit mian", "Did you mean 'main'"),
        ("audit data/gone.csv", "Cannot read data/gone.csv"),
        ("show .", "Cannot read .: Is a directory"),
        ("show demo --labels 0=negative", "for your own files"),
    ],
)
def test_wrong_requests(line, message):
    result = cli(f"data {line}")
    assert (result.exit_code, message in result.stderr) == (2, True)
