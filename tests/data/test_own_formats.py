"""Users' files, in every format and as they are really saved."""

import csv
import io
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from absa_bench.data.item import Parse
from absa_bench.data.own import read_own
from absa_bench.data.own.columns import Columns
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.records import flat_records
from absa_bench.data.splits import read
from absa_bench.errors import BenchError
from absa_bench.suites import SUITES
from tests.data.own_files import (
    HEADER,
    ROWS,
    as_json_lines,
    as_records,
    as_table,
    as_three_lines,
    as_workbook,
    as_xml,
    load,
    save,
    triples,
)
from tests.helpers import ROOT

FRAME = pd.DataFrame(ROWS, columns=HEADER)
RAW_TEXT = {
    "csv": as_table(ROWS),
    "tsv": as_table(ROWS, ("Sentence", "Aspect Term", "Polarity"), delimiter="\t"),
    "semicolons": as_table(ROWS, (" REVIEW", "target ", "sentiment"), delimiter=";"),
    "all quoted": as_table(ROWS, quoting=csv.QUOTE_ALL, delimiter=";"),
    "title and blank rows": "Reviews, by text\n\n" + as_table([(), ROWS[0], ("", "", ""), *ROWS[1:]]),
    "padded": "text , aspect , label\n"
    + "".join(" , ".join('"' + cell.replace('"', '""') + '"' for cell in row) + " \n" for row in ROWS),
    "other case": as_table([(f" {text} ", aspect.upper(), label.title()) for text, aspect, label in ROWS]),
    "two files joined": as_table(ROWS[:1]) + as_table(ROWS[1:]),
    "commas in a name": as_table([(*row, "") for row in ROWS], (*HEADER, "who, when, where, why, how"), delimiter=";"),
    "with an index": FRAME.to_csv(),
    "json": json.dumps(as_records(ROWS), indent=1, ensure_ascii=False),
    "json lines": as_json_lines(ROWS, ("Text", "aspect_term", "label")) + "\n\n",
    "json under a key": json.dumps({"version": 1, "data": as_records(ROWS)}),
    "json by id": FRAME.to_json(orient="index"),
    "json by column": FRAME.to_json(),
    "json with aspect lists": json.dumps([{"text": t, "aspects": [{"term": a, "polarity": p}]} for t, a, p in ROWS]),
    "semeval 2014": as_xml(ROWS),
    "semeval 2016": as_xml(ROWS, "Opinion", "target"),
}


@pytest.mark.parametrize("form", RAW_TEXT)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_every_way_of_saving_gives_the_same_items(form, encoding, newline):
    data = load(RAW_TEXT[form].replace("\r\n", "\n").replace("\n", newline).encode(encoding))
    assert triples(data) == ROWS
    assert data.splits == load(RAW_TEXT["csv"]).splits
    assert [example.id for example in data.splits["test"]] == ["test-0-0", "test-1-0", "test-2-0"]


def test_a_clean_file_needs_no_note_and_an_old_encoding_is_named():
    assert load(as_table(ROWS)).notes == []
    assert "read as Windows-1252" in load(as_table(ROWS).encode("cp1252")).notes[0]


@pytest.mark.parametrize(
    ("text", "encoding"), [("لذيذtea", "utf-8"), ("tea\u200b!", "utf-8"), ("tea ÉÈÀÇÔÛ€€€€±±±±", "cp1252")]
)
def test_odd_text_is_not_taken_for_another_encoding(text, encoding):
    assert triples(load(as_table([(text, "tea", "positive")]).encode(encoding)))[0][0] == text


def test_a_workbook_with_a_title_numbers_and_another_sheet():
    rows = [["Survey"], [], [None, *HEADER], [None, "The 1080 is fast", 1080, 1.0], [None, "None, sadly", "None", -1]]
    data = load(as_workbook(About=[["Made in May"]], Reviews=rows))
    assert triples(data) == [("The 1080 is fast", "1080", "positive"), ("None, sadly", "None", "negative")]
    assert "only the sheet 'Reviews'" in data.notes[0]
    assert data.notes[1] == "items, row 1: skipped as a title above the header."


