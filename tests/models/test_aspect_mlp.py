"""The aspect-pooling MLP against its equations on transformers' own encoder, and against worked values."""

import pytest
import torch
from torch import nn

from tests.helpers import batch_of, build, touchpad
from tests.models.heads import assert_model_matches, base_sized_head, count, paper_config, plain_states


def plain_logits(model, example, drop):
    h, aspect = plain_states(model.encoder, model.config, example, paired=False)
    z = torch.stack([max(drop(h[i, channel], 0.5) for i in aspect) for channel in range(h.shape[1])])
    return model.classify[3](drop(model.classify[0](z).relu(), 0.3))


@pytest.mark.parametrize("architecture", ["bert", "roberta"])
def test_model_matches_the_equations(tiny, architecture):
    assert_model_matches(plain_logits, build("aspect-mlp", tiny(architecture)))


def test_the_maximum_leaves_other_positions_out_and_follows_the_dropout(tiny_bert):
    """the [touch ##pad] works really well"""
    model, states = build("aspect-mlp", tiny_bert), torch.full((1, 6, 3), 9.0)
    states[0, 1:3] = torch.tensor([[1, -2, 0.5], [0, -1, 3]])
    model.encoder.forward, model.classify = lambda _: states, nn.Identity()
    assert model(batch_of(model, [touchpad()])).tolist() == [[1, -1, 3]]
    model.train()
    assert {model(batch_of(model, [touchpad()]))[0, 1].item() for _ in range(50)} == {0, -2}
    assert {model(batch_of(model, [touchpad()]))[0, 2].item() for _ in range(50)} == {0, 1, 6}


def test_parameter_count(tiny_bert, monkeypatch):
    assert count(base_sized_head("aspect-mlp", tiny_bert, monkeypatch)) == 592_899


def test_released_settings():
    config = paper_config("aspect-mlp", "rest14")
    assert (config.epochs, config.lr, config.batch_size, config.weight_decay) == (20, 2e-5, 64, 0.01)
    assert (config.warmup, config.schedule, config.clip) == (0.01, "constant", 0)
