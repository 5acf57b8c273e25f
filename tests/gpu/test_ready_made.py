"""`prompted` and `classifier` give the CPU's answers on a GPU, with the network off."""

import json
import shutil
from pathlib import Path

import pytest

from absa_bench.devices import find_devices
from absa_bench.runner.job import jobs, run_job
from absa_bench.runner.plan import make_plan
from absa_bench.systems import Context, Slot
from tests.ready_made.conftest import models  # noqa: F401 (a fixture)
from tests.ready_made.test_local import request

pytestmark = pytest.mark.gpu


def run_on(device, asked):
    (job,) = jobs(make_plan(asked))
    run = run_job(job, Context(Slot(device)))
    assert run.record.device.startswith(device.partition(":")[0])
    return run


@pytest.mark.parametrize("name", ["t5", "chat"])
def test_a_language_model_says_the_same(models, name):  # noqa: F811
    said = []
    for device in ("cpu", find_devices("auto")[0]):
        run_on(device, request("prompted", llm=models / name, batch_size=5))
        cached = [json.loads(file.read_bytes()) for file in Path("cache/answers").rglob("*.json")]
        said.append({each["question"]: each["answer"] for each in cached})
        shutil.rmtree("cache/answers")
    assert len(said[0]) == 12
    assert said[0] == said[1]


def test_a_classifier_gives_the_same_labels(models):  # noqa: F811
    asked = request("classifier", limit=None, weights=models / "sentiment")
    on_cpu, on_gpu = (run_on(device, asked).predictions["prediction"] for device in ("cpu", find_devices("auto")[0]))
    assert on_cpu.nunique() > 1
    assert on_cpu.tolist() == on_gpu.tolist()
