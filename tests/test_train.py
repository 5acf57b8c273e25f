from dataclasses import replace

import numpy as np
import pytest
import torch

from absa_bench.baselines.vanilla.model import Vanilla
from absa_bench.errors import RunFailed
from absa_bench.runner.job import jobs
from absa_bench.runner.plan import make_plan
from absa_bench.spec import CLASSES, Config
from absa_bench.systems.trained.evaluate import Checkpoints
from absa_bench.systems.trained.hardware import choose_precision
from absa_bench.systems.trained.update import Updater, shuffled_batches
from tests.helpers import (
    CPU,
    batch_of,
    build,
    demo_examples,
    items_of,
    labels_of,
    small_request,
    train,
    train_here,
    with_splits,
)
from tests.toy_data import use_toy_suites


def logits(run, split, selection):
    return np.stack(run.rows(split, selection)["logits"])


def stored_accuracy(run, split, selection):
    rows = run.rows(split, selection)
    return 100 * (logits(run, split, selection).argmax(1) == rows["gold"]).mean()


def test_each_selection_stores_the_checkpoint_that_scored_best(tiny_bert):
    (job,) = jobs(
        make_plan(small_request(tiny_bert, "epochs=4", "lr=2e-3", "eval_every=3", models=("ghi",), limit=150))
    )
    # Learning raises the score on these test items, and lowers it on these dev items.
    seen = job.task.splits["train"][:60]
    wrong = [replace(example, label=CLASSES[CLASSES.index(example.label) - 1]) for example in seen]
    run = train(with_splits(job, dev=wrong, test=seen))
    record, training = run.record, run.record.training
    assert [point.step for point in training.curve] == [*range(3, 37, 3)]
    best = {
        "dev": max(training.curve, key=lambda point: point.dev_accuracy),
        "test": max(training.curve, key=lambda point: point.test_accuracy),
        "last": training.curve[-1],
    }
    assert best["last"] != best["dev"] != best["test"]
    for selection, point in best.items():
        assert training.selected_steps[selection] == point.step
        assert stored_accuracy(run, "dev", selection) == pytest.approx(point.dev_accuracy)
        assert stored_accuracy(run, "test", selection) == pytest.approx(point.test_accuracy)
    assert (record.n_train, record.n_dev, training.train_steps) == (len(job.task.splits["train"]), 60, 36)


def test_the_earliest_checkpoint_wins_a_tie():
    checkpoints, model = Checkpoints(with_weights=["dev", "test", "last"]), torch.nn.Linear(1, 1)
    for step, (dev, test) in enumerate([(50, 40), (60, 40), (60, 70), (55, 70)]):
        model.bias.data.fill_(step)
        checkpoints.offer(model, step, {}, {"dev": dev, "test": test}, is_last=step == 3)
    biases = {rule: chosen.weights["bias"].item() for rule, chosen in checkpoints.chosen.items()}
    assert biases == {"dev": 1, "test": 2, "last": 3}


def test_weights_that_nothing_will_restore_are_not_held():
    checkpoints = Checkpoints(with_weights=["dev", "last"])
    checkpoints.offer(torch.nn.Linear(1, 1), 1, {}, {"dev": 50, "test": 50}, is_last=False)
    held = {rule: list(chosen.weights) for rule, chosen in checkpoints.chosen.items()}
    assert held == {"dev": ["weight", "bias"], "test": []}


def test_test_items_influence_nothing_that_is_chosen_on_dev(tiny_bert):
    (job,) = jobs(make_plan(small_request(tiny_bert, "epochs=3", "lr=5e-3", models=("ghi",))))
    other = with_splits(job, test=demo_examples()[-25:])
    first, second = (train(each) for each in (job, other))
    np.testing.assert_array_equal(logits(first, "dev", "dev"), logits(second, "dev", "dev"))
    assert [point.train_loss for point in first.record.training.curve] == [
        point.train_loss for point in second.record.training.curve
    ]


def test_arts_is_predicted_by_the_selected_checkpoints(tiny_bert, mirror, monkeypatch):
    use_toy_suites(mirror, monkeypatch)
    request = small_request(tiny_bert, "epochs=8", "lr=5e-3", "precision=bf16", suite="arts", datasets=("rest14",))
    (run,) = train_here(request)
    assert min(run.record.training.selected_steps.values()) < run.record.training.train_steps
    for selection in ("dev", "test", "last"):
        sources = (run.rows("arts", selection)["slice"] == "source").to_numpy()
        np.testing.assert_allclose(logits(run, "arts", selection)[sources], logits(run, "test", selection), atol=1e-5)


