"""The models and encoders to try on a GPU. One case of each model is quick; the rest are marked slow."""

import pytest

from absa_bench import registry

CARDS = {name: card for name, card in registry.cards().items() if card.encoder}
WITH_PRESETS = [name for name, (card, _) in registry.models().items() if card.encoder]
ON_VECTORS = [name for name, card in CARDS.items() if card.glove]
ARCHITECTURES = ["bert", "deberta", "roberta", "distilbert", "modernbert"]


def slow(cases):
    return [pytest.param(*case, marks=pytest.mark.slow(offline=True)) for case in cases]


EVERY_MODEL = [
    *((name, "bert") for name in CARDS),
    (ON_VECTORS[0], "glove"),
    *slow((name, "glove") for name in ON_VECTORS[1:]),
    *slow((name, "deberta") for name in WITH_PRESETS),
]
