"""Nothing is lost, whatever ends a command or one of its workers."""

import errno
import os
import shutil
import signal
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from absa_bench import store
from absa_bench.baselines.vanilla.model import Vanilla
from absa_bench.errors import Paused
from absa_bench.runner.crash import Crash
from absa_bench.runner.job import jobs
from absa_bench.runner.job_queue import JobQueue
from absa_bench.runner.local import train_locally
from absa_bench.runner.plan import make_plan
from absa_bench.store import Run, Store
from absa_bench.systems import Slot
from absa_bench.systems.trained import state
from absa_bench.systems.trained.system import Trained
from tests.helpers import cli, small_request, table_cells, train, train_here
from tests.processes import alive, family, started, wait_until

TIMES = {"training": {"train_seconds"}, "total_seconds": True, "items_per_second": True, "finished": True}


def assert_same(first, second):
    assert first.record.model_dump(exclude=TIMES) == second.record.model_dump(exclude=TIMES)
    assert first.predictions.to_json(double_precision=15) == second.predictions.to_json(double_precision=15)


def stored_files(root):
    return {file.relative_to(root): file.read_bytes() for file in Path(root).rglob("predictions.parquet")}


def stop_after(steps):
    answers = iter([False] * (steps - 1) + [True])
    return lambda: next(answers)


@pytest.mark.parametrize(
    ("model", "architecture", "precision"), [("ghi", "bert", "bf16"), ("mambaforgcn", "glove", "float32")]
)
def test_a_resumed_run_ends_as_an_unbroken_one(model, architecture, precision, tiny):
    request = small_request(tiny(architecture), "epochs=4", "lr=3e-3", f"precision={precision}", models=(model,))
    (job,), path, shares = jobs(make_plan(request)), Path("state.pt"), []
    for steps in (2, 1, 4):  # within an epoch, at its end, and after checkpoints have been chosen
        with pytest.raises(Paused):
            train(job, shares.append, path, stop_after(steps))
    resumed = train(job, shares.append, path)
    assert shares == [step / 12 for step in range(1, 13)]
    assert_same(resumed, train(job))


@pytest.mark.parametrize("fault", [SystemExit, OSError(errno.ENOSPC, "No space left on device")])
def test_a_save_that_is_cut_short_leaves_the_one_before(fault, tiny_bert, monkeypatch):
    (job,), path, save, saves = (
        jobs(make_plan(small_request(tiny_bert, "epochs=3"))),
        Path("state.pt"),
        torch.save,
        iter(range(99)),
    )

    def save_four_times(content, file):
        if next(saves) < 4:
            return save(content, file)
        file.write(b"half")
        raise fault

    with monkeypatch.context() as patched:
        patched.setattr(state, "SAVE_SECONDS", 0)
        patched.setattr(torch, "save", save_four_times)
        with pytest.raises((SystemExit, Paused)):  # a full disk does not end the run
            train(job, lambda share: None, path, stop_after(7))
    shares = []
    assert_same(train(job, shares.append, path), train(job))
    assert shares[0] == 5 / 9


def test_a_damaged_state_starts_the_run_again(tiny_bert):
    (job,) = jobs(make_plan(small_request(tiny_bert)))
    Path("state.pt").write_bytes(b"PK\x03\x04 cut")
    assert_same(train(job, lambda share: None, Path("state.pt")), train(job))


def grid(checkpoint):
    return f"run --suite demo --models vanilla --encoders {checkpoint.folder} --seeds 2 --set epochs=4 --threads 1"


@pytest.fixture(scope="module")
def unbroken(tiny_bert, tmp_path_factory):
    root = tmp_path_factory.mktemp("unbroken")
    assert cli(f"{grid(tiny_bert)} --results {root}").exit_code == 0
    return stored_files(root)


