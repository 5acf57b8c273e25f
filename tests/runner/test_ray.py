"""A real Ray cluster on loopback."""

import shlex
import shutil
import sys
from pathlib import Path

import psutil
import pytest

from absa_bench.runner.job import jobs
from absa_bench.runner.job_files import pack, unpacked
from absa_bench.runner.on_ray import private_cluster_environment
from absa_bench.runner.plan import make_plan
from tests.helpers import ROOT, cli, small_request, train
from tests.processes import alive, family, kill, started, wait_until
from tests.runner.test_stops import assert_same, stored_files


@pytest.mark.parametrize("architecture", ["deberta", "glove"])
def test_a_job_needs_none_of_the_callers_files(architecture, tiny, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny(architecture).folder, tmp_path / "encoder")
    place = {"folder": folder, "vectors": folder / "tiny.txt" if architecture == "glove" else None}
    (job,) = jobs(make_plan(small_request(tiny(architecture).model_copy(update=place), models=("mambaforgcn",))))
    expected, files = train(job), pack(job)
    shutil.rmtree(folder)
    monkeypatch.setenv("ABSA_BENCH_CACHE", str(tmp_path / "another machine"))
    with unpacked(job, files) as here:
        assert_same(train(here), expected)


def test_without_ray_the_install_command_is_given(tiny_bert, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    result = cli(f"run --suite demo --encoders {tiny_bert.folder} --ray local")
    assert (result.exit_code, "pip install '.[ray]'" in result.stderr) == (2, True)


@pytest.mark.slow(offline=True)
def test_a_cluster_that_does_not_answer(tiny_bert, dead_url):
    result = cli(f"run --suite demo --encoders {tiny_bert.folder} --ray {dead_url.removeprefix('http://')}")
    assert (result.exit_code, "No Ray cluster answers" in result.stderr) == (2, True)


@pytest.fixture
def two_nodes(tmp_path_factory, monkeypatch):
    """The cluster's address, and the process of the node that is not its head."""
    script, options = (
        str(Path(__file__).with_name("ray_nodes.py")),
        {"cwd": tmp_path_factory.mktemp("ray"), "stderr": None},
    )
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    with private_cluster_environment(), started(shlex.quote(script), sys.executable, **options) as cluster:
        address, other = cluster.stdout.readline().split()
        assert address.startswith("127.0.0.1:")
        yield address, psutil.Process(int(other))


def is_training(node):
    try:
        return any("_train" in " ".join(process.cmdline()) for process in family(node))
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_a_lost_nodes_run_is_retried_and_equals_a_local_one(two_nodes, tiny_bert, tmp_path):
    address, other = two_nodes
    shutil.copy(ROOT / "examples/near_aspect.py", "mine.py")
    for split in ("train", "test"):
        shutil.copy(ROOT / f"suites/demo/{split}.json", ".")
    grid = "run --train train.json --test test.json --models mine:NearAspect,ghi --recipe quick --seeds 2 --threads 1"
    assert cli(f"{grid} --encoders {tiny_bert.folder} --results local").exit_code == 0

    encoder = shutil.copytree(tiny_bert.folder, tmp_path / tiny_bert.folder.name)
    with started(f"{grid} --encoders {encoder} --ray {address}") as command:
        wait_until(lambda: is_training(other))
        shutil.rmtree(encoder)  # the retry can only have these from Ray
        for name in ("mine.py", "train.json", "test.json"):
            Path(name).unlink()
        kill(family(other))
        _, errors = command.communicate(timeout=300)
    assert command.returncode == 0, errors
    assert len(stored_files("results")) == 4
    assert stored_files("results") == stored_files("local")


@pytest.mark.slow
def test_ray_local_starts_a_cluster_and_leaves_none(tiny_bert):
    with started(f"run --suite demo --models vanilla --seeds 2 --encoders {tiny_bert.folder} --ray local") as command:
        wait_until(lambda: is_training(command))
        processes = family(command)
        table, errors = command.communicate(timeout=300)
        assert (command.returncode, "seeds 1, 2" in table) == (0, True), errors
        wait_until(lambda: not alive(processes), 30)
