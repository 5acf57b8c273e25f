"""Training steps on Laptop14 at batch 16: the plain loop, PyABSA and our models take turns on the same batches."""

import argparse
import json
import pkgutil
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import torch
from plain import BATCH, PlainLoop, fetched, laptop14
from tabulate import tabulate

from absa_bench import registry
from absa_bench.data.item import Item
from absa_bench.nn import Batch
from absa_bench.nn.tokenised import load_tokenizer, tokenise, vocabulary
from absa_bench.spec import CLASSES, EncoderFiles
from absa_bench.systems.trained.hardware import choose_precision, device_name, make_repeatable
from absa_bench.systems.trained.update import Updater, shuffled_batches

CPU = torch.device("cpu")
WARM_UP = 2
Step = Callable[[list[int]], object]


class Ours:
    def __init__(self, name: str, checkpoint: EncoderFiles, examples: list[Item]) -> None:
        card, _ = registry.find_model(name)
        model_class, parses = pkgutil.resolve_name(card.target), [e.parse for e in examples if e.parse]
        config = model_class.config_class(
            **registry.recipe_settings(card, "quick", "laptop14", checkpoint),
            encoder=checkpoint,
            class_counts=tuple(sum(example.label == label for example in examples) for label in CLASSES),
            tags=vocabulary(tag for parse in parses for tag in parse.tags),
            relations=vocabulary(relation for parse in parses for relation in parse.relations),
        )
        self.items = tokenise(examples, load_tokenizer(checkpoint), config)
        self.labels = torch.tensor([CLASSES.index(example.label) for example in examples])
        self.updater = Updater(model_class(config), self.items, 1000, CPU, "float32")
        self.precisions = list(dict.fromkeys(["float32", choose_precision(config, CPU)]))

    def step(self, precision: str, chosen: list[int]) -> None:
        self.updater.bf16 = precision == "bf16"
        with deterministic():
            self.updater.step(Batch([self.items[index] for index in chosen], CPU), self.labels[chosen])

    def flops(self, chosen: list[int]) -> int:
        """Of the matrix products that vanilla really does: its last layer has keys and values for all tokens."""
        encoder, tokens = self.updater.model.config.encoder, sum(len(self.items[index].ids) for index in chosen)
        return 6 * encoder.width**2 * ((12 * encoder.layers - 10) * tokens + 10 * len(chosen))


@contextmanager
def deterministic() -> Iterator[None]:
    """Ours runs so, as in a real training. The plain loop does not."""
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@contextmanager
def pyabsa(python: str, spacy_model: str, checkpoint: EncoderFiles, examples: list[Item]) -> Iterator[Step]:
    items = [(f"{e.text[: e.start]}$T${e.text[e.end :]}", e.aspect, e.label) for e in examples]
    script = Path(__file__).with_name("pyabsa_peer.py").resolve()
    arguments = [python, script, checkpoint.folder, spacy_model, str(torch.get_num_threads())]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with TemporaryDirectory() as folder, subprocess.Popen(arguments, cwd=folder, **pipes) as peer:

        def ask(message: object) -> None:
            print(json.dumps(message), file=peer.stdin, flush=True)
            if not peer.stdout.readline():
                raise SystemExit("PyABSA has ended; its error is above.")

        ask(items)
        yield lambda chosen: ask("step")  # it pads every item to 80, so which ones it takes does not matter
        peer.kill()


def gemm_rate(width: int) -> float:
    """Floating-point operations a second, in a product of the feed-forward block's shape."""
    left, right = torch.randn(448, width), torch.randn(4 * width, width)
    started = perf_counter()
    for _ in range(10):
        left @ right.T
    return 10 * 2 * left.numel() * len(right) / (perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="minilm")
    parser.add_argument("--models", default="ghi,mambaforgcn,dagcn,textgt,mlfm", help="besides vanilla")
    parser.add_argument("--steps", type=int, default=12)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--pyabsa", nargs=2, metavar=("PYTHON", "SPACY_MODEL"), help="of PyABSA's own environment")
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    checkpoint, examples = fetched(options.encoder), laptop14()["train"]
    make_repeatable(1, CPU)
    torch.use_deterministic_algorithms(False)

    ours = {name: Ours(name, checkpoint, examples) for name in ["vanilla", *filter(None, options.models.split(","))]}
    steps: dict[tuple[str, str], Step] = {("plain loop", "float32"): PlainLoop(checkpoint, {"train": examples}).step}
    seconds, rates = defaultdict(float), []
    batches = list(shuffled_batches(len(examples), BATCH, 1, seed=1))[: WARM_UP + options.steps]
    with ExitStack() as stack:
        if options.pyabsa:
            steps["PyABSA", "float32"] = stack.enter_context(pyabsa(*options.pyabsa, checkpoint, examples))
        steps |= {(name, p): partial(model.step, p) for name, model in ours.items() for p in model.precisions}
        for index, chosen in enumerate(batches):
            for key, step in steps.items():
                started = perf_counter()
                step(chosen)
                seconds[key] += (perf_counter() - started) * (index >= WARM_UP)
            rates.append(gemm_rate(checkpoint.width))

    peers = [key for key in seconds if key[0] not in ours]
    rows = [
        (*key, 1000 * own / options.steps, *(seconds[peer] / own for peer in peers), own / seconds["vanilla", key[1]])
        for key, own in seconds.items()
    ]
    tokens = [len(ours["vanilla"].items[index].ids) for chosen in batches[WARM_UP:] for index in chosen]
    every = statistics.fmean(len(item.ids) for item in ours["vanilla"].items)
    print(f"{checkpoint.name} on {device_name(CPU)}, threads: {options.threads}, steps: {options.steps}")
    print(f"Tokens an item: {statistics.fmean(tokens):.1f} in these batches, {every:.1f} in all")
    headings = ["", "Precision", "ms", *(f"Speed / {name}" for name, _ in peers), "Time / vanilla"]
    print(tabulate(rows, headings, tablefmt="pipe", floatfmt=("", "", ".0f", ".2f", ".2f", ".2f")))
    reached = sum(map(ours["vanilla"].flops, batches[WARM_UP:])) / seconds["vanilla", "float32"]
    rate = statistics.median(rates)
    print(f"Vanilla in float32 reaches {reached / rate:.0%} of the GEMM rate of {rate / 1e9:.0f} GFLOP/s")


if __name__ == "__main__":
    main()
