"""The last checkpoint, the `fair` recipe, further test sets and shares of the training data."""

import json
import shutil
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from absa_bench import api
from absa_bench.data.splits import take_share
from absa_bench.folders import shipped_runs
from absa_bench.runner.job import jobs
from absa_bench.runner.plan import make_plan
from absa_bench.spec import CLASSES
from absa_bench.suites import SUITES
from tests.helpers import cli, demo_examples, small_request, table_cells, train_here
from tests.made_up_runs import save_run, save_seeds
from tests.toy_data import use_toy_suites


def accuracy(options=""):
    return [(cell["selection"], cell["mean"]) for cell in table_cells(options) if cell["metric"] == "accuracy"]


def test_tables_use_each_runs_own_rule_unless_another_is_named():
    save_run(80, model="vanilla")
    save_run(70, recipe="fair", checkpoint="last")
    assert accuracy() == [("last", 72), ("dev", 80)]
    assert accuracy("--select last") == [("last", 72), ("last", 82)]
    assert accuracy("--select dev") == [("dev", 70), ("dev", 80)]
    assert "!" not in cli("table --select last").stdout


def test_fair_is_quick_on_the_whole_split_scored_at_its_last_checkpoint(tiny_bert):
    (quick,) = make_plan(small_request(tiny_bert, recipe="quick")).experiments
    (run,) = train_here(small_request(tiny_bert, "epochs=3", recipe="fair"))
    assert run.record.settings == quick.settings | {"epochs": 3, "dev_fraction": 0, "checkpoint": "last"}
    assert (run.record.n_train, run.record.n_dev, run.record.changes.keys()) == (40, 0, {"epochs", "precision"})
    assert accuracy() == [("last", pytest.approx(run.record.training.curve[-1].test_accuracy))]
    assert run.record.items_per_second > 0

    spelled_out = small_request(tiny_bert, "epochs=3", "dev_fraction=0", "checkpoint=last", recipe="quick")
    assert (
        make_plan(spelled_out).experiments == make_plan(small_request(tiny_bert, "epochs=3", recipe="fair")).experiments
    )


def test_fair_takes_the_last_checkpoint_even_where_the_data_has_its_own_dev(tiny_bert, monkeypatch):
    (demo,) = SUITES["demo"].datasets
    with_dev = replace(demo, dev=demo.test_set().source)
    monkeypatch.setitem(SUITES, "demo", replace(SUITES["demo"], datasets=(with_dev,)))
    (run,) = train_here(small_request(tiny_bert, "epochs=4", "lr=5e-3", recipe="fair", keep_weights=True))
    assert (run.record.n_dev, run.record.training.selected_steps["dev"] < 12) == (40, True)
    assert accuracy()[0][0] == "last"

    stored = run.rows("test", "last")
    items = api.show("demo").set_index("id").loc[stored["id"]].reset_index()
    items.to_json("items.jsonl", orient="records", lines=True)
    kept = api.predict("vanilla", input="items.jsonl")[[f"p_{name}" for name in CLASSES]]
    logits = np.stack(stored["logits"])
    np.testing.assert_allclose(kept, np.exp(logits) / np.exp(logits).sum(1, keepdims=True), atol=1e-5)


def test_old_runs_have_no_last_checkpoint_and_are_never_shown_as_if_they_had():
    refused = cli("table --results reference --select last")
    assert (refused.exit_code, "--set checkpoint=last" in refused.stderr) == (2, True)
    save_run(80)
    mixed = cli("table --results results --results reference --select last --format json")
    assert "Left out of main: 45 stored runs" in mixed.stderr
    assert {cell["mean"] for cell in json.loads(mixed.stdout) if cell["metric"] == "accuracy"} == {82}


def test_transfer_scores_one_domains_runs_on_the_other_domains_test_items(stand_ins):
    train_here(api.training.as_request({"suite": "complete", "models": "majority", "seeds": 1}))
    assert {cell["suite"] for cell in table_cells()} == {"main", "full", "ise", "arts"}
    assert len({cell["dataset"] for cell in table_cells("--suite complete")}) == 6
    assert "nothing: 2 runs stored" in cli("run --suite transfer --models majority --seeds 1").stderr

    for source, target in (("rest14", "laptop14"), ("laptop14", "rest14")):
        counts = Counter(api.load(f"full/{source}")["train"]["label"])
        answer = max(CLASSES, key=counts.__getitem__)
        tested = api.load(f"full/{target}")["test"].to_list()
        assert api.load(f"transfer/{source}-to-{target}")["test"].to_list() == tested
        expected = 100 * np.mean([item["label"] == answer for item in tested])
        assert accuracy(f"--suite transfer --datasets {source}-to-{target}") == [("dev", pytest.approx(expected))]


