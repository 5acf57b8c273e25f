"""Every command is a function that returns what the command prints."""

import json
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

from absa_bench import api
from absa_bench.cli import app
from tests.helpers import cli, small_request, train_here
from tests.made_up_runs import save_seeds


def printed(command):
    return pd.DataFrame(json.loads(cli(f"{command} --format json").stdout))


def test_every_command_has_a_function():
    commands = get_command(app).commands
    names = {*commands, *commands["data"].commands} - {"data", "import"} | {"import_predictions"}
    assert [name for name in names if not callable(getattr(api, name, None))] == []
    assert "list" not in api.__all__


def test_functions_give_the_records_of_their_commands():
    for root in ("results", "accepted"):
        save_seeds(80, 81, 83, root=root, encoder="bert", dataset="laptop14")
    save_seeds(70, 72, 71, model="vanilla", encoder="bert", dataset="laptop14")
    assert api.compare("ghi", "vanilla", items=2).equals(printed("compare ghi vanilla --items 2"))
    assert api.verify(models="ghi").equals(printed("verify --models ghi"))
    assert api.check("accepted", metrics="accuracy").equals(printed("check --against accepted --metrics accuracy"))
    assert api.table(select="last", published=True).equals(printed("table --select last --published"))
    assert api.audit("demo") == json.loads(cli("data audit demo --format json").stdout)
    assert api.show("demo").to_dict("records") == [*map(json.loads, cli("data show demo").stdout.splitlines())]
    assert {"aspect-mean", "transfer", "minilm", "reference"} <= set(api.list()["name"])

    api.table(baseline="vanilla", output="table.tex")
    assert api.check_table("table.tex", baseline="vanilla") == []
    assert api.check_table("table.tex", baseline="vanilla", select="last") != []
    with pytest.raises(api.BenchError, match="Did you mean 'datasets'"):
        api.table(dataset="rest14")


def test_per_item_predictions_add_up_to_the_table():
    save_seeds(80, 83, variant="full")
    items = api.predictions("arts", select="last")
    assert 100 * items.groupby("seed")["correct"].mean().to_numpy() == pytest.approx([82, 85])
    assert items.iloc[99][["id", "unit", "slice", "gold", "prediction"]].tolist() == [
        "99",
        "96",
        "adddiff",
        "positive",
        "neutral",
    ]
    assert set(api.predictions()["suite"]) == {"full", "ise", "arts"}


def test_import_and_predict(tiny_bert):
    api.show("demo").rename(columns={"label": "prediction"}).to_csv("oracle.csv")
    assert api.import_predictions("demo", Path("oracle.csv"), name="oracle")["mean"].tolist() == [100, 100]
    train_here(small_request(tiny_bert, keep_weights=True))
    found = api.predict("vanilla", "Good soup, bad wine.", ["soup", "wine"])
    assert found.equals(printed("predict vanilla --text 'Good soup, bad wine.' --aspect soup --aspect wine"))


@pytest.mark.parametrize(
    ("options", "seeds", "changes"),
    [
        ({"settings": {"head_lr": None}, "seeds": range(3, 5)}, [3, 4], [{"head_lr": None}] * 2),
        ({"settings": {"head_lr": "none"}, "seeds": "7,"}, [7], [{"head_lr": None}]),
        ({"settings": {"batch-size": "4,8"}, "seeds": 1}, [1, 1], [{"batch_size": 4}, {"batch_size": 8}]),
    ],
)
def test_run_takes_values_and_text_alike(options, seeds, changes, tiny_bert):
    planned = api.run("demo", "mlfm", encoders=[tiny_bert.folder], dry_run=True, **options)
    assert (planned["seed"].tolist(), planned["changes"].tolist(), planned["stored"].any()) == (seeds, changes, False)


def test_names_that_became_built_in_stay_free_for_users():
    api.show("demo", "train").to_csv("train.csv")
    api.show("demo").to_csv("test.csv")
    api.show("test.csv").rename(columns={"label": "prediction"}).to_csv("oracle.csv")
    train_here(
        api.training.as_request({"models": "majority", "train": "train.csv", "test": "test.csv", "name": "transfer"})
    )
    api.import_predictions("transfer", "oracle.csv", name="aspect-mean")
    assert set(api.table()["model"]) == {"majority", "aspect-mean"}