@pytest.mark.slow(offline=True)
@pytest.mark.parametrize(
    ("number", "whole_group"),
    [(signal.SIGINT, True), (signal.SIGTERM, False), (signal.SIGTERM, True), (signal.SIGKILL, False)],
)
def test_after_a_signal_no_process_is_left_and_the_same_command_carries_on(number, whole_group, tiny_bert, unbroken):
    with started(f"{grid(tiny_bert)} --workers 1") as command:
        wait_until(lambda: stored_files("results"))
        time.sleep(0.3)
        processes = family(command)
        (os.killpg if whole_group else os.kill)(command.pid, number)
        _, errors = command.communicate(timeout=60)
        wait_until(lambda: not alive(processes), 10)
    assert "Traceback" not in errors
    assert command.returncode == (-9 if number == signal.SIGKILL else 128 + number)
    assert [(cell["seeds"], cell["flags"].count("failed-seed")) for cell in table_cells()] == [([1], 0)] * 2

    again = cli(grid(tiny_bert))
    assert "1 run (1 stored already)" in again.stderr
    assert ("resumes at update" in again.stderr) == (number != signal.SIGKILL)
    assert stored_files("results") == unbroken
    assert list(Path("results").rglob("*.pt")) == []


class Dies(Vanilla):
    def loss(self, batch, labels):
        os.kill(os.getpid(), signal.SIGKILL)  # as the kernel does when memory runs out


class Exhausts(Vanilla):
    def loss(self, batch, labels):
        raise MemoryError


class Raises(Vanilla):
    def loss(self, batch, labels):
        raise KeyError(__file__)


def test_a_worker_that_dies_or_raises_fails_only_its_own_run(tiny_bert):
    plan, outcomes = make_plan(small_request(tiny_bert, seeds=4)), {}
    *doomed, sound = jobs(plan)
    doomed = [
        replace(job, system=Trained(f"{__name__}:{name}"))
        for job, name in zip(doomed, ("Dies", "Exhausts", "Raises"), strict=True)
    ]
    queue = JobQueue([*doomed, sound], plan.store, lambda job, message: outcomes.update({job.seed: message}))
    train_locally(queue, [Slot("cpu", 1)])
    assert (queue.failed, [type(outcome) for outcome in outcomes.values()]) == (3, [Crash, Crash, Crash, Run])
    assert "died with status -9" in outcomes[1].cause
    assert "out of memory" in outcomes[2].cause
    assert (outcomes[3].cause, __file__ in outcomes[3].details) == ("KeyError", True)
    assert [run.record.seed for run in train_here(plan.request)] == [1, 2, 3]


@pytest.mark.slow(offline=True)
def test_a_full_disk_is_explained_and_keeps_what_is_finished(tiny_bert, unbroken, monkeypatch):
    write, writes = store.disk._write, iter(range(99))

    def write_three_files(path, content):
        if next(writes) >= 3:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patched:
        patched.setattr(store.disk, "_write", write_three_files)
        result = cli(f"{grid(tiny_bert)} --workers 1")
    assert (result.exit_code, "No space left on device" in result.stderr) == (1, True)
    assert table_cells()[0]["seeds"] == [1]
    assert cli(grid(tiny_bert)).exit_code == 0
    assert stored_files("results") == unbroken


@pytest.mark.slow(offline=True)
def test_two_commands_on_one_folder_train_no_run_twice(tiny_bert, unbroken):
    with started(f"{grid(tiny_bert)} --workers 1") as first, started(f"{grid(tiny_bert)} --workers 1") as second:
        outputs = [command.communicate(timeout=120) for command in (first, second)]
    assert sum(errors.count("dev accuracy") for _, errors in outputs) == 2
    assert all("seeds 1, 2" in table for table, _ in outputs)
    assert stored_files("results") == unbroken


def test_shards_are_disjoint_and_complete_whatever_has_finished_and_merge_by_copying(tiny_bert):
    request = small_request(tiny_bert, "lr=1e-3,1e-4", seeds=4, limit=10)

    def shard(index):
        return [(setup.fingerprint, seed) for _, setup, seed in make_plan(replace(request, shard=(index, 3))).runs]

    before = [shard(index) for index in (1, 2, 3)]
    assert [len(runs) for runs in before] == [3, 3, 2]
    train_here(replace(request, shard=(1, 3)))
    assert [shard(index) for index in (1, 2, 3)] == before
    for index in (2, 3):
        train_here(replace(request, shard=(index, 3), results=Path(f"machine-{index}")))
        shutil.copytree(f"machine-{index}", "results", dirs_exist_ok=True)
    assert (len(Store(Path("results")).paths()), make_plan(request).missing) == (8, [])
    assert "I from 1 to N" in cli("run --suite demo --shard 0/3").stderr
