"""SSEGCN against its plain transcription and worked values."""

import pytest
import torch
from torch.testing import assert_close

from absa_bench.baselines.ssegcn.model import syntactic_masks
from tests.helpers import batch_of, build, touchpad
from tests.models import plain_ssegcn as plain
from tests.models.heads import assert_head_matches, base_sized_head, count, examples, paper_config, with_parse


def test_head_matches_the_equations(tiny_bert):
    without_edges = with_parse(touchpad(), heads=(3, 0, 0, 5, 3))
    assert_head_matches(plain.logits, build("ssegcn", tiny_bert, max_length=20), [*examples(), without_edges])


def test_worked_example(tiny_bert):
    """the [touch ##pad] works really well"""
    model = build("ssegcn", tiny_bert)
    masks = syntactic_masks(batch_of(model, [touchpad()]))
    assert masks[0, :, 1].int().tolist() == [
        [1, 1, 1, 1, 1, 1],
        [1, 0, 0, 1, 0, 0],
        [1, 0, 0, 1, 0, 1],
        [1, 0, 0, 1, 1, 1],
        [1, 0, 0, 1, 1, 1],
    ]
    p = model.attention(torch.zeros(1, 6, 100), torch.zeros(1, 100), masks)  # all scores are equal
    assert p[0, :, 1].mean(0).tolist() == pytest.approx([0.3, 0.0333, 0.0333, 0.3, 0.1333, 0.2], abs=5e-5)


def test_initial_values(tiny_bert):
    attention = build("ssegcn", tiny_bert).attention
    assert_close(attention.query.state_dict(), attention.key.state_dict(), rtol=0, atol=0)
    assert attention.query.weight is not attention.key.weight
    assert attention.b == 0


def test_parameter_count(tiny_bert, monkeypatch):
    assert count(base_sized_head("ssegcn", tiny_bert, monkeypatch)) == 111_060


@pytest.mark.parametrize(("dataset", "epochs"), [("rest14", 15), ("laptop14", 10), ("twitter", 15), ("mams", 15)])
def test_released_settings(dataset, epochs):
    config = paper_config("ssegcn", dataset)
    assert (config.epochs, config.lr, config.batch_size, config.weight_decay) == (epochs, 2e-5, 16, 0)
    assert (config.input_dropout, config.attention_dropout) == (0.3, 0.1)
