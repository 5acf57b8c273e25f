"""Each format's traps, on small files written here."""

import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from absa_bench.data.readers import READERS
from absa_bench.data.words import split_words


def read(form, content):
    return list(READERS[form]((content if isinstance(content, str) else json.dumps(content)).encode(), "test"))


def aspect_words(example):
    return [example.words[index] for index in example.aspect_words]


def record(tokens, term, start, stop):
    aspects = [{"term": term, "from": start, "to": stop, "polarity": "neutral"}]
    return {
        "token": tokens,
        "pos": ["X"] * len(tokens),
        "head": [0] * len(tokens),
        "deprel": tokens,
        "aspects": aspects,
    }


def test_parsed_json_keeps_tokens_that_hold_spaces():
    (example,) = read("parsed-json", [record(["i t", "2\u00a01/2", "food"], ["food"], 2, 3)])
    assert (example.id, example.words, example.aspect) == ("test-0-0", ("i t", "2\u00a01/2", "food"), "food")
    assert example.parse.heads == (0, 0, 0)


def test_a_stale_span_moves_to_the_nearest_run_that_spells_the_term():
    tokens = ["wii", "u", "and", "then", ",", ",", "Wi", "I", "u"]
    (example,) = read("parsed-json", [record(tokens, ["wii", "u"], 4, 6)])
    assert (example.aspect_words, example.aspect) == (range(6, 9), "Wi I u")


@pytest.mark.parametrize(
    ("sentence", "text", "start"),
    [
        ("i like $T$ , $T$ !", "i like food , food !", 7),
        ("sea$t$ and $ t$ beat $T$", "seafood and food beat food", 22),
        ("\u2028 \x85 $T$", "food", 0),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_three_line_placeholders(sentence, text, start, newline):
    first, second = read("three-line", newline.join([sentence, "food", "-1", "do n't $T$ .", "go", "0"]))
    assert (first.text, first.start, first.aspect, first.label) == (text, start, "food", "negative")
    assert (second.id, second.words, second.label) == ("test-1-0", ("do", "n't", "go", "."), "neutral")


def test_semeval14_offsets_count_the_text_as_it_is():
    first, second = read(
        "semeval-xml",
        """<sentences><sentence id="1"><text>no aspect</text></sentence>
        <sentence><text> nan &amp; nan, dress\u00a0codes</text><aspectTerms>
          <aspectTerm term="nan" polarity="conflict" from="1" to="4"/>
          <aspectTerm term="nan" polarity="positive" from="7" to="10" implicit_sentiment="False"/>
          <aspectTerm term="dress\u00a0cod" polarity="neutral" from="12" to="21" implicit_sentiment="True"/>
        </aspectTerms><aspectCategories><aspectCategory category="food" polarity="negative"/></aspectCategories>
        </sentence></sentences>""",
    )
    assert (first.id, first.aspect, first.aspect_words, first.slice) == ("test-1-1", "nan", range(2, 3), "explicit")
    assert (aspect_words(second), second.words[-1], second.slice) == (["dress", "cod"], "es", "implicit")
    assert first.cluster == second.cluster


def test_semeval16_counts_each_opinion_and_drops_null_targets():
    examples = read(
        "semeval-xml",
        """<Reviews><Review><sentences><sentence id="a:0"><text>Good, dear wine</text><Opinions>
          <Opinion target="NULL" polarity="positive" from="1" to="3"/>
          <Opinion target="wine" category="QUALITY" polarity="positive" from="11" to="15"/>
          <Opinion target="wine" category="PRICES" polarity="negative" from="11" to="15"/>
        </Opinions></sentence></sentences></Review></Reviews>""",
    )
    assert [(e.id, e.aspect, e.label) for e in examples] == [
        ("test-0-1", "wine", "positive"),
        ("test-0-2", "wine", "negative"),
    ]


def test_arts_groups_by_id_and_mends_spans():
    def item(sentence, source, start, end):
        return {"sentence": sentence, "term": "pie", "polarity": "positive", "id": source, "from": start, "to": end}

    source, other, variant = read(
        "arts-json",
        {
            "7_0": item("Good pie.", "7_0", 5, 8),
            "8_0": item("potpie", "8_0", 3, 6),
            "7_0_adv1": item("Awful pie.", "7_0", 5, 8),
        },
    )
    assert (variant.id, variant.unit, variant.slice, variant.aspect) == ("7_0_adv1", "7_0", "revtgt", "pie")
    assert variant.cluster == source.cluster != other.cluster
    assert (source.slice, other.words) == ("source", ("pot", "pie"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I can't, it's WON'T-like", "I ca n't , it 's WO N'T - like"),
        ("We’ll pay $1,200.50... (really)", "We ’ll pay $ 1,200.50 ... ( really )"),
        ("the 'special' isn’t", "the ' special ' is n’t"),
        ("खाना अच्छा 👍🏽", "खाना अच्छा 👍🏽"),
    ],
)
def test_raw_text_splits_as_in_the_penn_treebank(text, words):
    assert split_words(text, 0, len(text))[0] == tuple(words.split())


@given(*[st.text("abn't.-1é \u00a0\n", max_size=12)] * 3, st.booleans())
def test_splitting_loses_no_character_and_breaks_at_the_aspect(left, aspect, right, tokenised):
    assume(aspect.strip())
    words, span = split_words(left + aspect + right, len(left), len(left + aspect), tokenised=tokenised)
    parts = words[: span.start], words[span.start : span.stop], words[span.stop :]
    assert ["".join(part) for part in parts] == ["".join(text.split()) for text in (left, aspect, right)]
