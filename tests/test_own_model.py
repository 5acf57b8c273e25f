import importlib
import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from absa_bench.api.training import plan_request
from absa_bench.errors import RunFailed
from absa_bench.own_model import is_current, read_code, remember_code
from absa_bench.runner.job import jobs
from absa_bench.runner.plan import make_plan
from tests.helpers import ROOT, cli, small_request, table_cells, train, train_here

EXAMPLE = (ROOT / "examples/near_aspect.py").read_text()
LAST_LINE = "        return self.classify(pooled)  # (B, C)"


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    for name in ("path", "meta_path"):
        monkeypatch.setattr(sys, name, [*getattr(sys, name)])


def run(options, encoder):
    return cli(f"run --suite demo --encoders {encoder.folder} --limit 40 --seeds 2 --set epochs=1 {options}")


def versions(options=""):
    return [cell["fingerprint"] for cell in table_cells(options) if cell["metric"] == "accuracy"]


def test_the_example_gets_settings_seeds_tests_and_predictions(tiny_bert, tiny_stanza):
    model = f"{ROOT}/examples/near_aspect.py:NearAspect"
    result = run(f"--models {model},vanilla --set decay=0.3,0.5 --keep-weights", tiny_bert)
    assert result.exit_code == 0, result.stderr
    cells = [cell for cell in table_cells("--baseline vanilla") if cell["metric"] == "accuracy"][1:]
    assert [cell["label"] for cell in cells] == [
        f"near_aspect:NearAspect decay={decay} epochs=1 limit=40" for decay in (0.3, 0.5)
    ]
    assert all(cell["seeds"] == [1, 2] and cell["diff_low"] is not None for cell in cells)
    record = next(Path("results/near_aspect_NearAspect").rglob("run.json"))
    assert str(ROOT) not in record.read_text()
    new_text = cli(f"predict {record.parent} --text 'The soup was cold.' --aspect soup --format json")
    assert json.loads(new_text.stdout)[0]["run"] == "near_aspect:NearAspect"


def test_an_edit_gives_new_runs_and_the_table_shows_the_current_version(tiny_bert):
    request = small_request(tiny_bert, models=("mine:NearAspect",), keep_weights=True, limit=None)
    Path("mine.py").write_text(EXAMPLE + "import helper\n")
    Path("helper.py").write_text("SCALE = 1\n")
    train_here(request)
    (first,) = versions()
    Path("item.json").write_text(cli("data show demo").stdout.splitlines()[0])
    assert cli("predict mine:NearAspect --input item.json").exit_code == 0

    Path("helper.py").write_bytes(b"SCALE = 1\r\n")
    assert train_here(request) == []
    Path("helper.py").write_text("SCALE = 2\n")
    assert "has been edited since" in " ".join(cli("table").stdout.split())
    assert "earlier version" in cli("predict mine:NearAspect --input item.json").stderr
    train_here(request)
    assert sys.modules["helper"].SCALE == 2
    (second,) = versions()
    assert sorted(versions("--all-versions")) == sorted({first, second})
    assert first != second
    assert "has 1 older version stored" in " ".join(cli("table").stdout.split())

    Path("helper.py").write_text("SCALE = 1\n")
    assert versions() == [first]
    Path("mine.py").unlink()
    assert versions() == [second]


def test_a_job_carries_the_code_that_was_hashed(tiny_bert):
    Path("nets/parts").mkdir(parents=True)
    Path("nets/parts/__init__.py").write_text("from .pool import NearAspect\n")
    Path("nets/parts/pool.py").write_text(EXAMPLE)
    Path("nets/mine.py").write_text("from . import parts\nMine = parts.NearAspect\n")
    Path("unrelated.py").write_text("")
    assert set(read_code("nets.mine:Mine").files) == {"nets", "nets.mine", "nets.parts", "nets.parts.pool"}
    (job,) = jobs(make_plan(small_request(tiny_bert, models=("nets.mine:Mine",))))
    shutil.rmtree("nets")
    assert train(job).record.settings["decay"] == 0.5


