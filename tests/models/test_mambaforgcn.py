"""MambaForGCN against its plain transcription, worked values and scipy."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.interpolate import BSpline
from scipy.stats import kstest
from torch import nn
from torch.testing import assert_close

from absa_bench.data.item import Parse
from absa_bench.models.mambaforgcn.kan import KAN, spline_basis
from absa_bench.models.mambaforgcn.mamba import Mamba, selective_scan
from absa_bench.models.mambaforgcn.model import SynGCN
from absa_bench.nn.graphs import syntactic_adjacency
from absa_bench.nn.rows import PackedRows
from tests.helpers import batch_of, build, demo_examples, touchpad
from tests.models import plain_mambaforgcn as plain
from tests.models.heads import assert_head_matches, base_sized_head, with_parse


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"layers": 1},
        {"layers": 3, "heads": 2, "kernel": 4, "state_size": 3},
        {"gate": "token"},
        {"pooling": "sentence"},
        {"attention": False},
        {"mamba": False},
        {"fusion": "linear"},
        {"fusion": "none"},
        {"fusion": "none", "attention": False},
    ],
    ids=str,
)
def test_head_matches_the_equations(tiny_bert, settings):
    soft = replace(with_parse(touchpad(), arcs=torch.rand(5, 6).softmax(1)[:, 1:].numpy()), aspect_words=range(2, 5))
    model = build("mambaforgcn", tiny_bert, **settings)
    assert_head_matches(plain.logits, model, [touchpad(), *demo_examples(2), soft])


def test_defaults_are_those_of_section_5_2(tiny_bert):
    expected = {"layers": 2, "heads": 4, "state_size": 16, "kernel": 2, "gcn_dropout": 0.1, "former_dropout": 0.05}
    assert build("mambaforgcn", tiny_bert).config.model_dump(include=set(expected)) == expected


def test_parameter_count(tiny_bert, monkeypatch):
    head = base_sized_head("mambaforgcn", tiny_bert, monkeypatch)
    assert sum(parameter.numel() for parameter in head.parameters()) == 24_068_355
    assert sum(parameter.numel() for parameter in head.fuse.syn.parameters()) == 9 * 768**2


def test_worked_adjacency(tiny_bert):
    arcs = np.array([[0, 0.9, 0.1], [0.1, 0, 0.7], [0, 0.2, 0]], np.float32)
    parse = Parse(("X",) * 3, (2, 3, 0), ("dep",) * 3, arcs)
    example = replace(touchpad(), words=("works", "really", "well"), aspect_words=range(1), parse=parse)
    model = build("mambaforgcn", tiny_bert, layers=1)
    batch = batch_of(model, [example])
    adjacency = syntactic_adjacency(batch)
    expected = torch.tensor([[1, 1, 0.1], [1, 1, 0.9], [0.1, 0.9, 1]])
    assert_close(adjacency[0], expected)

    gcn = SynGCN(3, model.config)
    gcn.load_state_dict({"layers.0.weight": torch.eye(3), "layers.0.bias": torch.zeros(3)})
    divisors = torch.tensor([[3.1], [3.9], [3.0]])
    assert_close(gcn(torch.eye(3), adjacency, batch.sentence, batch.sentence), expected / divisors)


def test_subwords_inherit_the_hard_tree(tiny_bert):
    assert syntactic_adjacency(batch_of(build("mambaforgcn", tiny_bert), [touchpad()]))[0].tolist() == [
        [1, 1, 1, 0, 0, 0],  # the
        [1, 1, 1, 1, 0, 0],  # touch
        [1, 1, 1, 1, 0, 0],  # ##pad
        [0, 1, 1, 1, 0, 1],  # works
        [0, 0, 0, 0, 1, 1],  # really
        [0, 0, 0, 1, 1, 1],  # well
    ]


def test_worked_scan():
    one = torch.ones(2, 1)
    y = selective_scan(torch.tensor([[1.0], [2.0]]), 0.5 * one, -one[:1], one, one, [2])
    assert y.flatten().tolist() == pytest.approx([0.5, 1.3033], abs=5e-5)


@pytest.mark.parametrize(
    ("lengths", "largest_step"),
    [([1], 1), ([3, 7, 1, 7, 4], 1), ([100, 60], 20)],  # in the last, exp(-cumsum(ΔA)) is far beyond float32
    ids=["one token", "ragged", "no overflow"],
)
def test_scan_matches_a_loop(lengths, largest_step):
    tokens, channels, states = sum(lengths), 5, 3
    x, delta = torch.randn(tokens, channels), largest_step * torch.rand(tokens, channels)
    a, b, c = -4 * torch.rand(states, channels), torch.randn(tokens, states), torch.randn(tokens, states)
    inputs = [tensor.requires_grad_() for tensor in (x, delta, a, b, c)]
    sentences = torch.arange(tokens).split(lengths)
    expected = torch.cat([plain.scan(x[s], delta[s], a.double(), b[s], c[s]) for s in sentences]).float()
    with torch.autocast("cpu", torch.bfloat16):  # which must not reach the scan
        actual = selective_scan(*inputs, lengths)
    assert_close(actual, expected, rtol=1e-4, atol=1e-4)
    direction = torch.randn_like(actual)
    assert_close(*(torch.autograd.grad(y, inputs, direction) for y in (actual, expected)), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("kernel", [1, 2, 4])
def test_convolution_is_causal_and_stays_in_its_sentence(kernel):
    lengths = [5, 1, 2, 6]
    mamba, x = Mamba(width=3, state_size=2, kernel=kernel), torch.randn(sum(lengths), 6)
    filters = mamba.taps.flip(0).T[:, None]
    expected = [
        nn.functional.conv1d(nn.functional.pad(sentence.T, (kernel - 1, 0)), filters, mamba.tap_bias, groups=6).T
        for sentence in x.split(lengths)
    ]
    assert_close(mamba.convolve(x, PackedRows([range(n) for n in lengths], 6, x.device)), torch.cat(expected))


def test_initial_values(tiny_bert):
    model = build("mambaforgcn", tiny_bert)
    former = model.formers[0]
    assert_close(-former.mamba.log_a.exp().T, -torch.arange(1.0, 17).expand(64, 16))
    for ones in (former.mamba.skip, former.mamba_norm.weight, former.attention_norm.weight):
        assert (ones == 1).all()
    for linear in (former.attention.query, model.gcn.layers[0], model.classify):
        xavier = math.sqrt(6 / sum(linear.weight.shape))
        assert 0.9 * xavier < linear.weight.abs().max() <= xavier
    assert KAN(100, 10).spline.weight.std().item() == pytest.approx(0.01, rel=0.05)


def test_initial_steps_are_log_uniform():
    exponents = nn.functional.softplus(Mamba(256, 16, 2).step.bias).log10().detach()
    assert -3.001 < exponents.min() < exponents.max() < -0.999
    assert kstest(exponents, "uniform", args=(-3, 2)).pvalue > 0.001


def test_worked_spline_basis():
    assert_close(spline_basis(torch.tensor(0.0)), torch.tensor([0, 0, 1, 23, 23, 1, 0, 0]) / 48)


def test_splines_match_scipy():
    points, knots = np.linspace(-3, 3, 121), np.linspace(-2.2, 2.2, 12)  # on, between and beyond the knots
    x = torch.tensor(points, dtype=torch.float32, requires_grad=True)
    for k, values in enumerate(spline_basis(x).T):
        spline = BSpline.basis_element(knots[k : k + 5], extrapolate=False)
        (slopes,) = torch.autograd.grad(values.sum(), x, retain_graph=True)
        np.testing.assert_allclose(values.detach(), np.nan_to_num(spline(points)), atol=1e-5)
        np.testing.assert_allclose(slopes, np.nan_to_num(spline(points, nu=1)), atol=1e-5)


@pytest.mark.parametrize("decay_biases", [False, True])
def test_a_d_and_the_selective_maps_are_never_decayed(decay_biases, tiny_bert):
    model = build("mambaforgcn", tiny_bert, decay_biases=decay_biases)
    decays = [(id(p), group["weight_decay"]) for group in model.parameter_groups() for p in group["params"]]
    assert sorted(key for key, _ in decays) == sorted(map(id, model.parameters()))
    mamba, decay = model.formers[0].mamba, dict(decays)
    spared = (mamba.log_a, mamba.skip, mamba.step.bias, mamba.step.weight, mamba.select.weight)
    assert [decay[id(p)] for p in (*spared, mamba.expand.weight, mamba.project.weight)] == [0] * 5 + [0.01] * 2
