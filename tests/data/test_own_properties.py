"""Any text survives each reader, and stays aligned from characters to words to subwords."""

import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from absa_bench.errors import BenchError
from absa_bench.nn.tokenised import tokenise
from absa_bench.spec import CLASSES, Config
from tests.data.own_files import HEADER, ROWS, as_json_lines, as_records, as_table, as_workbook, as_xml, load
from tests.helpers import tokenizer_of

PIECES = [
    *["tea", "nan", "None", "isn't", "e-reader", "1.50", "café", "İyi", "ıslak", "Straße", "ΟΔΟΣ", "вкусно"],
    *["服务", "很好", "อร่อย", "खाना", "لذيذ", "👍🏽", "[SEP]"],
    *" ,;|\"'’\t\n\\<&.\u00a0\u200b\u2028",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
WITH_OFFSETS = (*HEADER, "start", "end")
WRITERS = {
    "csv": lambda rows: as_table(rows, WITH_OFFSETS),
    "semicolons": lambda rows: as_table(rows, WITH_OFFSETS, delimiter=";").encode("utf-8-sig"),
    "tsv": lambda rows: as_table(rows, WITH_OFFSETS, delimiter="\t").encode("utf-16"),
    "json": lambda rows: json.dumps(as_records(rows, WITH_OFFSETS)),
    "json lines": lambda rows: as_json_lines(rows, WITH_OFFSETS),
    "xlsx": lambda rows: as_workbook(sheet=[WITH_OFFSETS, *rows]),
}


@st.composite
def rows(draw):
    left, aspect, right = draw(TEXT).lstrip(), draw(TEXT).strip(), draw(TEXT).rstrip()
    assume(aspect)
    return left + aspect + right, aspect, draw(st.sampled_from(CLASSES)), len(left), len(left + aspect)


def squeezed(*texts):
    return "".join("".join(texts).split())


@pytest.mark.parametrize("form", WRITERS)
@given(written=st.lists(rows(), min_size=1, max_size=4))
def test_what_is_written_is_read(form, written):
    examples = load(WRITERS[form](written)).splits["test"]
    assert [(e.text, e.aspect, e.label, e.start, e.end) for e in examples] == written


@given(rows(), st.sampled_from(["", "0", "3", "999", "x"]))
def test_without_good_offsets_the_span_still_spells_the_aspect(row, start):
    (example,) = load(as_json_lines([(*row[:3], start, "")], WITH_OFFSETS)).splits["test"]
    assert example.aspect.split() == row[1].split()


@given(st.data(), st.sampled_from([as_table(ROWS), as_json_lines(ROWS), as_xml(ROWS)]))
def test_a_damaged_file_is_refused_or_accounts_for_every_row(data, content):
    start = data.draw(st.integers(0, len(content)))
    damaged = content[:start] + data.draw(TEXT) + content[start + data.draw(st.integers(0, 5)) :]
    try:
        found = load(damaged)
    except BenchError as error:
        assert "items" in str(error) or "--labels" in str(error)
    else:
        assert len(found.splits["test"]) == len(ROWS) or found.notes


@pytest.mark.parametrize("architecture", ["bert", "roberta", "deberta"])
@given(row=rows(), max_length=st.sampled_from([16, 500]))
def test_characters_words_and_subwords_agree_on_the_aspect(architecture, tiny, row, max_length):
    (example,) = load(as_json_lines([row], WITH_OFFSETS)).splits["test"]
    words, span, (text, aspect, _, start, end) = example.words, example.aspect_words, row
    assert squeezed(*words[: span.start]) == squeezed(text[:start])
    assert squeezed(*words[span.start : span.stop]) == squeezed(aspect)
    assert squeezed(*words[span.stop :]) == squeezed(text[end:])

    tokenizer = tokenizer_of(tiny(architecture))
    (item,) = tokenise([example], tokenizer, Config(epochs=1, lr=1, max_length=max_length))
    pieces = tokenizer.subwords(words)
    assert [(item.word_index[index], item.ids[item.sentence[index]]) for index in item.aspect] == [
        (index, piece) for index in span for piece in pieces[words[index]]
    ]
    assert item.cut or sorted(set(item.word_index)) == list(range(len(words)))