def test_its_declared_defaults_are_its_paper_recipe(tiny_bert):
    Path("mine.py").write_text(EXAMPLE.replace("    decay: float", "    lr: float = 0.5\n    decay: float"))
    for recipe, lr in {"paper": 0.5, "quick": 1e-4}.items():
        (setup,) = make_plan(small_request(tiny_bert, models=("mine:NearAspect",), recipe=recipe)).experiments
        assert (setup.settings["lr"], "lr" in setup.changes) == (lr, False)


@pytest.mark.parametrize(
    ("given", "old", "new", "messages"),
    [
        ("mien:NearAspect", "", "", ["there is no mien.py"]),
        ("mine:NearAspec", "", "", ["Did you mean 'NearAspect'?"]),
        ("mine:NearAspectConfig", "", "", ["must be a subclass of absa_bench.nn.Model"]),
        ("mine:", "", "", ["write mine:Mine"]),
        ("mine:NearAspect", LAST_LINE, "        return pooled", ["shape (5, 3)", "but gave one of shape (5, "]),
        ("mine:NearAspect", LAST_LINE, "        return {'logits': pooled}", ["but gave a dict"]),
        ("mine:NearAspect", LAST_LINE, "        return 1 / 0", ['mine.py", line 28', "return 1 / 0", "ZeroDivision"]),
        ("mine:NearAspect", LAST_LINE, "        return (", ['mine.py", line 28', "SyntaxError"]),
        ("mine:NearAspect", "from torch", "import nowhere\nfrom torch", ["line 7", "No module named 'nowhere'"]),
        ("mine:NearAspect", "needs_parse = True", "", ["must set needs_parse = True"]),
        ("mine:NearAspect", "float = 0.5", "float", ["--set decay=VALUE"]),
    ],
)
def test_faults_are_explained_before_the_grid_starts(given, old, new, messages, tiny_bert):
    Path("mine.py").write_text(EXAMPLE.replace(old, new))
    result = run(f"--models vanilla,{given}", tiny_bert)
    assert result.exit_code == 2
    assert [message for message in messages if message not in result.stderr] == [], result.stderr
    assert "runner" not in result.stderr
    assert not Path("results").exists()


def test_an_error_in_mid_training_shows_the_users_traceback(tiny_bert):
    Path("mine.py").write_text(EXAMPLE.replace(LAST_LINE, f"        assert len(batch) < 9, 'too many'\n{LAST_LINE}"))
    result = run("--models mine:NearAspect", tiny_bert)
    assert result.exit_code == 1
    assert 'mine.py", line 28, in forward\n    assert len(batch) < 9' in result.stderr


SMALL = (ROOT / "tests/released/b2a1df8/mine.py").read_text()
BY_PATH = (
    "spec = importlib.util.spec_from_file_location('x', 'lib/far.py'); spec.loader.exec_module(types.ModuleType('x'))"
)


def source_of(encoder, model="mine:Mine"):
    """The hash under which `run` would store its runs."""
    return plan_request(small_request(encoder, models=(model,))).experiments[0].model_source


def test_only_a_change_to_the_code_gives_another_hash():
    def hashed(text):
        Path("mine.py").write_text(text)
        return read_code("mine:Mine").digest

    same = ['"""Mine."""\n' + SMALL, "# why\n" + SMALL.replace("0.1", "0.10  # as usual"), SMALL.replace("    ", "\t")]
    assert {hashed(text) for text in same} == {hashed(SMALL)}
    others = [SMALL.replace("0.1", value) for value in ("0.1", "0.2", "'0.1'", "0", "0.0", "False", "None")]
    assert len({hashed(text) for text in others}) == len(others)


