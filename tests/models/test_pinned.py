"""A model's stored runs stay valid until its card's version changes, so its numbers must not change before.

If this fails after a change that was meant, raise `version` in the card and pin the new values.
"""

import pytest
import torch

from absa_bench import registry
from absa_bench.nn import Batch
from absa_bench.systems.trained.update import Updater
from tests.helpers import CPU, build, demo_examples, items_of, labels_of

# (model, version, encoder): the first item's logits, then the first three losses.
PINNED = {
    ("aspect-mean", 1, "bert"): [-0.3219, -0.0653, 0.0688, 1.0656, 0.8661, 0.8009],
    ("aspect-mlp", 1, "bert"): [-0.656, -0.1895, -0.1149, 1.0356, 1.1949, 1.0786],
    ("lcf", 1, "bert"): [-1.9205, 0.3353, 0.574, 1.8188, 1.4414, 1.1872],
    ("rgat", 1, "bert"): [-0.0735, -0.0579, -0.0403, 1.1042, 1.0121, 0.9621],
    ("dualgcn", 1, "bert"): [-0.1172, 0.0876, -0.0958, 1.8252, 1.8039, 1.8515],
    ("ssegcn", 1, "bert"): [0.144, 0.0138, 0.0858, 1.0649, 1.0032, 0.9678],
    ("dagcn", 1, "bert"): [0.2141, -0.0099, 0.2034, 1.0356, 0.9999, 0.9851],
    ("dagcn", 1, "glove"): [0.2392, 0.0181, 0.572, 2.2033, 2.2036, 2.2016],
    ("mlfm", 1, "bert"): [-0.1697, 0.0241, -0.2447, 1.157, 0.7838, 0.8412],
    ("textgt", 1, "bert"): [-0.0335, 0.2887, -0.541, 1.3018, 1.1421, 0.981],
    ("textgt", 1, "glove"): [-0.6124, 1.2712, -0.9344, 2.6138, 0.3442, 1.087],
    ("vanilla", 1, "bert"): [-0.137, -0.0798, 0.0715, 1.1274, 1.0287, 0.9071],
    ("ghi", 1, "bert"): [-0.6223, 0.3618, -0.6699, 1.2525, 1.1885, 0.7792],
    ("mambaforgcn", 2, "bert"): [0.0025, -0.5668, -0.7124, 1.1544, 1.0608, 0.8611],
    ("mambaforgcn", 2, "glove"): [-0.3577, -0.3712, -0.1397, 1.2556, 0.963, 0.9014],
}


def numbers(name, checkpoint):
    model, examples = build(name, checkpoint, lr=1e-3, warmup=0), demo_examples(8)
    items = items_of(model, examples)
    with torch.no_grad():
        logits = model(Batch(items, CPU))[0].tolist()
    updater = Updater(model.train(), items, 10, CPU, "float32")
    return logits + [updater.step(Batch(items, CPU), labels_of(examples)).item() for _ in range(3)]


@pytest.mark.parametrize(
    ("name", "architecture"),
    [
        (name, kind)
        for name, card in registry.cards().items()
        for kind in ("bert", "glove")
        if card.glove or (card.encoder and kind == "bert")
    ],
)
def test_logits_and_first_losses(name, architecture, tiny):
    key = name, registry.cards()[name].version, architecture
    assert numbers(name, tiny(architecture)) == pytest.approx(PINNED[key], abs=5e-4)
