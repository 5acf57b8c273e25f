"""Roughly what a training takes, from its sizes and a moment's timing of this CPU."""

from functools import cache
from time import perf_counter

import torch

from absa_bench.spec import Config, EncoderFiles
from absa_bench.systems.protocol import BASE_MEMORY, Sizes, Slot
from absa_bench.systems.trained.hardware import choose_precision

TOKENS = {"demo": 19, "mams": 36, "twitter": 33}  # in an average pair
USUAL_TOKENS = 27
GEMM_SHARE = {"float32": 0.6, "bf16": 0.26}  # of the matrix-product rate that a whole step reaches
WIDE_SHARE = 1.2  # how much more of it an encoder as wide as BERT-base reaches
SECOND_THREAD = 0.5  # what each further thread adds
GPU_STEP_SECONDS = 0.06  # for a base-size encoder. Runs that share a GPU take longer
VECTOR_ITEM_SECONDS = 0.004
HEAD_LAYERS = 6  # the largest head, in encoder layers


def memory(encoder: EncoderFiles | None) -> int:
    """Bytes: the libraries, and six copies of the weights (gradients, moments, checkpoints)."""
    weights = 12 * encoder.width**2 * (encoder.layers + HEAD_LAYERS) if encoder else 0
    return BASE_MEMORY + 6 * 4 * weights


def seconds(config: Config, head_cost: float, sizes: Sizes, slot: Slot) -> float:
    encoder = config.encoder
    if encoder is None:
        return 0
    trained = config.epochs * sizes.train
    evaluations = trained / config.batch_size / config.eval_every if config.eval_every else config.epochs
    predicted = evaluations * (sizes.dev + sizes.test) + 2 * sizes.further_tests
    if slot.device != "cpu":
        return GPU_STEP_SECONDS * (trained + predicted / 6) / config.batch_size

    if encoder.vectors:
        return VECTOR_ITEM_SECONDS * (trained + predicted / 6)
    weights = 12 * encoder.width**2 * (encoder.layers + head_cost)
    forward_flops = 2 * weights * TOKENS.get(sizes.dataset, USUAL_TOKENS)
    precision = choose_precision(config, torch.device("cpu"))
    on_one_thread = forward_flops * (3 * trained / _flops(precision) + predicted / _flops("float32"))
    if encoder.width >= 768:
        on_one_thread /= WIDE_SHARE
    return on_one_thread / (1 + SECOND_THREAD * (slot.threads - 1))


@cache
def _flops(precision: str) -> float:
    """What one thread sustains in a training step."""
    dtype = torch.bfloat16 if precision == "bf16" else torch.float32
    left, right = torch.ones(448, 768, dtype=dtype), torch.ones(768, 768, dtype=dtype)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    timings = []
    for _ in range(16):  # enough for one of them to go undisturbed on a busy machine
        started = perf_counter()
        left @ right
        timings.append(perf_counter() - started)
    torch.set_num_threads(threads)
    return GEMM_SHARE[precision] * 2 * left.numel() * len(right) / min(timings)
