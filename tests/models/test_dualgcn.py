"""DualGCN against its plain transcription and worked values."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from absa_bench.baselines.dualgcn.model import differential_penalty, orthogonal_penalty
from tests.helpers import batch_of, build, labels_of, touchpad
from tests.models import plain_dualgcn as plain
from tests.models.heads import assert_head_matches, base_sized_head, count, examples, paper_config, with_parse


def with_soft_arcs():
    arcs = np.random.default_rng(0).dirichlet(np.ones(6), 5)[:, 1:].astype(np.float32)  # the root's share is dropped
    return [*examples(), with_parse(touchpad(), arcs=arcs)]


@pytest.mark.parametrize("layers", [1, 2, 3])
def test_head_matches_the_equations(tiny_bert, layers):
    model = build("dualgcn", tiny_bert, max_length=20, layers=layers, gcn_dropout=0.2)
    assert_head_matches(lambda twin, h, *rest: plain.run(twin, h, h[0].tanh(), *rest)[0], model, with_soft_arcs())


def test_loss_and_its_gradients_match_the_equations(tiny_bert):
    model = build("dualgcn", tiny_bert, max_length=20)
    batch, labels = batch_of(model, with_soft_arcs()), labels_of(with_soft_arcs())
    tokens, _, pooled = model.encoder.encode(batch)
    each = zip(tokens.split(batch.sentence.lengths), pooled, batch.items, strict=True)
    expected = plain.loss(model.config, [plain.run(model, *inputs, lambda x, _: x) for inputs in each], labels)
    actual = model.loss(batch, labels)
    assert_close(actual, expected)
    ours, theirs = (torch.autograd.grad(loss, list(model.parameters())) for loss in (actual, expected))
    assert_close(ours, theirs, rtol=1e-3, atol=1e-5)


def test_worked_penalties_ignore_autocast():
    s = torch.tensor([[[1, 1 / 3], [1 / 7, 1]]] * 2)
    with torch.autocast("cpu", torch.bfloat16):
        assert orthogonal_penalty(s).item() == pytest.approx(10 / 21, rel=1e-6)  # four entries of 1/3 + 1/7
        expected = 2 / (2 * (2 / 3) ** 2 + 2 * (6 / 7) ** 2) ** 0.5
        assert differential_penalty(torch.ones(2, 2, 2), s).item() == pytest.approx(expected, rel=1e-6)


def test_penalties_are_finite_on_a_sentence_of_one_token():
    s = torch.ones(1, 1, 1, requires_grad=True)
    penalty = orthogonal_penalty(s) + differential_penalty(torch.ones(1, 1, 1), s)
    assert penalty.isfinite() and torch.autograd.grad(penalty, s)[0].isfinite()


def test_queries_and_keys_start_as_copies(tiny_bert):
    graph = build("dualgcn", tiny_bert).semantic
    assert_close(graph.query.state_dict(), graph.key.state_dict(), rtol=0, atol=0)
    assert graph.query.weight is not graph.key.weight


def test_parameter_count(tiny_bert, monkeypatch):
    assert count(base_sized_head("dualgcn", tiny_bert, monkeypatch)) == 2_368_515


@pytest.mark.parametrize(
    ("dataset", "weights"),
    [("rest14", (0.6, 0.9)), ("laptop14", (0.4, 0.3)), ("twitter", (0.5, 0.9)), ("mams", (0.6, 0.9))],
)
def test_released_settings(dataset, weights):
    config = paper_config("dualgcn", dataset)
    assert (config.alpha, config.beta) == weights
    assert (config.epochs, config.lr, config.batch_size, config.weight_decay, config.layers) == (15, 2e-5, 16, 0, 2)
    assert (config.input_dropout, config.attention_dropout, config.gcn_dropout) == (0.3, 0.1, 0.1)