def test_three_line_files_keep_their_tokens_whatever_their_name():
    content = "\r\ni do n't like $T$ , $T$ !\r\nhot dogs\r\nNegative\r\n\r\n$T$ is fine\r\nnan\r\nPositive"
    data = read_own({"test": save(content, "test.csv")}, None)
    first, second = data.splits["test"]
    assert (first.words[2], first.aspect_words, first.text) == (
        "n't",
        range(4, 6),
        "i do n't like hot dogs , hot dogs !",
    )
    assert (second.id, second.aspect, second.label) == ("test-1-0", "nan", "positive")
    assert "line 2: $T$ occurs more than once" in data.notes[0]


@pytest.mark.parametrize("delimiter", "\t|")
@pytest.mark.parametrize("texts", [['"Fresh" tea', '"Good tea'], ['"Best tea', "Bad tea", 'A tea of 15"', "Good tea"]])
def test_a_file_without_quoting_keeps_its_quotation_marks(texts, delimiter):
    rows = [(text, "tea", "positive") for text in texts]
    data = load("\n".join(delimiter.join(row) for row in [HEADER, *rows]))
    assert triples(data) == rows
    assert data.notes == ["items: its quotation marks do not enclose cells, so they are read as text."]


def test_a_cell_of_several_lines_is_counted_since_it_may_hide_rows():
    data = load('text,aspect,label\n"Good cake,cake\nA tea of 12",tea,positive\n')
    assert data.notes == ["items, line 2: a quoted cell runs over several lines, which are read as one row."]


def test_the_better_of_two_column_names_is_taken_aloud():
    data = load("aspect,term,text,label\nFOOD#QUALITY,tea,Good tea,positive")
    assert triples(data) == [("Good tea", "tea", "positive")]
    assert data.notes == ["items: the aspect is taken from 'term', not from 'aspect'."]


def test_json_numbers_stay_as_they_are_written():
    data = load('{"text": "Only 1.50", "aspect": 1.50, "label": 1}\n{"text": "Dry nan", "aspect": NaN, "label": -1}')
    assert triples(data) == [("Only 1.50", "1.50", "positive"), ("Dry nan", "nan", "negative")]


def test_parsed_json_is_read_as_the_built_in_reader_does():
    data = read_own({"train": ROOT / "suites/demo/train.json"}, None)
    assert data.splits["train"] == read(SUITES["demo"].datasets[0].train, "train")


def parsed(**changes):
    aspects = [{"term": ["tea"], "from": 1, "to": 2, "polarity": "positive"}]
    record = {"token": ["Good", "tea"], "pos": ["JJ", "NN"], "head": [2, 0], "deprel": ["amod", "root"]}
    return json.dumps([record | {"aspects": aspects} | changes])


def test_stale_token_offsets_are_mended_and_the_parse_is_kept():
    data = load(parsed(aspects=[{"term": ["Tea"], "from": 5, "to": 6, "polarity": "positive"}]))
    (example,) = data.splits["test"]
    assert (example.aspect_words, example.parse) == (range(1, 2), Parse(("JJ", "NN"), (2, 0), ("amod", "root")))
    assert "record 1 'Tea': the offsets miss" in data.notes[0]


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


