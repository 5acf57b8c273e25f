"""What must hold for every trainable model, on every kind of encoder."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from absa_bench import registry
from absa_bench.baselines.majority.model import MostFrequent
from absa_bench.data.item import Parse
from absa_bench.nn import Batch
from absa_bench.systems.trained.evaluate import predict
from absa_bench.systems.trained.update import Updater
from tests.helpers import CPU, batch_of, build, demo_examples, example_of, items_of, labels_of, touchpad

MODELS = [name for name, card in registry.cards().items() if card.encoder]
# A softmax cancels whatever is the same for all of its keys.
NO_GRADIENT = re.compile(r".*(\.key\.bias|\.relation_bias\.bias)")


def on(*architectures, names=MODELS):
    return [
        (name, each)
        for name in names
        for each in architectures
        if each != "glove" or registry.find_model(name)[0].glove
    ]


def awkward_examples():
    forest = Parse(("NN",) * 4, (0, 1, 0, 3), ("root", "dep", "root", "dep"))
    alone = Parse(("NN",), (0,), ("root",))
    longest = max(demo_examples(), key=lambda example: len(example.words))
    return [
        touchpad(),
        example_of("good food bad wine", "wine", parse=forest),
        example_of("food", "food", parse=alone),
        longest,
    ]


@pytest.mark.parametrize(("name", "architecture"), on("bert", "roberta", "deberta", "glove"))
def test_logits_do_not_depend_on_padding_or_batch_mates(name, architecture, tiny):
    model, examples = build(name, tiny(architecture)), awkward_examples() + demo_examples(4)
    with torch.no_grad():
        alone = torch.cat([model(batch_of(model, [example])) for example in examples])
        torch.testing.assert_close(model(batch_of(model, examples)), alone, atol=1e-5, rtol=1e-4)
        torch.testing.assert_close(model(batch_of(model, examples[::-1])).flip(0), alone, atol=1e-5, rtol=1e-4)
    assert alone.std(0).min() > 1e-3


@pytest.mark.parametrize(
    ("name", "architecture"), on("bert", "deberta", "glove", names=registry.with_ablations(tuple(MODELS)))
)
def test_every_parameter_gets_a_gradient(name, architecture, tiny):
    model, examples = build(name, tiny(architecture)), demo_examples(16)
    model.loss(batch_of(model, examples), labels_of(examples)).backward()
    idle = [key for key, value in model.named_parameters() if value.grad is None or value.grad.abs().max() < 1e-8]
    assert [key for key in idle if not NO_GRADIENT.fullmatch(key)] == []


@pytest.mark.parametrize(("name", "architecture"), on("bert", "glove"))
def test_fits_32_items(name, architecture, tiny):
    model, examples = build(name, tiny(architecture), lr=5e-3, schedule="constant").train(), demo_examples(32)
    items, labels = items_of(model, examples), labels_of(examples)
    updater, batch = Updater(model, items, 100, CPU, "float32"), Batch(items, CPU)
    for _ in range(30):
        for _ in range(10):
            updater.step(batch, labels)
        if (predicted := predict(model, items, CPU).argmax(1).tolist()) == labels.tolist():
            break
    assert predicted == labels.tolist()


@pytest.mark.parametrize("architecture", ["bert", "deberta"])
@pytest.mark.parametrize("name", MODELS)
def test_bf16_gives_nearly_the_float32_loss_and_finite_gradients(name, architecture, tiny):
    model, examples = build(name, tiny(architecture)), awkward_examples()
    exact = model.loss(batch_of(model, examples), labels_of(examples))
    with torch.autocast("cpu", torch.bfloat16):
        rough = model.loss(batch_of(model, examples), labels_of(examples))
    rough.backward()
    assert rough.item() == pytest.approx(exact.item(), rel=0.05)
    assert all(value.grad.isfinite().all() for value in model.parameters())


@pytest.mark.parametrize(
    "name", [name for name in MODELS if name not in ("vanilla", "aspect-mean", "aspect-mlp", "lcf")]
)
def test_graph_models_read_the_parse(name, tiny_bert):
    model, example = build(name, tiny_bert), touchpad()
    other = replace(example, parse=replace(example.parse, heads=(3, 5, 4, 0, 4)))
    first, second = model(batch_of(model, [example, other]))
    assert (first - second).abs().max() > 1e-4


@pytest.mark.parametrize("name", ["vanilla", "aspect-mean"])
def test_the_plain_models_add_only_a_linear_map(name, tiny_bert):
    model = build(name, tiny_bert)
    assert sum(value.numel() for key, value in model.named_parameters() if not key.startswith("encoder.")) == 32 * 3 + 3


def test_aspect_mean_classifies_the_mean_of_the_aspects_subwords_in_the_sentence(tiny_bert):
    """Against transformers' own tokenizer and encoder: [CLS] the touch ##pad works really well [SEP] touch ##pad."""
    model, item = build("aspect-mean", tiny_bert), touchpad()
    pair = AutoTokenizer.from_pretrained(tiny_bert.folder)(item.text, item.aspect, return_tensors="pt")
    states = AutoModel.from_pretrained(tiny_bert.folder)(**pair).last_hidden_state[0]
    expected = model.classify[1](states[2:4].mean(0))
    torch.testing.assert_close(model(batch_of(model, [item]))[0], expected, atol=1e-5, rtol=1e-4)
    assert model.classify[0].p == 0.1


def test_majority_predicts_the_most_frequent_class():
    predictions = MostFrequent(class_counts=(2, 7, 0)).predict(demo_examples(3))
    assert predictions.labels.tolist() == [1, 1, 1]
    assert np.isfinite(predictions.logits).all()
