"""LCF against its plain transcription on transformers' own encoder, and against worked values."""

import pytest
import torch

from absa_bench.baselines.lcf.model import context_mask, context_weights
from tests.helpers import build, items_of, touchpad
from tests.models import plain_lcf as plain
from tests.models.heads import assert_model_matches, base_sized_head, count, paper_config, plain_states


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [("bert", {}), ("bert", {"focus": "cdm", "srd": 1}), ("bert", {"dual": True, "srd": 0}), ("roberta", {})],
)
def test_model_matches_the_equations(tiny, architecture, settings):
    def plain_logits(model, example, drop):
        g, _ = plain_states(model.encoder, model.config, example, paired=True)
        local_encoder = model.local_encoder if model.config.dual else model.encoder
        return plain.logits(model, g, *plain_states(local_encoder, model.config, example, paired=False), drop)

    assert_model_matches(plain_logits, build("lcf", tiny(architecture), dropout=0.2, **settings))


def test_worked_example(tiny_bert):
    """[CLS] the [touch ##pad] works really well [SEP]"""
    (item,) = items_of(build("lcf", tiny_bert), [touchpad()])
    assert context_mask(item, 1).tolist() == [0, 1, 1, 1, 1, 0, 0, 0]
    assert context_weights(item, 1).tolist() == [0, 0.75, 0.875, 1, 0.875, 0.75, 0.625, 0]


def test_only_the_head_starts_afresh(tiny_bert):
    model, pretrained = build("lcf", tiny_bert, dual=True), build("vanilla", tiny_bert).encoder.state_dict()
    for encoder in (model.encoder, model.local_encoder):
        torch.testing.assert_close(encoder.state_dict(), pretrained, rtol=0, atol=0)
    assert 0.9 < model.join.weight.abs().max() / (6 / (64 + 32)) ** 0.5 <= 1  # Xavier's bound


def test_parameter_count(tiny_bert, monkeypatch):
    assert count(base_sized_head("lcf", tiny_bert, monkeypatch)) == 3_545_091


def test_released_settings():
    config = paper_config("lcf", "rest14")
    assert (config.focus, config.srd, config.dual, config.dropout) == ("cdw", 3, False, 0)
    assert (config.epochs, config.lr, config.batch_size, config.max_length) == (5, 2e-5, 16, 85)
    assert (config.optimizer, config.weight_decay, config.decay_biases) == ("adam", 1e-5, True)
