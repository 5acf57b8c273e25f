"""MLFM against its plain transcription and worked values."""

import pytest
import torch
from torch.testing import assert_close

from absa_bench import registry
from absa_bench.baselines.mlfm.config import MLFMConfig
from absa_bench.baselines.mlfm.model import HierarchicalCrossAttention, Mix
from tests.helpers import batch_of, build, labels_of, touchpad
from tests.models import plain_mlfm as plain
from tests.models.heads import assert_head_matches, base_sized_head, count, examples


def config_of(checkpoint, recipe, dataset):
    return MLFMConfig(**registry.recipe_settings(registry.cards()["mlfm"], recipe, dataset, checkpoint))


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_head_matches_the_equations(tiny_bert, rounds):
    model = build("mlfm", tiny_bert, max_length=20, width=35, rounds=rounds)
    assert_head_matches(plain.logits, model, examples())


def test_loss_is_the_unweighted_cross_entropy(tiny_bert):
    model = build("mlfm", tiny_bert, max_length=20)
    batch, labels = batch_of(model, examples()), labels_of(examples())
    each = zip(model.encoder.encode(batch).tokens.split(batch.sentence.lengths), batch.items, labels, strict=True)
    terms = [-plain.logits(model, h, item, lambda x, _: x).log_softmax(0)[label] for h, item, label in each]
    assert_close(model.loss(batch, labels), sum(terms) / len(terms))


@torch.no_grad()
def test_worked_example(tiny_bert):
    """the [touch ##pad] works really well"""
    model, seen = build("mlfm", tiny_bert), {}
    for module in (model.nodal, model.graphs):
        module.register_forward_hook(lambda module, inputs, output: seen.update({module: (inputs, output)}))
    for parameter in model.graphs.q.parameters():
        parameter.zero_()  # leaves λ as the only score
    model(batch_of(model, [touchpad()]))
    e = dict(zip(model.config.relations, model.relations.weight, strict=True))

    nodal, ((x, *_), updated) = model.nodal, seen[model.nodal]
    z = nodal.w_z(x)
    m = nodal.w_m(torch.cat([z[0], e["det"]]))  # "the" is the only neighbour
    assert_close(updated[1:3], nodal.w_h(torch.cat([m.expand(2, -1), z[1:3]], 1)))
    assert torch.equal(updated[[0, 3, 4, 5]], x[[0, 3, 4, 5]])

    lambdas = torch.zeros(6, 6, 5)
    arcs = {"det": [(0, 1), (0, 2)], "nsubj": [(1, 3), (2, 3)], "advmod": [(4, 5), (5, 3)]}
    for label, pairs in arcs.items():
        for pair in pairs:
            lambdas[pair] = model.graphs.r(e[label])
    assert_close(seen[model.graphs][1][1][0], lambdas.softmax(1).mean(2))


def test_mix_survives_two_closed_gates():
    mix = Mix(1)
    for gate in (mix.f, mix.g):
        gate.weight.data.zero_(), gate.bias.data.fill_(-200)
    assert mix(torch.tensor([[1.0]]), torch.tensor([[3.0]])).item() == 2


@pytest.mark.parametrize(("rounds", "released"), [(1, 256_210), (2, 337_010)])
def test_parameter_count(tiny_bert, monkeypatch, rounds, released):
    head = base_sized_head("mlfm", tiny_bert, monkeypatch)
    head.fuse = HierarchicalCrossAttention(head.config.model_copy(update={"rounds": rounds}))
    # The release has 46 labels, and five offsets on λ that the softmax cancels.
    assert count(head) - count(head.relations) + 46 * 20 + 5 == released


@pytest.mark.parametrize(("dataset", "rounds", "epochs"), [("laptop14", 1, 20), ("rest14", 2, 15), ("mams", 2, 15)])
def test_released_settings(tiny_bert, dataset, rounds, epochs):
    paper, quick = (config_of(tiny_bert, recipe, dataset) for recipe in ("paper", "quick"))
    assert (paper.rounds, paper.epochs, paper.lr, paper.weight_decay) == (rounds, epochs, 2e-5, 0)
    assert (quick.rounds, quick.epochs) == (rounds, registry.QUICK["epochs"])


def test_heads_must_divide_the_width(tiny_bert):
    with pytest.raises(ValueError, match="heads=3 does not divide width=100"):
        MLFMConfig(epochs=1, lr=1, heads=3).check_encoder(tiny_bert)
