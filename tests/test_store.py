import getpass
import json
import socket
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

from absa_bench import store
from absa_bench.errors import BenchError
from absa_bench.store import Store
from tests.helpers import cli, small_request, train_here
from tests.made_up_runs import save_run

RESULTS = Store(Path("results"))


@pytest.fixture
def run(tiny_bert):
    return train_here(small_request(tiny_bert, models=("ghi",)))[0]


def test_a_run_comes_back_as_it_was_saved(run):
    (folder,) = RESULTS.paths()
    assert folder == Path("results/ghi/demo", run.record.fingerprint, "seed-1")
    (loaded,), failures = store.load([folder, folder], whole=True)
    assert (loaded.record, failures) == (run.record, [])
    assert loaded.predictions.to_json() == run.predictions[store.COLUMNS].to_json()


def test_run_json_can_be_published(run, tiny_bert):
    text = (RESULTS.paths()[0] / "run.json").read_text()
    assert not any(
        private in text
        for private in ('"/', str(tiny_bert.folder.parent), f'"{getpass.getuser()}"', f'"{socket.gethostname()}"')
    )
    record = json.loads(text)
    assert (record["format"], record["parser"], record["arcs"], record["settings"]["top_k"]) == (2, "file", "tree", 4)
    assert set(record["data_hashes"]) == {"train", "dev", "test"}
    assert 0 < record["train_seconds"] < record["total_seconds"]


def test_a_save_that_fails_leaves_nothing_to_read(run, monkeypatch):
    def write_until_full(path, content):
        path.write_bytes(content[: 9 if path.name == "run.json" else None])
        if path.name == "run.json":
            assert other.paths() == []  # what a kill at this moment would leave
            raise OSError("No space left on device")

    other = Store(Path("other"))
    monkeypatch.setattr(store.disk, "_write", write_until_full)
    with pytest.raises(OSError, match="No space"):
        other.save(run)
    assert [path for path in other.root.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("name", ["run.json", "predictions.parquet"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:200], lambda data: b"", lambda data: data[:40] + b"\xff" * 9 + data[49:]]
)
def test_a_damaged_run_is_named_and_trained_again(name, damage, tiny_bert):
    request = small_request(tiny_bert, seeds=2)
    train_here(request)
    file = RESULTS.paths()[0] / name
    file.write_bytes(damage(file.read_bytes()))
    result = cli("table --format json")
    assert str(file.parent) in result.stderr
    assert json.loads(result.stdout)[0]["seeds"] == [2]
    assert [run.record.seed for run in train_here(request)] == [1]
    assert cli("table").stderr == ""


@pytest.mark.parametrize("column", store.COLUMNS)
def test_a_run_that_lacks_a_column_is_damaged(column):
    save_run(80)
    (folder,) = RESULTS.paths()
    file = folder / "predictions.parquet"
    pq.write_table(pq.read_table(file).drop_columns(column), file)
    with pytest.raises(BenchError, match=f"damaged.*{column}"):
        store.load([folder], whole=True, strict=True)


def test_labels_do_not_depend_on_how_the_file_is_divided():
    """Each row group of a Parquet file numbers its texts anew."""
    save_run(81, variant="full")
    (folder,) = RESULTS.paths()
    file = folder / "predictions.parquet"
    pq.write_table(pq.read_table(file), file, row_group_size=7)
    rows = pd.read_parquet(file).query("split == 'arts' and selection == 'test'")
    labels = store.load([folder])[0][0].labels("arts", "test")
    assert (list(labels.row), list(labels.predicted)) == (list(rows.index), list(rows["prediction"]))
    assert list(pd.factorize(labels.unit)[0]) == list(pd.factorize(rows["unit"])[0])
    assert list(labels.slices["source"]) == list(rows["slice"] == "source")


def test_a_newer_format_is_never_taken_for_damage(run):
    file = RESULTS.paths()[0] / "run.json"
    file.write_text(file.read_text().replace('"format": 2', '"format": 3'))
    with pytest.raises(BenchError, match="Upgrade"):
        RESULTS.runs_of(run.record, 1)
