"""What an update asks of a GPU. `benchmarks/gpu_counts.py` counts the same at full size."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from absa_bench.nn import Batch
from absa_bench.systems.trained.update import Updater
from tests.gpu.cases import ARCHITECTURES, CARDS, EVERY_MODEL, slow
from tests.helpers import CPU, ROOT, build, demo_examples, items_of, labels_of
from tests.pretend_cuda import CUDA, pretend_cuda


def update(updater, items, examples):
    batch = Batch(items, CUDA)
    return updater.step(batch, batch.stack([labels_of(examples)], np.int64)[0])


@pytest.mark.parametrize(
    ("name", "architecture"), [*EVERY_MODEL, *(("vanilla", each) for each in ARCHITECTURES if each != "bert")]
)
def test_an_update_in_bf16_is_near_the_cpus_never_waits_and_hardly_sorts(name, architecture, tiny):
    model, examples = build(name, tiny(architecture), max_length=16), demo_examples(3)
    items, losses = items_of(model, examples), []
    exact = model.loss(Batch(items, CPU), labels_of(examples)).item()
    with pretend_cuda() as device:
        updater = Updater(model, items, 2, CUDA, "bf16")
        counts = device.count(lambda: losses.append(update(updater, items, examples)))
        assert losses[0].item() == pytest.approx(exact, rel=0.05)
        assert all(parameter.cpu().isfinite().all() for parameter in model.parameters())
    assert counts.waits == {}
    # Only GHI's Top-K sorts. So nothing adds by index, which Apple's backend does in no fixed order.
    assert set(counts.sorts) <= ({"sort"} if name.startswith("ghi") else set())
    assert counts.sorts.total() <= 10


@pytest.mark.parametrize(("name", "architecture"), [("vanilla", "bert"), *slow((name, "deberta") for name in CARDS)])
def test_batches_of_one_width_have_the_same_shapes(name, architecture, tiny):
    """Apple's backend keeps a compiled graph for each shape, for good."""
    model, examples = build(name, tiny(architecture)), demo_examples()
    items = [item for item in items_of(model, examples) if 16 < len(item.ids) <= 24]
    first, second = items[:3], items[3:6]
    assert sum(len(item.ids) for item in first) != sum(len(item.ids) for item in second)
    with pretend_cuda() as device:
        model.to(CUDA)
        shapes = [device.count(lambda own=own: model(Batch(own, CUDA)).sum()).shapes for own in (first, second)]
    assert shapes[0] == shapes[1]


@pytest.mark.slow(offline=True)
def test_the_counted_targets_are_met():
    done = subprocess.run(
        [sys.executable, ROOT / "benchmarks/gpu_counts.py"], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_stray_tensor_is_refused(tiny_bert, monkeypatch):
    model = build("ghi", tiny_bert)
    items = items_of(model, demo_examples(2))
    monkeypatch.setattr(Batch, "hops", property(lambda batch: torch.zeros(len(batch), batch.width)))
    with pretend_cuda(), pytest.raises(RuntimeError, match="same device"):
        model.to(CUDA)(Batch(items, CUDA))


def test_waits_and_sorts_are_counted():
    with pretend_cuda() as device:
        values, index = torch.ones(3, device=CUDA, requires_grad=True), torch.arange(2, device=CUDA)
        for waiting in (lambda: values.sum().item(), values.cpu, lambda: values[values > 0]):
            assert device.count(waiting).waits.total() == 1
        assert device.count(lambda: torch.ones(3).to(CUDA)).waits.total() == 1
        for select in (torch.index_select, torch.gather):
            assert device.count(select(values, 0, index).sum().backward).sorts.total() == 1
