"""--columns, --skip-bad-rows, --encoding and a user's own classes, in every command that reads their files."""

import json
from pathlib import Path

import pytest

from absa_bench import api
from tests.helpers import cli, table_cells

OPTIONS = "--columns 'text=正文, 全,label=星' --skip-bad-rows --encoding gbk --labels 1=1,2=2,3=3,4=4,5=5"


@pytest.fixture(autouse=True)
def files(isolated):
    for name in ("train", "test"):
        rows = [f"{name} 的茶 {number};茶;{number % 5 + 1}" for number in range(20)]
        Path(f"{name}.csv").write_text("\n".join(["正文, 全;aspect;星", *rows, "#NAME?;茶;1"]), "gbk")


def test_a_run_keeps_its_options_for_a_study_an_import_and_a_prediction():
    result = cli(f"run --train train.csv --test test.csv --models majority --seeds 1 --keep-weights {OPTIONS}")
    assert "20 train, 20 test items; classes: 1, 2, 3, 4, 5" in result.stderr
    assert table_cells()[0]["mean"] == 20
    assert cli("study --from results --output study.toml").exit_code == 0
    assert "Train     nothing" in cli("study study.toml --dry-run").stderr

    shown = [json.loads(line) for line in cli(f"data show test.csv {OPTIONS}").stdout.splitlines()]
    Path("p.json").write_text(json.dumps([item | {"prediction": item["label"]} for item in shown[::-1]]))
    assert list(api.import_predictions("own", "p.json", "llm", match="text", test="test.csv")["mean"]) == [100, 100]
    assert cli(f"predict majority --input test.csv {OPTIONS}").stdout.count("(wrong)") == 16


def test_the_audit_counts_a_users_own_classes():
    result = cli(f"data audit test.csv --statistics --format csv {OPTIONS}")
    assert result.stdout.splitlines()[1] == "test.csv,file,0,0,0,4,4,4,4,4,20"
    options = {"columns": {"text": "正文, 全", "label": "星"}, "skip_bad_rows": True, "encoding": "gbk"}
    assert len(api.show("test.csv", labels={star: str(star) for star in range(1, 6)}, **options)) == 20


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("data show demo --encoding gbk", "are for your own files"),
        ("run --suite demo --skip-bad-rows", "Give either --suite"),
        ("data show test.csv --columns text", "Cannot read --columns"),
        ("data show test.csv --columns text=a,text=b", "Cannot read --columns"),
    ],
)
def test_an_option_is_never_passed_over(command, message):
    result = cli(command)
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
