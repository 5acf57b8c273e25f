"""GHI against its plain transcription, worked values and scipy."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from absa_bench.models.ghi.attention import StructuralBias
from absa_bench.models.ghi.incidence import Hypergraph, static_hypergraph
from tests.helpers import batch_of, build, demo_examples, touchpad
from tests.models import plain_ghi as plain
from tests.models.heads import assert_head_matches, base_sized_head, with_parse


def hypergraph(hard):
    hard = torch.as_tensor(hard).float()
    return Hypergraph(hard, hard, torch.zeros(hard.shape[:2]))


@pytest.fixture(scope="module")
def worked(tiny_bert):
    """the [touch ##pad] works really well, with ρ = 1, T = 2, M = 1 and K = 2."""
    batch = batch_of(build("ghi", tiny_bert), [touchpad()])
    adaptive = torch.tensor([0.05, 0.10, 0.05, 0.10, 0.30, 0.40])[None, :, None]
    return batch, static_hypergraph(batch, radius=1, hops=2).with_adaptive(adaptive, batch.mask, k=2)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"layers": 1},
        {"layers": 3, "adaptive_edges": 2, "top_k": 2, "window": 1, "radius": 1, "hops": 1},
        {"adaptive_edges": 0, "radius": 0, "hops": 0},  # most tokens are in no hyperedge
        {"hyperedge_nodes": False},
        {"incidence_attention": False},
        {"structural_bias": False},
        {"hyperedge_nodes": False, "incidence_attention": False},
    ],
    ids=str,
)
def test_head_matches_the_equations(tiny_bert, settings):
    forest = replace(with_parse(touchpad(), heads=(2, 0, 0, 5, 3)), aspect_words=range(2, 5))
    assert_head_matches(plain.logits, build("ghi", tiny_bert, **settings), [touchpad(), *demo_examples(2), forest])


def test_defaults_are_those_of_appendix_a2(tiny_bert):
    expected = {"layers": 2, "adaptive_edges": 4, "top_k": 4, "window": 3, "radius": 3, "hops": 2, "dropout": 0.1}
    assert build("ghi", tiny_bert).config.model_dump(include=set(expected)) == expected


def test_parameter_count(tiny_bert, monkeypatch):
    head = base_sized_head("ghi", tiny_bert, monkeypatch)
    # Each layer omits two biases in Eq. 12, and the 4 x 5 relation biases of hyperedge queries in each head.
    omitted = 2 * (2 * 768 + 4 * 5 * 12)
    assert sum(parameter.numel() for parameter in head.parameters()) == 45_493_485 - omitted


def test_initial_scales(tiny_bert):
    torch.manual_seed(0)
    model = build("ghi", tiny_bert)
    assert model.base.std().item() == pytest.approx(1, rel=0.25)
    for table in (model.layers[0].edge_pool.tau, *StructuralBias(heads=64).parameters()):
        assert table.std().item() == pytest.approx(0.02, rel=0.25)


def test_worked_incidence(worked):
    batch, graph = worked
    assert graph.srd[0].tolist() == [0.5, 0, 0, 0.5, 1.5, 2.5]
    assert batch.hops[0].tolist() == [1, 0, 0, 1, 3, 2]
    static = [[0, 1, 1, 0, 0, 0], [1, 1, 1, 1, 0, 0], [1, 1, 1, 1, 0, 1]]
    assert graph.hard[0].T.tolist() == [*static, [0, 0, 0, 0, 1, 1]]
    assert_close(graph.soft[0].T, torch.tensor([*static, [0.05, 0.10, 0.05, 0.10, 0.30, 0.40]]))
    assert_close(graph.alpha[0].T[:3], torch.tensor(static) * torch.tensor([[0.5], [0.25], [0.2]]))
    assert graph.beta[0, 5].tolist() == pytest.approx([0, 0, 0.7143, 0.2857], abs=5e-5)


def test_worked_features(worked):
    phi = worked[1].features()[0, 5]
    assert phi[2].tolist() == pytest.approx([0, 0, 1, 0, 0, 1, np.log(3.5), np.log(1 + 3.5 / 5)])
    assert phi[3].tolist() == pytest.approx([0, 0, 0, 1, 1, 0.4, np.log(3.5), np.log(1 + 1.525)])


def test_worked_paths(worked):
    paths = worked[1].path_buckets()[0]
    aspect_edge, adaptive_edge = 6, 9
    assert paths[1].tolist() == [2, 0, 2, 2, 4, 2, 1, 1, 1, 3]
    assert paths[aspect_edge, [adaptive_edge, 4]].tolist() == [4, 5]


def test_structural_bias_adds_a_path_term_and_a_kind_term(worked):
    bias = StructuralBias(heads=2)
    sign = torch.tensor([1.0, -1.0])
    bias.by_path.data, bias.by_kind.data = torch.arange(7)[:, None] * sign, 10 * torch.arange(5)[:, None] * sign
    values = bias(worked[1])[0]
    assert values[0, 1].tolist() == [2, 0, 2, 2, 4, 2, 11, 21, 31, 43]
    assert values[0, 4].tolist() == [4, 4, 4, 4, 0, 2, 15, 25, 33, 41]
    assert_close(values[1], -values[0])
    isolated = bias(hypergraph([[[1, 1, 1], [0, 0, 0]]]))[0, 0]
    assert isolated.tolist() == [[0, 6, 11, 21, 31], [6, 0, 16, 26, 36]]


@pytest.mark.parametrize("edges", [3, 7, 9])
def test_path_buckets_match_scipy(edges):
    hard = torch.rand(40, 14, edges, generator=torch.Generator().manual_seed(edges)) < 1.2 / edges
    hard[0] = torch.eye(14, edges) + torch.eye(14, edges).roll(1, 0)  # a chain, the longest path there can be
    expected = [plain.path_buckets(item) for item in hard]
    assert set(np.unique(expected)) == set(range(7))
    assert hypergraph(hard).path_buckets().tolist() == expected
    with torch.autocast("cpu", torch.bfloat16):
        assert hypergraph(hard).path_buckets().tolist() == expected


@pytest.mark.parametrize(
    ("weights", "length", "expected"),
    [
        ([0.1, 0.3, 0.1, 0.4, 0.1], 5, [0, 1, 3]),
        ([1 / 40] * 40, 40, [0, 1, 2]),
        ([0.4, 0.6, 0, 0, 0], 2, [0, 1]),
        ([0, 0, 0, 1, 0], 4, [0, 1, 3]),
    ],
    ids=["tie", "all tied", "shorter than K", "underflow"],
)
def test_top_k(weights, length, expected):
    mask = torch.arange(len(weights))[None] < length
    weights = torch.tensor(weights, dtype=torch.float32, requires_grad=True)
    graph = hypergraph(torch.zeros(1, len(weights), 3)).with_adaptive(weights[None, :, None], mask, k=3)
    assert graph.hard[0, :, 3].tolist() == [i in expected for i in range(len(weights))]
    assert graph.soft.requires_grad and not graph.hard.requires_grad