REFUSED = [
    ("", "items is empty"),
    ("text,aspect,label\n", "items holds no item"),
    ("[]", "items holds no item"),
    ("text;aspect;stars\nGood tea;tea;5", r"no column for label \(or polarity, sentiment\).*'stars'"),
    ("text,aspect,label,Label\nGood tea,tea,pos,neg", "two columns are called 'label'"),
    ("text,aspect,label\nGood, hot tea,tea,pos", "line 2: more fields than columns"),
    ('text,aspect,label\nTea,tea,pos\n"Good tea,tea,pos\nTea,tea,pos', "line 3: a quotation mark is not closed"),
    ('text,aspect,label\n"Good cake,cake,pos\nA tea of 12",tea,pos', "line 2: a quotation mark is not closed"),
    ("text,aspect,label\nGood tea,tea", "line 2: the label is missing"),
    ("text,aspect,label\nGood tea, ,pos", "line 2: an item needs both"),
    ("text,aspect,label\n" + "tea " * 25_001 + "x,tea,pos", "line 2: a text is longer than 100,000"),
    ("text,aspect,label\n" + "tea " * 50_000 + ",tea,pos", "line 2: a text is longer than 100,000"),
    (as_json_lines(ROWS) + '\n{"text": ', "line 4: the JSON that begins here is broken"),
    (as_json_lines(ROWS) + "\n7", "line 4 '7': a record must be a JSON object"),
    ('{"text": "tea", "label": "pos"}', "line 1: there is no field for aspect"),
    ('{"text": "tea", "aspect": ["tea"], "label": "pos"}', "the aspect must be a single value"),
    ('{"text": "tea", "aspect": "tea", "label": "pos", "label": "neg"}', "the key 'label' is repeated"),
    ('{"text": "tea \\ud83d", "aspect": "tea", "label": "pos"}', "half of a character"),
    (parsed(head=[2]), "record 1: token, pos, head and deprel differ in length"),
    (parsed(head=[2, 1]), "record 1: the heads form a cycle"),
    (parsed(head=[3, 0]), "record 1: a head must be"),
    (parsed(head=[1, -1]), "record 1: a head must be"),
    (parsed(deprel=None), "record 1: deprel must be a list"),
    (parsed(token=["Good", "wine"]), "record 1 'tea': the aspect is not among the tokens"),
    (parsed(aspects=["tea"]), "record 1: the aspects must be a list of objects"),
    (parsed(aspects=[]), "no item to use.\nitems, record 1: skipped as a sentence with no aspect"),
    (as_three_lines(ROWS).replace("nan\n", ""), "line 4: a sentence with .T. must be followed"),
    (as_xml(ROWS)[:-3], "not well-formed XML.*line 6"),
    (as_xml(ROWS).replace(' polarity="neutral"', ""), "sentence 3: there is no field for label"),
    ("<html><p>Reviews</p></html>", "no <sentence> element"),
    ('<!DOCTYPE s [<!ENTITY a "tea"><!ENTITY b "&a;&a;">]><s><sentence>&b;</sentence></s>', "declares XML entities"),
    (as_workbook(train=[HEADER, *ROWS], test=[HEADER, *ROWS]), "data on the sheets train, test"),
    (zipped(reviews="text"), "not a readable xlsx workbook"),
    (as_workbook(train=[HEADER, *ROWS])[:999], "not a readable xlsx workbook"),
    (bytes(range(256)), "not text in UTF-8"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_what_cannot_be_read_is_refused_with_its_place_and_cause(content, message):
    with pytest.raises(BenchError, match=message):
        load(content)


def test_a_file_past_the_limit_is_refused_unread(monkeypatch):
    with Path("huge").open("wb") as file:
        file.truncate(500_000_001)
    with pytest.raises(BenchError, match="huge holds more than 500 MB"):
        read_own({"test": Path("huge")}, None)
    monkeypatch.setattr("absa_bench.data.own.file.MAX_BYTES", 10**6)
    with pytest.raises(BenchError, match="more than 1 MB"):
        load(zipped(sheet=" " * (10**6 + 1)))


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ("Note;Item ID;Prediction\n\n x ; 007 ;None", "line 3"),
        ('{"item_id": "007", "prediction": "None "}', "line 1"),
        (as_workbook(sheet=[["id", "prediction"], ["007", "None"]]), "row 2"),
    ],
    ids=["csv", "json", "xlsx"],
)
def test_records_have_the_wanted_columns_as_text(content, place):
    columns = {"id": ("id", "item id"), "prediction": ("prediction",), "seed": ("seed",)}
    records = flat_records(UserFile(save(content)), Columns(columns, ("id", "prediction"), {}))
    assert records == {0: (place, {"id": "007", "prediction": "None"})}
