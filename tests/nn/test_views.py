"""A batch as the sentence alone, as words, and as distances between them."""

from dataclasses import replace
from math import inf

import pytest
import torch
from torch.testing import assert_close

from tests.gpu.cases import ARCHITECTURES
from tests.helpers import batch_of, build, demo_examples, example_of, touchpad
from tests.models.heads import examples, plain_states, with_parse
from tests.models.plain_ssegcn import distance


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_sentence_alone_has_the_states_that_transformers_gives_it(architecture, tiny):
    model, chosen = build("vanilla", tiny(architecture)), demo_examples(3)
    batch = batch_of(model, chosen).sentence_only
    expected = [plain_states(model.encoder, model.config, example, paired=False)[0] for example in chosen]
    assert_close(model.encoder.every_token(batch), torch.cat(expected), atol=1e-4, rtol=1e-4)
    assert_close(model.encoder(batch)[batch.mask], torch.cat([each[1:-1] for each in expected]), atol=1e-4, rtol=1e-4)


def test_worked_distances(tiny_bert):
    """the touch ##pad works really well"""
    forest = with_parse(touchpad(), heads=(2, 0, 0, 5, 3))
    distances = batch_of(build("ssegcn", tiny_bert), [touchpad(), forest]).distances
    assert distances[:, 1].tolist() == [[1, 0, 0, 1, 3, 2], [1, 0, 0, inf, inf, inf]]


def test_distances_are_those_through_the_nearest_shared_ancestor(tiny_bert):
    batch = batch_of(build("ssegcn", tiny_bert, max_length=20), examples())
    expected = torch.zeros(len(batch), batch.width, batch.width)
    for b, item in enumerate(batch.items):
        for i, one in enumerate(item.word_index):
            for j, other in enumerate(item.word_index):
                expected[b, i, j] = distance(item.tree.parse, one, other)
    assert torch.equal(batch.distances, expected)


@pytest.mark.parametrize("parsed", [True, False])
def test_a_word_has_the_state_of_its_first_subword(tiny_bert, parsed):
    chosen = [touchpad(), examples()[2]]  # the touch ##pad works really well; food
    batch = batch_of(build("vanilla", tiny_bert), chosen if parsed else [replace(each, parse=None) for each in chosen])
    states = torch.arange(1.0, 13).view(2, 6, 1)
    assert batch.to_words(states)[..., 0].tolist() == [[1, 2, 4, 5, 6], [7, 0, 0, 0, 0]]
    assert batch.word_mask.int().tolist() == [[1, 1, 1, 1, 1], [1, 0, 0, 0, 0]]


def test_words_beyond_a_cut_are_masked(tiny_bert):
    """Of "the touch ##pad works really well", the window keeps "##pad works really well"."""
    batch = batch_of(build("vanilla", tiny_bert, max_length=8), [example_of(touchpad().text, "well")])
    assert batch.to_words(torch.arange(1.0, 5).view(1, 4, 1))[0, :, 0].tolist() == [0, 1, 2, 3, 4]
    assert batch.word_mask[0].int().tolist() == [0, 1, 1, 1, 1]
