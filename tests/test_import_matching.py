"""Predictions as other systems write them: without ids, in sentences, and with gold labels of their own."""

import json
import shutil
from pathlib import Path

import pytest

from absa_bench import api
from absa_bench.data.answers import read_answer
from absa_bench.runner.request import Request
from absa_bench.spec import CLASSES
from tests.data.own_files import FILES
from tests.helpers import cli, table_cells, train_here

OWN_FILES = "--train train.csv --test test.csv"


@pytest.fixture(autouse=True)
def files(isolated):
    shutil.copytree(FILES, ".", dirs_exist_ok=True)


def run_majority(test="test.csv", **options):
    train_here(Request(models=("majority",), train=Path("train.csv"), test=Path(test), seeds=1, **options))


def imported(options, metric="accuracy"):
    result = cli(f"import own {options} --name llm --replace")
    assert result.exit_code == 0, result.stderr
    (cell,) = [cell for cell in table_cells("--models llm") if cell["metric"] == metric]
    return cell, " ".join(result.output.split())


def refusal(options):
    result = cli(f"import own {options} --name llm")
    assert (result.exit_code, Path("results/llm").exists()) == (2, False)
    return result.stderr


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        ("Positive.", "positive"),
        ("The sentiment is **NEGATIVE**, clearly negative", "negative"),
        ("<think>positive? no</think>\n_neutral_", "neutral"),
        ("positive or not?</think> negative", "negative"),
        ("It is not cheap, so: negative", "negative"),
        ("<think>it seems positive", None),
        ("positive or neutral", None),
        ("It isn't very positive", None),
        ("Not **positive**", None),
        ("non-negative", None),
        ("positively so", None),
        ("", None),
    ],
)
def test_an_answer_is_readable_if_it_names_one_class(answer, name):
    assert read_answer(answer, CLASSES) == name


def test_answers_are_read_by_the_data_sets_own_classes():
    assert read_answer("It is very positive.", ("positive", "very positive")) == "very positive"
    assert [read_answer(answer, ("3", "5")) for answer in ("5 stars.", "3.5")] == ["5", None]
    assert read_answer("neutral or positive", ("positive", "negative")) is None


@pytest.mark.parametrize(
    ("options", "score"),
    [
        ("pred-full-stop.csv", 100),
        (f"pred-no-id.csv --match text {OWN_FILES}", 75),
        ("pred-no-id.csv --match text --test test.csv", 75),
        ("pred-no-id.csv --match order", 75),
        ("pred-in-order.json --match order", 75),
    ],
)
def test_rows_are_matched_to_items(options, score):
    run_majority()
    cell, _ = imported(options)
    assert (cell["mean"], cell["n_unreadable"]) == (score, 0)


def test_an_unreadable_answer_is_refused_or_counted_as_wrong():
    run_majority()
    assert "--unreadable wrong" in refusal("pred-no-answer.csv")
    cell, said = imported("pred-no-answer.csv --unreadable wrong")
    assert (cell["mean"], cell["n_unreadable"]) == (50, 2)
    assert "Unreadable answers count as wrong: 2 of 4 by llm on own." in said
    # F1 is 2/3 for positive, 1 for negative and 0 for neutral: no class is blamed for the two.
    frame = api.import_predictions("own", "pred-no-answer.csv", "api", unreadable="wrong")
    assert list(frame["mean"]) == pytest.approx([50, 100 * 5 / 9])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("pred-no-id.csv", "--match text or --match order"),
        ("pred-in-order.json", "--match text or --match order"),
        ("pred-no-id.csv --match text", "needs the --train and --test"),
        ("pred-no-id.csv --match text --test absent-class.csv", "No run of own was made with these files"),
        ("absent-class.pred.csv --match order", "has 3 rows, and --match order needs one for each of 4"),
        ("absent-class.pred.csv --skip-bad-rows --unreadable wrong", "missing ids: 1"),
    ],
)
def test_rows_that_cannot_be_matched_are_refused(options, message):
    run_majority()
    assert message in refusal(options)


def test_an_item_with_no_row_can_count_as_wrong():
    run_majority()
    first = api.predictions().iloc[0]
    Path("gaps.csv").write_text(f"id,prediction\n{first['id']},{first['gold']}\n")
    Path("others.csv").write_text("id,prediction\nelsewhere,positive\n")
    assert "--missing wrong" in refusal("gaps.csv")
    assert "no row for any item" in refusal("others.csv --missing wrong --skip-bad-rows")
    cell, said = imported("gaps.csv --missing wrong")
    assert (cell["mean"], cell["n_unreadable"]) == (25, 3)
    assert "missing ids: 3" in said


def test_repeats_are_told_apart_by_offsets_or_by_order():
    run_majority("setfit-ordinal.csv")
    text = "the old PUMP was noisy , but the new pump is silent ."
    first, second = ({"text": text, "aspect": "Pump", "pred": label} for label in ("negative", "positive"))
    other = {"text": "Another pump", "aspect": "pump", "pred": "neutral"}
    options = "p.json --match text --test setfit-ordinal.csv"
    Path("p.json").write_text(json.dumps([first, other, second]))
    assert "unknown items: 1" in refusal(options)
    assert imported(f"{options} --skip-bad-rows")[0]["mean"] == 100
    for rows in ([second | {"start": 37}, first | {"start": 8}], [second | {"ordinal": 1}, first | {"ordinal": 0}]):
        Path("p.json").write_text(json.dumps(rows))
        assert imported(options)[0]["mean"] == 100


def test_other_gold_labels_spellings_and_seeds_are_said_or_understood():
    run_majority()
    rows = ["test-0-0;+;pos;1,0", "test-1-0;-;neg;1.00", "test-2-0;+;pos;1", "test-3-0;-;neg;1"]
    Path("p.csv").write_text("\n".join(["id;模型;gold;seed", *rows]), "gbk")
    cell, said = imported("p.csv --columns prediction=模型 --encoding gbk")
    assert (cell["mean"], cell["seeds"]) == (50, [1])
    assert "the label '-' is read as negative" in said
    assert "used: 2. test-2-0: 'pos' there, and neutral here test-3-0: 'neg' there, and positive here" in said


def test_predictions_are_never_scored_against_another_version_of_the_test_file():
    header, *rows = Path("test.csv").read_text().splitlines()
    Path("reordered.csv").write_text("\n".join([header, *rows[::-1]]))
    for test in ("test.csv", "reordered.csv", "test.csv"):
        run_majority(test)
    assert refusal("pred-full-stop.csv").count("4 test items") == 2
    assert imported(f"pred-full-stop.csv {OWN_FILES}")[0]["mean"] == 100


def test_a_class_that_the_test_set_lacks_is_named():
    run_majority("absent-class.csv")
    cell, said = imported("absent-class.pred.csv", "macro_f1")
    assert (round(cell["mean"], 2), cell["flags"]) == (66.67, ["imported", "absent-class"])
    assert "neutral is not in the test set of own. Macro-F1 counts such a class as 0, so it cannot exceed 66.67" in said
