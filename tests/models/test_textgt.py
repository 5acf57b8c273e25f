"""TextGT against its plain transcription, worked values and the authors' logs."""

import pytest
import torch
from torch.testing import assert_close

from absa_bench import registry
from absa_bench.baselines.textgt.config import TextGTConfig
from absa_bench.baselines.textgt.edges import typed_edges
from absa_bench.baselines.textgt.model import TextGT
from absa_bench.systems.trained.update import Updater
from tests.helpers import CPU, batch_of, build, items_of, labels_of, touchpad
from tests.models import plain_textgt as plain
from tests.models.heads import assert_head_matches, base_sized_head, count, examples


def config_of(checkpoint, recipe, dataset):
    return TextGTConfig(**registry.recipe_settings(registry.cards()["textgt"], recipe, dataset, checkpoint))


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [("bert", {"layers": 2}), ("bert", {"layers": 2, "uniform_attention": True}), ("glove", {"layers": 1})],
)
def test_head_matches_the_equations(tiny, architecture, settings):
    model = build("textgt", tiny(architecture), max_length=20, **settings)
    assert_head_matches(lambda twin, h, *rest: plain.logits(twin, h, h[0].tanh(), *rest), model, examples())


@pytest.mark.parametrize("class_weights", [True, False])
def test_loss_and_its_gradients_match_the_equations(tiny_bert, class_weights):
    model = build("textgt", tiny_bert, max_length=20, layers=1, class_weights=class_weights)
    batch, labels = batch_of(model, examples()), labels_of(examples())
    tokens, _, pooled = model.encoder.encode(batch)
    each = zip(tokens.split(batch.sentence.lengths), pooled, batch.items, strict=True)
    expected = plain.loss(model.config, [plain.logits(model, *inputs, lambda x, _: x) for inputs in each], labels)
    actual = model.loss(batch, labels)
    assert_close(actual, expected)
    ours, theirs = (torch.autograd.grad(loss, list(model.parameters())) for loss in (actual, expected))
    assert_close(ours, theirs, rtol=1e-3, atol=1e-5)


def test_a_class_without_training_items_has_a_finite_weight(tiny_bert):
    assert build("textgt", tiny_bert, class_counts=(4, 0, 2)).class_weights.tolist() == [0.25, 1, 0.5]


def test_worked_example(tiny_bert):
    """the [touch ##pad] works really well"""
    model = build("textgt", tiny_bert)
    names = [*model.config.relations, "SELF"]
    edges = typed_edges(batch_of(model, [touchpad()]), self_label=len(names) - 1)
    labels = torch.zeros(6, 6, dtype=torch.long).index_put((edges.target, edges.source), edges.label)
    assert [" ".join(names[label] if label else "." for label in row) for row in labels] == [
        "SELF det det . . .",
        "det SELF SELF nsubj . .",
        "det SELF SELF nsubj . .",
        ". nsubj nsubj SELF . advmod",
        ". . . . SELF advmod",
        ". . . advmod advmod SELF",
    ]
    values = torch.tensor([[{"det": 0.5, "nsubj": -1, "SELF": 1}.get(name, 0)] for name in names])
    z = edges.aggregate(torch.tensor([1.0, 2, -3, 4, 0, 1])[:, None], values)
    assert z[:, 0].tolist() == [5.5, 9.5, 4.5, 11, 2, 7]


def test_parameter_count_on_bert(tiny_bert, monkeypatch):
    head = base_sized_head("textgt", tiny_bert, monkeypatch)
    assert count(head.blocks[0]) == 7_113_984
    bert, rest14_labels = 109_482_240, 43 * 30
    assert bert + count(head) - count(head.relations) + rest14_labels == 138_534_669


@pytest.mark.parametrize(("dataset", "relations", "logged"), [("rest14", 42, 395_673), ("laptop14", 41, 257_583)])
def test_parameter_counts_on_glove(tiny, dataset, relations, logged):
    """The logs leave 2,580 parameters for tags and positions, which is 48 tags beside the 19 offsets."""
    glove = tiny("glove").model_copy(update={"width": 300})
    facts = {"encoder": glove, "class_counts": (1, 1, 1), "tags": ("",) * 48, "relations": ("",) * relations}
    assert count(TextGT(config_of(glove, "paper", dataset).model_copy(update=facts))) == logged


@pytest.mark.parametrize(
    ("architecture", "recipe", "body", "head", "gain_decay"),
    [
        ("bert", "paper", (2e-5, 0.01), (1e-3, 1e-4), 1e-4),
        ("bert", "quick", (1e-4, 0.01), (1e-4, 0.01), 0),
        ("glove", "paper", None, (1e-3, 1e-4), 1e-4),
        ("glove", "quick", None, (1e-3, 0.01), 0),
    ],
)
def test_optimiser_groups(tiny, architecture, recipe, body, head, gain_decay):
    model = build("textgt", tiny(architecture), **config_of(tiny(architecture), recipe, "twitter").model_dump())
    groups = Updater(model, items_of(model, examples()), 10, CPU, "float32").optimizer.param_groups
    found = {id(value): (group["initial_lr"], group["weight_decay"]) for group in groups for value in group["params"]}
    for name, value in model.named_parameters():
        lr, decay = body if "backbone" in name else head
        if "bias" in name or "LayerNorm" in name:
            decay = 0
        assert found[id(value)] == (lr, gain_decay if name.endswith("_norm.weight") else decay), name


@pytest.mark.parametrize(
    ("architecture", "dataset", "head", "schedule"),
    [
        ("bert", "rest14", (4, None, 6, 0, 0.5, 0.2, True), (15, 0, "constant")),
        ("bert", "laptop14", (3, None, 6, 0, 0.5, 0.2, True), (15, 0, "constant")),
        ("bert", "twitter", (7, None, 6, 0, 0.5, 0.1, True), (15, 0, "constant")),
        ("glove", "rest14", (8, 60, 4, 0, 0.4, 0.2, True), (50, 2 / 50, "linear")),
        ("glove", "mams", (8, 60, 4, 0, 0.4, 0.2, True), (50, 2 / 50, "linear")),
        ("glove", "laptop14", (5, 60, 4, 0, 0.4, 0.1, False), (50, 0, "constant")),
        ("glove", "twitter", (4, 50, 1, 60, 0.3, 0.1, False), (50, 0, "constant")),
    ],
)
def test_released_settings(tiny, architecture, dataset, head, schedule):
    paper, quick = (config_of(tiny(architecture), recipe, dataset) for recipe in ("paper", "quick"))
    names = ("layers", "width", "heads", "lstm_width", "dropout", "attention_dropout", "class_weights")
    assert [tuple(getattr(config, name) for name in names) for config in (paper, quick)] == [head, head]
    assert (paper.epochs, paper.warmup, paper.schedule) == schedule


@pytest.mark.parametrize(("settings", "message"), [({"width": 64}, "divide"), ({"lstm_width": 8}, "word vectors")])
def test_impossible_settings_are_refused(tiny_bert, settings, message):
    with pytest.raises(ValueError, match=message):
        TextGTConfig(epochs=1, lr=1, **settings).check_encoder(tiny_bert)
