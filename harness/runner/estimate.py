"""Roughly how long a grid takes, from its sizes and a moment's timing of this CPU."""

from functools import cache
from time import perf_counter

import torch

from absa_bench.runner.grid import Experiment
from absa_bench.runner.resources import Slot
from absa_bench.train.hardware import choose_precision

TOKENS = {"demo": 19, "mams": 36, "twitter": 33}  # in an average pair
USUAL_TOKENS = 27
GEMM_SHARE = {"float32": 0.6, "bf16": 0.33}  # of the matrix-product rate that a whole step reaches
SECOND_THREAD = 0.5  # what each further thread adds
GPU_STEP_SECONDS = 0.06  # a guess for a base-size encoder: no GPU has been measured
VECTOR_ITEM_SECONDS = 0.004
START_SECONDS = 8


def grid_seconds(runs: list[Experiment], slots: list[Slot], limit: int | None) -> float:
    seconds = [_run_seconds(experiment, slots[0], limit) for experiment in runs]
    return START_SECONDS + max(sum(seconds) / len(slots), *seconds, 0)


def _run_seconds(experiment: Experiment, slot: Slot, limit: int | None) -> float:
    config, dataset, encoder = experiment.config, experiment.dataset, experiment.config.encoder
    if encoder is None:
        return 0
    train, dev, test, arts = (
        min(source.n_items, limit or source.n_items) if source else 0
        for source in (dataset.train, dataset.dev, dataset.test, dataset.arts)
    )
    if not dev:
        train, dev = round(train * (1 - config.dev_fraction)), round(train * config.dev_fraction)
    trained = config.epochs * train
    evaluations = trained / config.batch_size / config.eval_every if config.eval_every else config.epochs
    predicted = evaluations * (dev + test) + 2 * arts
    if slot.device != "cpu":
        return GPU_STEP_SECONDS * (trained + predicted / 6) / config.batch_size

    if encoder.vectors:
        return VECTOR_ITEM_SECONDS * (trained + predicted / 6)
    weights = 12 * encoder.width**2 * (encoder.layers + experiment.card.head_cost)
    forward_flops = 2 * weights * TOKENS.get(dataset.name, USUAL_TOKENS)
    precision = choose_precision(config, torch.device("cpu"))
    seconds = forward_flops * (3 * trained / _flops(precision) + predicted / _flops("float32"))
    return seconds / (1 + SECOND_THREAD * (slot.threads - 1))


@cache
def _flops(precision: str) -> float:
    """What one thread sustains in a training step."""
    left, right = (torch.ones(rows, 768, dtype=torch.bfloat16 if precision == "bf16" else None) for rows in (448, 768))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    seconds = []
    for _ in range(4):
        started = perf_counter()
        left @ right
        seconds.append(perf_counter() - started)
    torch.set_num_threads(threads)
    return GEMM_SHARE[precision] * 2 * left.numel() * len(right) / min(seconds)
