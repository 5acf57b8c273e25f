"""Which devices are used, and what is said of the others."""

import sys

import pytest
import torch

from absa_bench import devices
from absa_bench.devices import choose_devices, trial
from absa_bench.devices.trial import Trial, try_devices, try_here
from absa_bench.errors import BenchError
from tests.made_up_machine import CU126, CU130, NO_KERNELS, describe_machine
from tests.pretend_cuda import pretend_cuda


@pytest.mark.parametrize(
    ("card", "cuda", "reason", "ending"),
    [
        ("NVIDIA GeForce RTX 4090, 8.9, 581.15", None, "built without CUDA", f"Run: {CU126}"),
        ("NVIDIA GeForce RTX 5090, 12.0, 581.15", None, "built without CUDA", f"Run: {CU130}"),
        ("NVIDIA A100-SXM4-40GB, 8.0, 535.104.05", "13.0", "driver 535 is too old", f"Run: {CU126}"),
        ("NVIDIA B200, 10.0, 570.86.10", "13.0", "driver 570 is too old", f"to 580 or later, and run: {CU130}"),
        ("Tesla T4, 7.5, 515.43.04", "12.6", "driver 515 is too old", f"to 525 or later, and run: {CU126}"),
        ("Tesla K80, 3.7, 470.256.02", "13.0", "driver 470 is too old", "no build for its compute capability, 3.7."),
        ("NVIDIA H100, 9.0, 580.65.06", "13.0", "CUDA does not start", 'torch.cuda.init()"'),
    ],
)
def test_a_card_that_torch_does_not_see_is_named_with_its_remedy(card, cuda, reason, ending, monkeypatch):
    describe_machine(monkeypatch, f"echo '{card}'; echo '{card}'", cuda)
    choice = choose_devices("auto")
    (note,) = choice.notes
    assert [each.device for each in choice.usable] == ["cpu"]
    assert note.startswith(f"The {card.partition(',')[0]} cannot be used")
    assert reason in note
    assert note.endswith(ending)
    with pytest.raises(BenchError, match=reason):
        choose_devices("cuda")
    assert choose_devices("cpu").notes == []


def test_a_hidden_card_needs_no_install(monkeypatch):
    describe_machine(monkeypatch, "echo 'Tesla T4, 7.5, 580.65.06'", "13.0")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    (note,) = choose_devices("auto").notes
    assert note == "The Tesla T4 cannot be used: CUDA_VISIBLE_DEVICES hides it. Unset that to use it."


@pytest.mark.parametrize("script", ["exit 9", "echo 'No devices were found'", "echo 'GRID, [N/A], 535.1'"])
def test_a_driver_that_lists_no_card_is_mentioned(script, monkeypatch, caplog):
    describe_machine(monkeypatch, script, "13.0")
    assert devices.unseen_cards() == []
    assert "lists no card" in caplog.text


def test_a_card_without_kernels_is_left_out_and_only_auto_goes_on_to_the_cpu(monkeypatch):
    old = Trial(device="cuda:0", capability=(7, 0), fault=NO_KERNELS)
    describe_machine(monkeypatch, "echo 'Tesla V100, 7.0, 580.65.06'", "13.0", [old, Trial(device="cuda:1")])
    choice = choose_devices("cuda")
    assert [each.device for each in choice.usable] == ["cuda:1"]
    assert choice.notes == [f"cuda:0 cannot be used: {NO_KERNELS}. Run: {CU126}"]

    describe_machine(monkeypatch, "echo 'Tesla V100, 7.0, 580.65.06'", "13.0", [old])
    assert [each.device for each in choose_devices("auto").usable] == ["cpu"]
    with pytest.raises(BenchError, match="cu126"):
        choose_devices("cuda")


def test_a_trial_computes_on_the_device_and_reads_its_free_memory(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (5, 9))
    with pretend_cuda() as device:
        assert try_here("cuda:0") == Trial(device="cuda:0", name="pretend", capability=(9, 0), free_memory=5)
        assert device.counts.operations["mm"] == 1


@pytest.mark.slow(offline=True)
def test_a_trial_in_its_own_process_reports_torchs_error():
    (absent,) = try_devices(["cuda:99"])
    assert absent.fault
    assert "died" not in absent.fault


@pytest.mark.parametrize(("code", "fault"), [("raise SystemExit(7)", "status 7"), ("while True: pass", "no answer")])
def test_a_trial_that_dies_or_hangs_is_a_fault(code, fault, monkeypatch):
    monkeypatch.setattr(trial, "COMMAND", (sys.executable, "-S", "-c", code))
    monkeypatch.setattr(trial, "TRIAL_SECONDS", 0.1 if fault == "no answer" else 60)
    assert fault in try_devices(["cuda:0"])[0].fault


@pytest.mark.gpu
def test_this_machines_gpus_pass_their_trial():
    choice = choose_devices("auto")
    assert choice.notes == []
    assert "cpu" not in [each.device for each in choice.usable]
