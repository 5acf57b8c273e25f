"""For testing a head apart from its encoder."""

import copy
import pkgutil
from dataclasses import replace
from types import SimpleNamespace

import torch
from torch import nn
from torch.testing import assert_close

from absa_bench import registry
from absa_bench.data.item import Parse
from absa_bench.nn.encoder import Encoding
from tests.helpers import batch_of, build, demo_examples, example_of, tokenizer_of, touchpad


def assert_head_matches(plain_logits, model, examples):
    """Compares logits, and gradients for the head's weights and the encoder's states, with float64 ones.

    Dropout is replaced by scaling with 1 - rate, so that its places and rates are compared too. The
    pooled vector is the tanh of the first state.
    """
    torch.manual_seed(0)
    batch, width = batch_of(model, examples), model.encoder.width
    del model.encoder
    for parameter in model.parameters():  # so that no term is negligible
        parameter.data += torch.randn_like(parameter) * (0.1 if parameter.shape[-1] >= width else 0.5)
    twin = copy.deepcopy(model).double()
    scale_for_dropout(model)
    states = torch.randn(sum(batch.sentence.lengths), width, requires_grad=True)
    model.encoder = SimpleNamespace(encode=lambda _: Encoding(states, None, batch.sentence.pad(states)[:, 0].tanh()))

    pairs = zip(states.double().split(batch.sentence.lengths), batch.items, strict=True)
    expected = torch.stack([plain_logits(twin, h, item, lambda x, rate: x * (1 - rate)) for h, item in pairs])
    actual, direction = model(batch), torch.randn(expected.shape)
    assert_close(actual, expected.float(), rtol=1e-4, atol=1e-4)

    def gradients(logits, module):
        inputs = {"states": states, **dict(module.named_parameters())}
        return dict(zip(inputs, torch.autograd.grad((logits * direction).sum(), list(inputs.values())), strict=True))

    ours, theirs = gradients(actual, model), gradients(expected, twin)
    for name, gradient in theirs.items():
        assert (ours[name] - gradient).norm() <= 1e-3 * gradient.norm() + 1e-5, name


def assert_model_matches(plain_logits, model):
    """The same for a model that reads its encoder in its own way: logits, and the gradients of all weights."""
    torch.manual_seed(0)
    for parameter in model.parameters():  # so that two encoders differ, and no term is negligible
        parameter.data += 0.1 * torch.randn_like(parameter)
    twin = copy.deepcopy(model).double()
    for name, part in model.named_children():
        if "encoder" not in name:
            scale_for_dropout(part)
    expected = torch.stack([plain_logits(twin, example, lambda x, rate: x * (1 - rate)) for example in examples()])
    actual, direction = model(batch_of(model, examples())), torch.randn(expected.shape)
    assert_close(actual, expected.float(), rtol=1e-4, atol=1e-4)
    for logits in (actual, expected):
        (logits * direction).sum().backward()
    for (name, ours), theirs in zip(model.named_parameters(), twin.parameters(), strict=True):
        assert (ours.grad - theirs.grad).norm() <= 1e-3 * theirs.grad.norm() + 1e-5, name


def scale_for_dropout(model):
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.register_forward_hook(lambda module, inputs, _: inputs[0] * (1 - module.p))


def plain_states(encoder, config, example, paired):
    """By transformers' own layout and forward pass: the states of all positions, and the aspect's positions."""
    tokenizer = tokenizer_of(config.encoder)
    words = [tokenizer.prefix + word for word in example.words]
    aspect = [words[index] for index in example.aspect_words] if paired else None
    inputs = tokenizer.tokenizer(words, aspect, is_split_into_words=True, return_tensors="pt")
    places = enumerate(zip(inputs.sequence_ids(), inputs.word_ids(), strict=True))
    inside = [position for position, (segment, word) in places if segment == 0 and word in example.aspect_words]
    return encoder.backbone(**inputs).last_hidden_state[0], inside


def paper_config(name, dataset):
    card = registry.cards()[name]
    return pkgutil.resolve_name(card.target).config_class(**registry.recipe_settings(card, "paper", dataset, None))


def base_sized_head(name, checkpoint, monkeypatch):
    """On an encoder of width 768 with 12 heads, and without memory for its weights."""
    model = build(name, checkpoint)
    monkeypatch.setattr(f"{type(model).__module__}.Encoder", lambda *_, **__: SimpleNamespace(width=768, heads=12))
    with torch.device("meta"):
        return type(model)(model.config)


def with_parse(example, **changes):
    return replace(example, parse=replace(example.parse, **changes))


def examples():
    """With a forest, a single word, and a sentence that `max_length=20` cuts on both sides."""
    forest = replace(with_parse(touchpad(), heads=(2, 0, 0, 5, 3)), aspect_words=range(2, 5), label="neutral")
    alone = example_of("food", "food", "negative", Parse(("NN",), (0,), ("root",)))
    star = Parse(("NN",) * 25, (13,) * 12 + (0,) + (13,) * 11 + (24,), ("det", "nsubj", "advmod", "new", "det") * 5)
    cut = example_of("the touchpad works " * 4 + "food" + " really touchpad well" * 4, "food", parse=star)
    return [touchpad(), forest, alone, cut, *demo_examples(1)]


def count(module):
    return sum(parameter.numel() for parameter in module.parameters())
