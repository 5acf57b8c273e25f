import json
import re
import shutil
from pathlib import Path

import pytest
from torch import nn

from absa_bench.baselines.vanilla.model import Vanilla
from absa_bench.own_model import read_code
from tests.helpers import ROOT, cli, shell, small_request, train_here
from tests.made_up_runs import save_failure, save_seeds

REFERENCE = (851, 845, 859, 848, 852)


def check(options=""):
    return cli(f"check --against accepted {options}")


@pytest.fixture
def reference():
    save_seeds(*REFERENCE, items=1000, root="accepted", changes={"precision": "float32"})


@pytest.mark.parametrize(
    ("new", "status", "result"),
    [
        ((849, 842, 854, 846, 850), 0, "PASS"),
        ((900, 901, 902), 0, "PASS"),
        ((835,), 0, "WARN"),
        ((834, 839, 828, 836, 831), 1, "FAIL"),
        ((850, 849, 853, 847, 700), 1, "FAIL"),
    ],
)
def test_the_rule_across_model_versions(new, status, result, reference):
    save_seeds(*REFERENCE, items=1000)  # of the old version, and not to be used
    save_seeds(*new, items=1000, model_version=2)
    done = check("--metrics accuracy --format json")
    (cell,) = json.loads(done.stdout)
    assert (done.exit_code, cell["result"], cell["drop"]) == (
        status,
        result,
        pytest.approx(85.1 - sum(new) / len(new) / 10),
    )
    assert re.search(
        rf"(?s){cell['threshold']:.2f} +{result}.*model_version was 1, and is 2", check("--metrics accuracy").stdout
    )


def test_an_identical_rerun_of_some_seeds_passes_whatever_their_mean():
    save_seeds(840, 841, 839, 840, 870, 880, items=1000, root="accepted")
    save_seeds(840, 841, 839, 840, items=1000)
    assert ("2 PASS" in check().stdout, "repeat the reference" in check().stdout) == (True, True)
    save_seeds(840, items=1000, wrong_first=True)
    assert "2 WARN" in check().stdout


def test_a_missing_or_failed_run_never_passes(reference):
    assert (check().exit_code, "2 MISSING" in check().stdout) == (1, True)
    save_seeds(*REFERENCE, items=1000, changes={"top_k": 2})
    assert check().exit_code == 1
    save_seeds(*REFERENCE, items=1000)
    assert check().exit_code == 0
    save_seeds(70, 71, 72, root="accepted", dataset="mams")
    assert [check(options).exit_code for options in ("", "--datasets rest14", "--datasets twitter")] == [1, 0, 2]
    save_failure(6)
    assert (check("--datasets rest14").exit_code, "seed 6 failed" in check("--datasets rest14").stdout) == (1, True)


def test_runs_of_earlier_code_do_not_answer_for_the_present():
    save_seeds(80, 81, 82, root="accepted", model_version=2)
    save_seeds(80, 81, 82)
    assert (check().exit_code, "version 2 is due" in check().stdout) == (1, True)

    Path("mine.py").write_text("")
    mine = {"model": "mine:Mine", "model_source": read_code("mine:Mine").digest}
    for root in ("accepted", "results"):
        save_seeds(80, 81, 82, root=root, **mine)
    assert check("--models mine:Mine").exit_code == 0
    Path("mine.py").write_text("edited = True")
    assert "2 MISSING" in check("--models mine:Mine").stdout
    Path("mine.py").unlink()
    save_failure(1, **mine | {"model_source": "later"})
    assert "2 FAIL" in check("--models mine:Mine").stdout


def test_no_reference_or_new_run_is_passed_over():
    for root in ("accepted", "results"):
        save_seeds(80, 81, 82, root=root, model_version=2)
    for options in ("--datasets rest14,mams", "--models ghi,vanilla", "--metrics accuracy,ars", "--suite main,ise"):
        assert "has no reference for" in check(options).stderr
    save_seeds(80, 81, 82, root="accepted", dataset="mams")
    save_seeds(30, 31, 32, dataset="mams", model_version=2)
    assert "2 FAIL" in check().stdout
    assert check("--datasets rest14").exit_code == 0
    next(Path("results/ghi/rest14").rglob("*.parquet")).write_bytes(b"")
    assert (check("--datasets rest14").exit_code, "is damaged" in check().stderr) == (2, True)


def test_what_cannot_be_compared_is_refused(reference):
    save_seeds(80, 81, 82)
    save_seeds(80, 81, root="accepted", model="vanilla")
    refused = check()
    assert refused.exit_code == 2
    assert "test items differ" in refused.stderr
    assert "needs 3 seeds or more, but vanilla on minilm on rest14 has 2" in refused.stderr
    assert "against itself" in check("--results accepted").stderr
    assert "Did you mean 'accuracy'?" in check("--metrics acuracy").stderr


@pytest.mark.slow(offline=True)
def test_a_really_broken_model_fails_and_fresh_seeds_of_a_sound_one_pass(tiny_bert, monkeypatch):
    """On a file in which one word gives the label away, so that even a tiny encoder learns it."""
    rows = [f"item {n} is {word},item,{label}" for n in range(60) for word, label in (("good", "pos"), ("bad", "neg"))]
    Path("train.csv").write_text("\n".join(["text,aspect,label", *rows[:80]]))
    Path("test.csv").write_text("\n".join(["text,aspect,label", *rows[80:]]))

    def train(seeds, results):
        files = {"suite": None, "train": Path("train.csv"), "test": Path("test.csv"), "limit": None}
        train_here(
            small_request(
                tiny_bert, "epochs=12", "lr=3e-3", "dev_fraction=0", seeds=seeds, results=Path(results), **files
            )
        )

    train((1, 2, 3), "accepted")
    train((4, 5, 6), "sound")
    monkeypatch.setattr(
        Vanilla, "loss", lambda self, batch, labels: nn.functional.cross_entropy(self(batch), labels.roll(1))
    )
    train((4, 5, 6), "broken")
    assert check("--results sound").exit_code == 0
    assert "2 FAIL" in check("--results broken").stdout


@pytest.mark.slow
def test_vanilla_on_the_demo_is_as_good_as_the_committed_reference():
    shutil.copytree(ROOT / "tests/runs/gate", "accepted")
    trained = shell("run --suite demo --models vanilla --seeds 4 --set precision=float32")
    assert trained.returncode == 0, trained.stderr
    assert check().exit_code == 0, check().stdout
