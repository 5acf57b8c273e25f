"""R-GAT against its plain transcription and worked values."""

import pytest
import torch

from absa_bench.baselines.rgat.tags import PAD, aspect_tags
from absa_bench.data.item import Parse
from absa_bench.nn import Batch
from absa_bench.systems.trained.update import Updater
from tests.helpers import CPU, build, demo_examples, items_of, labels_of, touchpad
from tests.models import plain_rgat as plain
from tests.models.heads import assert_head_matches, base_sized_head, count, examples, paper_config, with_parse


@pytest.mark.parametrize("settings", [{}, {"train_scorers": True, "heads": 2}])
def test_head_matches_the_equations(tiny_bert, settings):
    unknown = with_parse(touchpad(), relations=("new", "nsubj", "root", "advmod", "punct"))
    assert_head_matches(plain.logits, build("rgat", tiny_bert, max_length=20, **settings), [*examples(), unknown])


@pytest.mark.parametrize(
    ("heads", "labels", "aspect", "expected"),
    [
        # the [touchpad] works really well .
        ((2, 3, 0, 5, 3, 3), "det nsubj root advmod advmod punct", range(1, 2), "det - nsubj ncon_3 ncon_2 -"),
        # A chain, which the search follows through punctuation, for four steps.
        ((0, 1, 2, 3, 4, 5), "root punct a b c d", range(1), "- - ncon_2 ncon_3 ncon_4 non-connect"),
        # Both aspect words depend on the third, and the left one's edge wins. The last word is a tree of its own.
        ((3, 3, 0, 0), "a b root root", range(2), "- - a non-connect"),
    ],
)
def test_worked_tags(heads, labels, aspect, expected):
    parse = Parse(("NN",) * len(heads), heads, tuple(labels.split()))
    assert aspect_tags(parse, aspect) == expected.replace("- ", f"{PAD} ").replace(" -", f" {PAD}").split()


def test_tags_match_the_plain_search_on_the_demo():
    for example in demo_examples():
        assert aspect_tags(example.parse, example.aspect_words) == plain.tags_of(example.parse, example.aspect_words)


@pytest.mark.parametrize("trained", [False, True])
def test_scorers_are_saved_but_learn_only_if_asked(tiny_bert, trained):
    model, chosen = build("rgat", tiny_bert, train_scorers=trained, warmup=0), demo_examples(4)
    before, items = {key: value.clone() for key, value in model.state_dict().items()}, items_of(model, chosen)
    Updater(model, items, 10, CPU, "float32").step(Batch(items, CPU), labels_of(chosen))
    for key in ("scorers.w_1", "scorers.b_1", "scorers.w_2"):
        assert torch.equal(model.state_dict()[key], before[key]) != trained


def test_parameter_counts(tiny_bert, monkeypatch):
    head = base_sized_head("rgat", tiny_bert, monkeypatch)
    assert count(head) == 552_303 + 768 * (len(head.config.relations) + 4)
    assert sum(values.numel() for values in head.scorers.buffers()) == 6 * (49_281 - 1)  # without the last bias


@pytest.mark.parametrize(
    ("dataset", "expected"), [("rest14", (6, 0.3)), ("laptop14", (7, 0.3)), ("twitter", (6, 0.2)), ("mams", (6, 0.3))]
)
def test_released_settings(dataset, expected):
    config = paper_config("rgat", dataset)
    assert (config.heads, config.dropout) == expected
    assert (config.epochs, config.lr, config.batch_size, config.clip, config.weight_decay) == (30, 5e-5, 32, 1, 0)
