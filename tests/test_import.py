import json
from pathlib import Path

import pytest

from absa_bench import store
from tests.helpers import cli, table_cells

OTHER = {"positive": "neutral", "neutral": "negative", "negative": "positive"}


@pytest.fixture
def items():
    return [json.loads(line) for line in cli("data show demo").stdout.splitlines()]


def rows_of(items, wrong, seed=None):
    return [
        {"id": item["id"], "prediction": OTHER[item["label"]] if index < wrong else item["label"]}
        | ({} if seed is None else {"seed": seed})
        for index, item in enumerate(items)
    ]


def imported(rows, options="--name llm", target="demo/demo"):
    Path("p.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return cli(f"import {target} p.jsonl {options}")


def accuracies(options=""):
    return {cell["model"]: cell for cell in table_cells(options) if cell["metric"] == "accuracy"}


def test_imports_are_scored_tested_and_marked(items):
    assert imported([row for seed in (3, 1, 2) for row in rows_of(items, 10 + seed, seed)[::-1]]).exit_code == 0
    spelled = [(row["prediction"][:3].upper(), row["id"]) for row in rows_of(items, 60)]
    Path("one.csv").write_text("\r\n".join(f"{a}; {b}" for a, b in [("Prediction", "ID"), *spelled]), "utf-16")
    assert cli("import demo one.csv --name '=a/b c'").exit_code == 0
    assert cli("import demo one.csv --name fixed --deterministic").exit_code == 0

    cells = accuracies("--baseline llm")
    assert cells["llm"]["scores"] == pytest.approx([100 * (167 - wrong) / 167 for wrong in (11, 12, 13)])
    assert (cells["llm"]["flags"], cells["llm"]["selection"]) == (["imported"], "imported")
    assert cells["=a/b c"]["ci_low"] < cells["=a/b c"]["mean"] == cells["fixed"]["mean"]
    assert (cells["=a/b c"]["p"], cells["fixed"]["p"] < 0.001) == (None, True)
    assert accuracies("--select test --recipe quick")["llm"]["mean"] == cells["llm"]["mean"]
    assert "(imported)" in cli("table").stdout
    assert f"[{items[13]['aspect']}]" in " ".join(cli("compare llm fixed --items 200").stdout.split())


def test_every_fault_is_counted_and_nothing_is_stored(items):
    rows = [*rows_of(items, 0, 1), *rows_of(items, 0, 2)[5:]]
    rows += [rows[0], {"id": "test-999-0", "prediction": "positive", "seed": 1}, rows[1] | {"seed": "first"}]
    rows[2] = rows[2] | {"prediction": "great"}
    result = imported(rows)
    assert result.exit_code == 2
    for expected in (
        f"missing ids: 5, such as '{items[0]['id']}' (seed 2)",
        f"repeated ids: 1, such as '{items[0]['id']}' (line 330)",
        "unknown ids: 1, such as 'test-999-0'",
        "none of positive, neutral, negative: 1, such as 'great' (line 3)",
        "not whole numbers: 1, such as 'first'",
    ):
        assert expected in result.stderr
    assert not Path("results").exists()


@pytest.mark.parametrize(("written", "seed"), [("1E+00", 1), ("4,20E+01", 42), ("+7", 7), (str(2**64 + 1), 2**64 + 1)])
def test_a_seed_is_read_as_a_spreadsheet_saves_it(written, seed, items):
    assert imported(rows_of(items, 0, written)).exit_code == 0
    assert accuracies()["llm"]["seeds"] == [seed]


@pytest.mark.parametrize("written", ["1,000", "1.5", "1E-01", "-1", "1E+999"])
def test_an_unclear_seed_is_refused(written, items):
    assert "seeds that are not whole numbers" in imported(rows_of(items, 0, written)).stderr


def test_numbers_need_their_meaning(items):
    rows = [{"id": item["id"], "prediction": list(OTHER).index(item["label"])} for item in items]
    assert "--labels" in imported(rows).stderr
    assert imported(rows, "--name llm --labels 0=positive,1=neutral,2=negative").exit_code == 0
    assert accuracies()["llm"]["mean"] == 100


def test_a_second_import_adds_seeds_and_overwrites_only_on_request(items):
    assert [imported(rows_of(items, wrong, seed)).exit_code for wrong, seed in ((0, 1), (0, 1), (9, 2))] == [0, 0, 0]
    assert "--replace" in imported(rows_of(items, 5, 2)).stderr
    assert "--replace" in imported(rows_of(items, 0, 3), "--name llm --deterministic").stderr
    assert accuracies()["llm"]["seeds"] == [1, 2]
    assert imported(rows_of(items, 167, 7), "--name llm --replace").exit_code == 0
    assert (accuracies()["llm"]["seeds"], accuracies()["llm"]["mean"]) == ([7], 0)


def test_a_full_disk_leaves_no_seed_behind(items, monkeypatch):
    write, calls = store.disk._write, iter(range(9))

    def fail_on_the_second_seed(path, content):
        if next(calls) == 2:
            raise OSError(28, "No space left on device")
        write(path, content)

    monkeypatch.setattr(store.disk, "_write", fail_on_the_second_seed)
    result = imported(rows_of(items, 0, 1) + rows_of(items, 1, 2))
    assert (result.exit_code, "Nothing was imported" in result.stderr) == (1, True)
    assert list(Path("results").rglob("run.json")) == []


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("demo", "--name ghi", "no built-in model's"),
        ("main", "--name llm", "Name one data set: main/rest14"),
        ("reviews", "--name llm", "--name reviews --models majority"),
        ("demo", "--name llm --deterministic", "seeds of llm differ"),
    ],
)
def test_wrong_requests(target, options, message, items):
    result = imported(rows_of(items, 0, 1) + rows_of(items, 1, 2), options, target)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_an_import_appears_only_in_the_suites_of_its_items(stand_ins):
    for target, name in {"arts/rest14": "robust", "full/rest14": "plain"}.items():
        items = [json.loads(line) for line in cli(f"data show {target}").stdout.splitlines()]
        assert imported(rows_of(items, 1), f"--name {name}", target).exit_code == 0
    assert {(cell["suite"], cell["model"]) for cell in table_cells()} == {
        ("full", "plain"),
        ("ise", "plain"),
        ("arts", "robust"),
    }
