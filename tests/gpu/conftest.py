"""A test that takes `on_gpu` runs on a pretend CUDA device, and again on a real GPU where there is one."""

from contextlib import contextmanager, nullcontext
from functools import partial

import pytest
import torch

from absa_bench.devices import find_devices
from absa_bench.systems.trained.hardware import make_repeatable
from tests.pretend_cuda import CPU, CUDA, pretend_cuda


def pytest_collection_modifyitems(config, items):
    """Deselected, since a skipped test fails CI."""
    if not (torch.cuda.is_available() or torch.backends.mps.is_available()):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("gpu")])
        items[:] = [item for item in items if not item.get_closest_marker("gpu")]


@pytest.fixture(autouse=True)
def deterministic():
    """As in a training, where it decides what sorts."""
    before = torch.are_deterministic_algorithms_enabled()
    make_repeatable(0, CPU)
    yield
    torch.use_deterministic_algorithms(before)


@contextmanager
def _pretend():
    with pretend_cuda():
        yield CUDA


@pytest.fixture(params=["pretend", pytest.param("real", marks=pytest.mark.gpu)])
def on_gpu(request):
    """`with on_gpu() as device:`"""
    if request.param == "pretend":
        return _pretend
    device = torch.device(find_devices("auto")[0])
    if device.type == "cuda":
        torch.cuda.init()  # the pretend device may have left torch believing that this is done
    make_repeatable(0, device)
    return partial(nullcontext, device)
