"""Whole runs on a GPU, with the network off."""

from pathlib import Path

import pytest

from absa_bench.errors import Paused
from absa_bench.runner.job import jobs, run_job
from absa_bench.runner.plan import make_plan
from absa_bench.systems import Context, Slot
from tests.gpu.cases import ON_VECTORS, WITH_PRESETS, slow
from tests.helpers import cli, small_request, table_cells
from tests.runner.test_stops import assert_same, stop_after

OTHERS = [
    *((name, "deberta") for name in WITH_PRESETS),
    *((name, "glove") for name in ON_VECTORS),
    ("vanilla", "modernbert"),
]


@pytest.mark.parametrize(("name", "architecture"), [("vanilla", "bert"), *slow(OTHERS)])
def test_a_run_trains_evaluates_stops_and_resumes_as_if_unbroken(name, architecture, tiny, on_gpu, stand_ins):
    settings = ["epochs=2", "batch_size=8", "precision=auto", "max_length=24"]
    request = small_request(tiny(architecture), *settings, models=(name,), limit=16, keep_weights=True)
    (job,) = jobs(make_plan(request))
    with on_gpu() as device:
        slot, path, shares = Slot(str(device)), Path("state.pt"), []
        whole = run_job(job, Context(slot))
        with pytest.raises(Paused):
            run_job(job, Context(slot, shares.append, path, stop_after(3)))  # after the first evaluation
        resumed = run_job(job, Context(slot, shares.append, path))
    assert shares == [0.25, 0.5, 0.75, 1]
    assert whole.record.device.startswith(device.type)
    assert_same(resumed, whole)
    assert resumed.weights == whole.weights


@pytest.mark.gpu
def test_a_grid_shares_the_gpu(tiny_bert):
    result = cli(f"run --suite demo --models vanilla,ghi --encoders {tiny_bert.folder} --seeds 2 --set epochs=1")
    assert result.exit_code == 0, result.stderr
    assert "on cpu" not in result.stderr
    assert [cell["seeds"] for cell in table_cells()] == [[1, 2]] * 4