@pytest.mark.parametrize(
    ("at_the_top", "in_forward"),
    [
        ("import far", "pass"),
        ("importlib.import_module('f' + 'ar')", "pass"),
        ("", "importlib.import_module('f' + 'ar')"),
        (BY_PATH, "pass"),
    ],
    ids=["on the path", "by name", "late", "by path"],
)
def test_whatever_it_imports_of_the_users_is_hashed(at_the_top, in_forward, tiny_bert):
    sys.modules.pop("far", None)
    Path("lib").mkdir()
    sys.path.insert(0, str(Path("lib").absolute()))
    far = Path("lib/far.py")
    model = SMALL.replace("        states =", f"        {in_forward}\n        states =")
    Path("mine.py").write_text(f"import importlib.util, types\n{at_the_top}\n{model}")
    far.write_text("SCALE = 1\n")
    plan = plan_request(small_request(tiny_bert, models=("mine:Mine",)))
    first = plan.experiments[0].model_source
    assert sorted(file.name for file in plan.grid.points[0].system.code.sources) == ["far.py", "mine.py"]
    remember_code(plan.grid.points[0].system.code, first)
    assert source_of(tiny_bert) == first
    assert is_current("mine:Mine", first, ".")
    far.write_text("SCALE = 22\n")
    assert is_current("mine:Mine", first, ".") is False
    assert source_of(tiny_bert) != first


def write_model(in_forward):
    sys.modules.pop("far", None)
    Path("lib").mkdir()
    Path("lib/far.py").write_text("SCALE = 1\n")
    sys.path.insert(0, str(Path("lib").absolute()))
    model = SMALL.replace("        states =", f"        {in_forward}\n        states =")
    Path("mine.py").write_text(f"import contextlib, importlib.util, pkgutil, types\n{model}")


COMPUTED = [
    "importlib.import_module('f' + 'ar')",
    "__import__('f' + 'ar')",
    "pkgutil.resolve_name('far:SCALE')",
    "exec('import far')",
]


@pytest.mark.parametrize("statement", COMPUTED)
def test_a_module_that_was_loaded_before_is_hashed_too(statement, tiny_bert):
    write_model(statement)
    importlib.import_module("far")
    first = source_of(tiny_bert)
    Path("lib/far.py").write_text("SCALE = 22\n")
    assert source_of(tiny_bert) != first
    (job,) = jobs(plan_request(small_request(tiny_bert, models=("mine:Mine",))))
    train(job)
    assert sys.modules["far"].SCALE == 22


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize("statement", [*COMPUTED, BY_PATH, f"with contextlib.suppress(Exception): {COMPUTED[0]}"])
def test_an_import_after_the_trial_batch_fails_the_run(statement, loaded, tiny_bert):
    write_model(f"if not self.training:\n            {statement}")
    if loaded:
        importlib.import_module("far")
    (job,) = jobs(plan_request(small_request(tiny_bert, models=("mine:Mine",))))
    with pytest.raises(RunFailed, match="mine.py imports far.py.*Import it at the top of mine.py"):
        train(job)


def test_a_late_import_stores_no_run_until_it_is_moved_to_the_top(tiny_bert):
    write_model(f"if not self.training: {COMPUTED[0]}")
    result = run("--models mine:Mine --seeds 1", tiny_bert)
    assert (result.exit_code, "mine.py imports far.py" in result.stderr) == (1, True)
    assert list(Path("results").rglob("run.json")) == []
    Path("mine.py").write_text("import far\n" + Path("mine.py").read_text())
    assert len(train_here(small_request(tiny_bert, models=("mine:Mine",)))) == 1


def test_a_file_that_is_run_by_its_path_may_not_change_while_the_grid_runs(tiny_bert):
    write_model(BY_PATH)
    (job,) = jobs(plan_request(small_request(tiny_bert, models=("mine:Mine",))))
    train(job)
    Path("lib/far.py").write_text("SCALE = 22\n")
    with pytest.raises(RunFailed, match="far.py has been edited"):
        train(job)


def test_a_model_in_another_folder_is_known_to_be_edited_or_reverted(tiny_bert):
    Path("m").mkdir()
    file, request = Path("m/e.py"), small_request(tiny_bert, models=("m/e.py:Mine",), seeds=3, limit=12)
    file.write_text(SMALL)
    train_here(request)
    (first,) = versions()
    shutil.copytree("results", "accepted")
    assert cli("check --against accepted").exit_code == 0
    file.write_text(SMALL.replace("0.1", "0.5"))
    result = cli("check --against accepted")
    assert (result.exit_code, "MISSING" in result.stdout) == (1, True)
    train_here(replace(request, seeds=1))
    assert versions() != [first]
    file.write_text(SMALL)
    assert versions() == [first]
    assert "has 1 other version stored" in " ".join(cli("table").stdout.split())