def test_a_test_set_that_is_added_orphans_no_run_and_is_trained_for_only_on_request(tiny_bert, mirror, monkeypatch):
    use_toy_suites(mirror, monkeypatch)
    request = small_request(tiny_bert, suite="full", datasets=("rest14",))
    with monkeypatch.context() as earlier:
        fewer = tuple(dataset.with_test_sets(["test"]) for dataset in SUITES["full"].datasets)
        earlier.setitem(SUITES, "full", replace(SUITES["full"], datasets=fewer))
        (first,) = train_here(replace(request, keep_weights=True))
    assert train_here(request) == []
    assert "no predictions for `transfer`" in cli("table --suite transfer").stderr

    wanted = replace(request, suite="transfer")
    assert "1 stored run without predictions for `transfer`" in cli(f"{wanted.command_line[11:]} --dry-run").stderr
    (second,) = train_here(wanted)
    assert (second.record.fingerprint, bool(second.weights)) == (first.record.fingerprint, True)
    assert len(accuracy("--suite transfer")) == 1


def test_a_machine_that_cannot_fetch_a_further_test_set_trains_without_it_and_says_so(stand_ins, mirror):
    (mirror / "laptop14/test.xml").unlink()
    command = "run --datasets rest14 --models majority --seeds 1"
    assert cli(f"{command} --suite transfer").exit_code == 2
    assert cli("data show arts/rest14").exit_code == cli("data show full/rest14").exit_code == 0
    result = cli(f"{command} --suite arts")
    assert (result.exit_code, "will not predict `transfer`" in result.stderr) == (0, True), result.stderr


@pytest.mark.slow
def test_a_shipped_run_that_is_trained_again_for_transfer_keeps_its_old_scores():
    shutil.copytree(shipped_runs() / "vanilla/laptop14", "results/vanilla/laptop14")
    before = table_cells()
    result = cli("run --suite transfer --datasets laptop14-to-rest14 --models vanilla --recipe quick --seeds 1")
    assert result.stderr.index("without predictions for `transfer`") < result.stderr.index("[1/1]")
    assert table_cells() == before
    assert [(cell["n_items"], cell["seeds"]) for cell in table_cells("--suite transfer")] == [(1120, [1])] * 2


def test_shares_of_the_training_data_are_nested_stratified_and_of_whole_sentences():
    items = demo_examples()
    shares = {fraction: take_share(items, fraction) for fraction in (0.05, 0.1, 0.2, 0.5, 1)}
    ids = [{item.id for item in share} for share in shares.values()]
    assert all(smaller < larger for smaller, larger in pairwise(ids))

    def kinds(chosen):
        labels = {item.cluster: frozenset(o.label for o in chosen if o.cluster == item.cluster) for item in chosen}
        return Counter(labels.values())

    whole = kinds(items)
    for fraction, share in shares.items():
        sentences = {item.cluster for item in share}
        assert share == [item for item in items if item.cluster in sentences]
        assert len(sentences) == round(fraction * whole.total())
        assert all(abs(kinds(share)[kind] - fraction * count) <= 1 for kind, count in whole.items())


def test_a_share_leaves_dev_and_test_whole_and_knows_only_its_own_labels(tiny_bert):
    half, whole = (job.task for job in jobs(make_plan(small_request(tiny_bert, "train_fraction=0.5,1", limit=None))))
    assert (half.splits["dev"], half.splits["test"]) == (whole.splits["dev"], whole.splits["test"])
    assert len(half.splits["train"]) / len(whole.splits["train"]) == pytest.approx(0.5, abs=0.03)
    assert (sum(half.class_counts), sum(whole.class_counts)) == (len(half.splits["train"]), 523)


def test_a_sweep_of_shares_is_drawn_to_scale():
    for fraction, right in {0.1: 50, 0.25: 60, 1: 75}.items():
        changes = {} if fraction == 1 else {"train_fraction": fraction}
        save_seeds(right, right + 2, recipe="fair", checkpoint="last", n_dev=0, changes=changes)
    (axes,) = api.plot("sweep").axes
    line = axes.containers[0][0]
    assert (list(line.get_xdata()), list(line.get_ydata())) == ([0.1, 0.25, 1], [53, 63, 78])


def test_a_users_config_keeps_a_field_that_it_had_before_the_harness_did(tiny_bert):
    source = Path(__file__).parent.parent.joinpath("examples/near_aspect.py").read_text()
    fields = "    train_fraction: float = 0.2\n    checkpoint: bool = True\n    decay: float"
    Path("older.py").write_text(source.replace("    decay: float", fields))
    request = small_request(tiny_bert, "dev_fraction=0", models=("older:NearAspect",))
    (job,) = jobs(make_plan(request))
    assert (len(job.task.splits["train"]), job.experiment.checkpoint) == (40, "dev")
    with pytest.raises(api.BenchError, match="has a field of that name"):
        make_plan(replace(request, recipe="fair"))
