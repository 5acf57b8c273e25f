"""Words, subwords and graphs stay aligned."""

import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from absa_bench.data.item import Parse
from absa_bench.errors import RunFailed
from absa_bench.nn.tokenised import window
from tests.helpers import batch_of, build, example_of, items_of, tokenizer_of, touchpad

ARCHITECTURES = ["bert", "roberta", "deberta", "modernbert"]


def spelled(checkpoint, ids):
    return tokenizer_of(checkpoint).tokenizer.decode(ids).replace("##", "").replace(" ", "").lower()


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_edges_and_the_aspect_land_on_the_right_pieces(architecture, tiny):
    heads = (5, 5, 5, 5, 8, 8, 8, 0)
    parse = Parse(("X",) * 8, heads, ("dep",) * 8)
    example = example_of("The unputdownable e-reader isn't cheap", "e-reader", parse=parse)
    checkpoint = tiny(architecture)
    batch = batch_of(build("vanilla", checkpoint), [example])
    (item,) = batch.items
    pieces, word_of = item.ids[item.sentence.start : item.sentence.stop], item.word_index
    assert len(pieces) > 8

    words = [spelled(checkpoint, [p for p, w in zip(pieces, word_of, strict=True) if w == word]) for word in range(8)]
    assert words == ["the", "unputdownable", "e", "-", "reader", "is", "n't", "cheap"]
    assert spelled(checkpoint, [p for p, on in zip(pieces, batch.aspect_mask[0], strict=True) if on]) == "e-reader"
    assert batch.adjacency[0].tolist() == [
        [float(u == v or heads[u] == v + 1 or heads[v] == u + 1) for v in word_of] for u in word_of
    ]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_special_tokens_in_text_are_text_and_invisible_words_keep_a_node(architecture, tiny):
    checkpoint = tiny(architecture)
    separator = tokenizer_of(checkpoint).tokenizer.sep_token_id
    example = replace(example_of("a b c food", "food"), words=("[SEP]", "</s>", "\u200b", "food"))
    (item,) = items_of(build("vanilla", checkpoint), [example])
    assert separator not in item.ids[item.sentence.start : item.sentence.stop]
    assert set(item.word_index) == {0, 1, 2, 3}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("before", "after"), [(200, 0), (0, 200), (200, 200)])
def test_overlong_text_keeps_its_aspect(architecture, before, after, tiny):
    checkpoint = tiny(architecture)
    example = example_of("good " * before + "touchpad" + " bad" * after, "touchpad")
    long, short = items_of(build("vanilla", checkpoint, max_length=40), [example, touchpad()])
    assert (len(long.ids), long.cut, short.cut) == (40, True, False)
    assert spelled(checkpoint, [long.ids[long.sentence[index]] for index in long.aspect]) == "touchpad"
    assert {long.word_index[index] for index in long.aspect} == {before}


@given(st.integers(0, 30), st.integers(1, 5), st.integers(0, 30), st.integers(-3, 70))
def test_the_window_is_what_cutting_one_subword_at_a_time_leaves(left, size, right, room):
    aspect, length = range(left, left + size), left + size + right
    while left + size + right > room and left + right:
        left, right = (left - 1, right) if left > right else (left, right - 1)
    assert window(length, aspect, room) == range(aspect.start - left, aspect.stop + right)


def test_hops_are_counted_between_words_and_do_not_cross_trees(tiny_bert):
    forest = replace(touchpad(), parse=replace(touchpad().parse, heads=(2, 0, 0, 5, 3)))
    batch = batch_of(build("vanilla", tiny_bert), [touchpad(), forest])
    assert batch.hops.tolist() == [[1, 0, 0, 1, 3, 2], [1, 0, 0, math.inf, math.inf, math.inf]]


def test_tags_and_relations_unseen_in_training_are_unknown(tiny_bert):
    model = build("vanilla", tiny_bert, tags=("<padding>", "<unknown>", "NN"))
    batch = batch_of(model, [touchpad()])
    assert batch.tags.tolist() == [[1, 2, 1, 1, 1]]
    assert tuple(model.config.relations[index] for index in batch.relations[0]) == touchpad().parse.relations
    assert batch.heads.tolist() == [[2, 3, 0, 5, 3]]


def test_reading_a_parse_that_was_not_asked_for_says_what_to_do(tiny_bert):
    with pytest.raises(RunFailed, match="needs_parse"):
        _ = batch_of(build("vanilla", tiny_bert), [example_of("good food", "food")]).adjacency
