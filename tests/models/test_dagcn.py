"""DAGCN against its plain transcription and worked values."""

from math import inf

import pytest
import torch
from torch.testing import assert_close

from absa_bench import registry
from absa_bench.baselines.dagcn.config import DAGCNConfig
from absa_bench.baselines.dagcn.model import aspect_graph, distances, divergence, frobenius_penalty
from tests.helpers import batch_of, build, labels_of, touchpad
from tests.models import plain_dagcn as plain
from tests.models.heads import assert_head_matches, base_sized_head, count, examples


def config_of(checkpoint, recipe, dataset):
    return DAGCNConfig(**registry.recipe_settings(registry.cards()["dagcn"], recipe, dataset, checkpoint))


@pytest.mark.parametrize(
    ("architecture", "settings"), [("bert", {}), ("bert", {"beta": 0.2, "layers": 2}), ("glove", {"lstm_width": 8})]
)
def test_head_matches_the_equations(tiny, architecture, settings):
    model = build("dagcn", tiny(architecture), max_length=20, **settings)
    assert_head_matches(lambda twin, h, *rest: plain.run(twin, h, h[0].tanh(), *rest)[0], model, examples())


@pytest.mark.parametrize("architecture", ["bert", "glove"])
def test_loss_and_its_gradients_match_the_equations(tiny, architecture):
    model = build("dagcn", tiny(architecture), max_length=20, gamma=0.3)  # so that the penalty is not negligible
    batch, labels = batch_of(model, examples()), labels_of(examples())
    tokens, _, pooled = model.encoder.encode(batch)
    each = zip(tokens.split(batch.sentence.lengths), labels if pooled is None else pooled, batch.items, strict=True)
    expected = plain.loss(model.config, [plain.run(model, *inputs, lambda x, _: x) for inputs in each], labels)
    actual = model.loss(batch, labels)
    assert_close(actual, expected)
    assert actual > torch.nn.functional.cross_entropy(model(batch), labels) + 0.05
    ours, theirs = (torch.autograd.grad(loss, list(model.parameters())) for loss in (actual, expected))
    assert_close(ours, theirs, rtol=1e-3, atol=1e-5)


def test_divergence_of_a_sentence_beyond_100_tokens_leaves_its_batch_mates_alone():
    mask = torch.arange(120) < torch.tensor([[120], [7]])
    a, s = torch.rand(2, 2, 120, 120, generator=torch.Generator().manual_seed(0)) * (mask[..., None] & mask[:, None])
    assert_close(divergence(a, s, mask), 8 * (plain.kl(a[0], s[0]) + plain.kl(a[1, :7, :7], s[1, :7, :7])))


def test_frobenius_penalty_is_finite_on_equal_graphs_and_ignores_autocast():
    a, mask = torch.ones(1, 1, 1, requires_grad=True), torch.ones(1, 1, dtype=torch.bool)
    penalty = frobenius_penalty(a, torch.ones(1, 1, 1), mask)
    assert penalty.isfinite() and torch.autograd.grad(penalty, a)[0].isfinite()
    exact = frobenius_penalty(a / 3, a / 7, mask)
    with torch.autocast("cpu", torch.bfloat16):
        assert frobenius_penalty(a / 3, a / 7, mask) == exact


def test_worked_example(tiny_bert):
    """the [touch ##pad] works really well"""
    d = distances(batch_of(build("dagcn", tiny_bert), [touchpad()]))[0]
    assert d.tolist() == [
        [1, 1, 1, inf, inf, inf],
        [1, 1, 1, 1, 3, 2],
        [1, 1, 1, 1, 3, 2],
        [inf, 1, 1, 1, inf, inf],
        [inf, 3, 3, inf, 1, inf],
        [inf, 2, 2, inf, inf, 1],
    ]
    touch, really = torch.tensor([0.5, 0.5, 0.5, 0.2, 0.4, 0.9]), torch.full((6,), 0.5)
    expected = [0.2247, 0.2247, 0.2247, 0.0899, 0.0363, 0.9]
    assert aspect_graph(touch, d[1], 0.8, 0.6).tolist() == pytest.approx(expected, abs=5e-5)
    assert aspect_graph(really, d[4], 0.8, 0.6).tolist() == pytest.approx([0, 0.0454, 0.0454, 0, 0.2247, 0], abs=5e-5)
    assert aspect_graph(really, d[4], 0.8, 0.2).tolist() == [0.5] * 6


def test_parameter_counts(tiny, monkeypatch):
    glove = build("dagcn", tiny("glove"))
    assert count(glove) - count(glove.encoder) == (3 * 100 * 100 + 201) + 2 * 5050 + 2 * 50 * 50 + 303
    assert not glove.encoder.signed
    assert count(base_sized_head("dagcn", tiny("bert"), monkeypatch)) == 2_662_660


@pytest.mark.parametrize(
    ("architecture", "dataset", "expected"),
    [
        ("bert", "rest14", (0.8, 0.6, 1.5)),
        ("bert", "laptop14", (1.0, 0.2, 1.6)),
        ("bert", "twitter", (0.4, 0.3, 1.3)),
        ("bert", "mams", (0.8, 0.6, 1.5)),
        ("glove", "rest14", (0.7, 0.3, 0.8)),
        ("glove", "laptop14", (0.7, 0.9, 0.3)),
        ("glove", "twitter", (0.2, 0.6, 0.2)),
    ],
)
def test_released_settings(tiny, architecture, dataset, expected):
    paper, quick = (config_of(tiny(architecture), recipe, dataset) for recipe in ("paper", "quick"))
    assert (paper.alpha, paper.beta, paper.gamma) == (quick.alpha, quick.beta, quick.gamma) == expected
    training = {"bert": (15, 2e-5, 0, "kl"), "glove": (50, 2e-3, 1e-4, "frobenius")}[architecture]
    assert (paper.epochs, paper.lr, paper.weight_decay, paper.penalty) == training
