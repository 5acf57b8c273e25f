"""A device that is full or broken loses no run. The workers are real; their devices are only names."""

import json
import multiprocessing
import os
import signal
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from absa_bench.runner import crash
from absa_bench.runner.job import jobs
from absa_bench.runner.job_queue import JobQueue
from absa_bench.runner.local import train_locally
from absa_bench.runner.placement import Placement
from absa_bench.runner.plan import make_plan
from absa_bench.runner.request import Request
from absa_bench.runner.worker import attempt
from absa_bench.store import Run
from absa_bench.systems import Context, Slot
from tests.helpers import small_request
from tests.processes import wait_until

ECC = "CUDA error: uncorrectable ECC error encountered"


class Troubled:
    """`majority`, after a fault that depends on its device. Each try leaves a line in a file."""

    code = None

    def __init__(self, system):
        self.system, self.log = system, Path("tries.jsonl").resolve()

    def tries(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def run(self, task, context):
        device = context.slot.device
        with self.log.open("a") as log:
            print(json.dumps({"device": device, "process": os.getpid()}), file=log)
        if device == "broken":
            raise RuntimeError(ECC)
        if device == "steady":  # so slow that the broken one meets the whole queue
            wait_until(lambda: sum(each["device"] == "broken" for each in self.tries()) >= 3)
        if device == "small":  # the first three tries meet, and two of them find no room
            wait_until(lambda: len(self.tries()) >= 3)
            if os.getpid() in [each["process"] for each in self.tries()[:2]]:
                raise torch.OutOfMemoryError
        if device == "full":
            raise torch.OutOfMemoryError
        return self.system.run(task, context)


def train_on(devices, seeds):
    """The outcome of each seed, and every try."""
    plan, outcomes = make_plan(Request("demo", models=("majority",), seeds=seeds, limit=10)), {}
    troubled = [replace(job, system=Troubled(job.system)) for job in jobs(plan)]
    queue = JobQueue(troubled, plan.store, lambda job, message: outcomes.update({job.seed: message}))
    train_locally(queue, [Slot(device) for device in devices])
    return list(outcomes.values()), troubled[0].system.tries()


def test_a_failing_device_is_retired_and_its_runs_go_to_the_other(caplog):
    outcomes, tries = train_on(["steady", "broken"], seeds=10)
    assert [type(outcome) for outcome in outcomes] == [Run] * 10
    on_broken = [each["process"] for each in tries if each["device"] == "broken"]
    assert len(on_broken) == len(set(on_broken)) == 3  # each in a fresh process
    assert ECC in caplog.text
    assert "broken has failed 3 runs in a row, and is retired" in caplog.text


def test_a_run_out_of_memory_is_tried_again_with_fewer_neighbours(caplog):
    outcomes, tries = train_on(["small"] * 3, seeds=5)
    assert [type(outcome) for outcome in outcomes] == [Run] * 5
    assert [each["process"] for each in tries[2:]] == [tries[2]["process"]] * 5
    assert "small now takes 1 run at a time" in caplog.text


def test_a_run_that_fits_nowhere_fails_after_a_try_alone_on_each_device():
    (outcome,), tries = train_on(["full", "full", "broken"], seeds=1)
    assert sorted(each["device"] for each in tries) == ["broken", "full", "full"]
    assert outcome.cause == ECC


def test_runs_that_fail_everywhere_retire_no_device_for_good():
    placement = Placement(["a", "b"])
    assert all(placement.note_fault("a", run) for run in range(3))
    assert (placement.allows("a", "new"), placement.allows("b", "new")) == (False, True)
    assert not placement.note_fault("b", 0)
    assert placement.allows("a", "new")


def test_a_retired_device_gets_what_the_others_have_failed_and_a_success_clears_it():
    placement = Placement(["a", "b"])
    for run in range(3):
        placement.note_fault("a", run)
    assert placement.note_fault("b", "new")
    assert (placement.allows("a", "new"), placement.allows("b", "new")) == (True, False)
    placement.note_success("a")
    assert not placement.is_retired("a")


@pytest.mark.parametrize(
    ("error", "blame"),
    [
        (RuntimeError("CUDA error: out of memory"), "memory"),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"), "memory"),
        (RuntimeError("MPS backend out of memory (MPS allocated: 17.9 GB)"), "memory"),
        (RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable"), "device"),
        (RuntimeError("Expected all tensors to be on the same device, but found cuda:0 and cpu"), "run"),
        (KeyError("out of memory"), "run"),
    ],
)
def test_an_error_is_blamed_on_what_another_try_could_change(error, blame):
    assert crash.from_error(error, None).blame == blame


def test_a_worker_makes_its_gpu_the_current_one(monkeypatch):
    chosen = []
    monkeypatch.setattr(torch.cuda, "set_device", chosen.append)
    (job,) = jobs(make_plan(Request("demo", models=("majority",), seeds=1, limit=10)))
    for device in ("cuda:3", "cpu"):
        assert isinstance(attempt(job, Context(Slot(device))), Run)
    assert chosen == ["cuda:3"]


def test_ctrl_c_saves_the_state_where_terminate_kills_outright(tiny_bert, monkeypatch):
    """As on Windows."""
    monkeypatch.setattr(multiprocessing.process.BaseProcess, "terminate", multiprocessing.process.BaseProcess.kill)
    plan, interrupted = make_plan(small_request(tiny_bert, "epochs=300")), []

    def interrupt_once(job, share):
        if share and not interrupted:
            interrupted.append(share)
            signal.raise_signal(signal.SIGINT)

    (job,) = jobs(plan)
    with pytest.raises(KeyboardInterrupt):
        train_locally(JobQueue([job], plan.store, interrupt_once), [Slot()])
    assert plan.store.state_path(job.experiment, job.seed).exists()
