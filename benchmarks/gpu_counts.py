"""Counts what one update asks of a GPU, on the tests' pretend CUDA device. These are counts, not timings.

Ends with status 1 if a target is missed.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from gpu_shared import VOCABULARIES, helpers, our_step, random_encoder
from plain import BATCH, PlainLoop
from tabulate import tabulate

from absa_bench import registry
from absa_bench.spec import EncoderFiles
from tests.pretend_cuda import CUDA, Counts, pretend_cuda

PLAIN = "plain loop"
MOST_SORTS = 10
NARROW = {"hidden_size": 96, "intermediate_size": 384, "vocab_size": 1000}  # the counts depend on depth, not width


def count(name: str, encoder: EncoderFiles) -> Counts:
    items, chosen = helpers.demo_examples(BATCH), list(range(BATCH))
    with pretend_cuda() as device:
        if name == PLAIN:
            step = PlainLoop(encoder, {"train": items}, CUDA).step
        else:
            step = our_step(name, encoder, items, CUDA)
        step(chosen)  # the first also makes the optimiser's state
        return device.count(partial(step, chosen))


def missed_targets(name: str, ours: Counts, plain: Counts) -> list[str]:
    missed = []
    if name == "vanilla" and ours.operations.total() > plain.operations.total():
        missed.append("has more operations than the plain loop")
    if ours.sorts.total() > (0 if name == "vanilla" else MOST_SORTS):
        missed.append("sorts too often")
    if ours.waits:
        missed.append("waits for the host")
    return missed


def main() -> None:
    models = [name for name, card in registry.cards().items() if card.encoder]
    rows, missed = [], []
    with TemporaryDirectory() as root:
        for architecture in VOCABULARIES:
            encoder = random_encoder(architecture, Path(root), **NARROW)
            counts = {name: count(name, encoder) for name in [PLAIN, *models]}
            for name, own in counts.items():
                rows.append((name, architecture, own.operations.total(), own.sorts.total(), own.waits.total()))
            for name in models:
                missed += [
                    f"{name} on {architecture} {how}." for how in missed_targets(name, counts[name], counts[PLAIN])
                ]
    print(tabulate(rows, ["An update", "Encoder", "Operations", "Sorts", "Waits"], tablefmt="pipe", intfmt=","))
    if missed:
        raise SystemExit("\n".join(missed))


if __name__ == "__main__":
    main()