def test_without_dev_the_last_checkpoint_stands_in(tiny_bert):
    (run,) = train_here(small_request(tiny_bert, "epochs=3", "dev_fraction=0"))
    assert (run.record.n_train, run.record.n_dev, run.record.training.selected_steps["dev"]) == (40, 0, 9)


def test_cut_items_are_counted(tiny_bert):
    (job,) = jobs(make_plan(small_request(tiny_bert, "max_length=30")))
    whole = items_of(build("vanilla", tiny_bert), job.task.splits["test"])
    assert 0 < train(job).record.n_cut["test"] == sum(len(item.ids) > 30 for item in whole)


@pytest.mark.parametrize("bad_step", [1, 10, 11, 18])
def test_one_non_finite_loss_fails_the_run(bad_step, tiny_bert, monkeypatch):
    steps, loss = iter(range(1, 100)), Vanilla.loss
    monkeypatch.setattr(Vanilla, "loss", lambda *given: loss(*given) + (torch.inf if next(steps) == bad_step else 0))
    with pytest.raises(RunFailed, match="loss is not finite"):
        train_here(small_request(tiny_bert, "batch_size=2"))


def test_the_quick_schedule_warms_up_and_decays_and_spares_biases(tiny_bert):
    model, examples, rates = build("vanilla", tiny_bert), demo_examples(1), []
    updater = Updater(model, items_of(model, examples), 20, CPU, "float32")
    for _ in range(20):
        rates.append(updater.optimizer.param_groups[0]["lr"])
        updater.step(batch_of(model, examples), labels_of(examples))
    assert rates == pytest.approx([0, 5e-5, *np.linspace(1e-4, 0, 19)[:-1]])
    decay = {id(value): group["weight_decay"] for group in updater.optimizer.param_groups for value in group["params"]}
    for name, value in model.named_parameters():
        assert decay[id(value)] == (0 if "bias" in name or "LayerNorm" in name else 0.01), name


def test_each_epoch_meets_every_item_once_in_a_new_order():
    first, second, third, fourth = shuffled_batches(20, 16, 2, seed=1)
    assert sorted(first + second) == sorted(third + fourth) == [*range(20)]
    assert first != third
    assert first != next(shuffled_batches(20, 16, 2, seed=2))


@pytest.mark.parametrize(
    ("flags", "setting", "expected"),
    [
        ({"avx512_f": True}, "auto", "float32"),
        ({"cpu_name": "AMD EPYC", "avx512_bf16": True}, "auto", "bf16"),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True}, "auto", "float32"),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True}, "bf16", "bf16"),
        ({"cpu_name": "Intel Xeon", "avx512_bf16": True, "amx_bf16": True}, "auto", "bf16"),
        ({"amx_bf16": True}, "float32", "float32"),
    ],
)
@pytest.mark.parametrize("torch_is_old", [False, True])
def test_precision_follows_the_hardware(flags, setting, expected, torch_is_old, tiny_bert, tmp_path, monkeypatch):
    if torch_is_old:
        monkeypatch.delattr(torch.cpu, "get_capabilities", raising=False)
        monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: "amx_bf16" in flags, raising=False)
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: "avx512_bf16" in flags, raising=False)
        monkeypatch.setattr("absa_bench.devices.cpu.CPUINFO", tmp_path / "cpuinfo")
        (tmp_path / "cpuinfo").write_text(f"model name\t: {flags.get('cpu_name')}\n")
    else:
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags, raising=False)
    assert choose_precision(Config(epochs=1, lr=1, precision=setting, encoder=tiny_bert), CPU) == expected


def test_head_lr_applies_to_all_but_the_pretrained_body(tiny_bert):
    model = build("dagcn", tiny_bert, head_lr=0.5)
    rates = {id(value): group["lr"] for group in model.parameter_groups() for value in group["params"]}
    body = set(map(id, model.encoder.backbone.parameters()))
    assert rates == {id(value): 1e-4 if id(value) in body else 0.5 for value in model.parameters()}
