"""Labels, and the rules for dirty rows."""

import hashlib
from pathlib import Path

import pytest

from absa_bench.data.own import read_own
from absa_bench.data.own.labels import meanings
from absa_bench.errors import BenchError
from tests.data.own_files import HEADER, ROWS, as_table, as_xml, load, save, triples


def labelled(name, *labels):
    return save(as_table([(f"{name} tea {number}", "tea", label) for number, label in enumerate(labels)]), name)


def test_one_polarity_spelled_several_ways_is_mapped_and_conflict_is_dropped_aloud():
    data = read_own({"train": labelled("train", "positive", "POS", "conflict", "Neg", "Conflict")}, None)
    assert [(e.id, e.label) for e in data.splits["train"]] == [
        ("train-0-0", "positive"),
        ("train-1-0", "positive"),
        ("train-3-0", "negative"),
    ]
    assert data.notes == [
        "train, line 3: the label 'POS' is read as positive.",
        "train, 2 rows (line 4, line 6): dropped for the label conflict.",
        "train, line 5: the label 'Neg' is read as negative.",
    ]
    assert data.classes == ("positive", "negative")
    assert data.source_hashes == {"train": hashlib.sha256(Path("train").read_bytes()).hexdigest()}


@pytest.mark.parametrize(
    ("option", "names"),
    [
        (None, {"-1.0": "negative", "+1": "positive", "-0": "neutral", "2": None}),
        (None, {" NEU ": "neutral", "POSİTİVE": "positive", "conflict": "conflict", "nan": None, "": None}),
        ("0=neg, 1 = Positive,", {"0": "negative", "1.0": "positive", "-1": None, "neutral": "neutral"}),
        ("好=positive,mixed=conflict", {"好": "positive", "Mixed": "conflict", "-1": "negative"}),
    ],
)
def test_label_names(option, names):
    assert meanings(names, option) == {label: name for label, name in names.items() if name}


@pytest.mark.parametrize(
    ("given", "option", "message"),
    [
        ("01", None, "--labels 0=negative,1=positive"),
        ("210", None, "--labels 0=negative,1=neutral,2=positive"),
        ("12345", None, "--labels 1=CLASS,2=CLASS"),
        ("01", "negative,positive", "takes pairs"),
        ("01", "0=negativ", "Did you mean 'negative'"),
        ("01", "0=negative,0=positive", "two meanings"),
    ],
)
def test_unclear_labels_are_refused(given, option, message):
    with pytest.raises(BenchError, match=message):
        meanings(given, option)


def test_numbers_get_their_meaning_from_all_the_files():
    paths = {"train": labelled("train", -1, 0, 1), "test": labelled("test", 0, 1)}
    assert [example.label for example in read_own(paths, None).splits["test"]] == ["neutral", "positive"]


@pytest.mark.parametrize(
    ("train", "message"),
    [(["pos", "pos"], "at least two classes"), (["pos", "neg"], "train has no neutral item.*test has 1")],
)
def test_training_needs_every_class(train, message):
    with pytest.raises(BenchError, match=message):
        read_own({"train": labelled("train", *train), "test": labelled("test", "pos", "neu")}, None)


@pytest.mark.parametrize(
    ("text", "aspect", "offsets", "span", "note"),
    [
        ("tea or tea", "tea", (7, 10), (7, 10), None),
        ("tea or tea", "tea", ("7.0", ""), (7, 10), None),
        ("tea or tea", "tea", ("", 10), (7, 10), None),
        ("    tea or tea", "tea", (4, 7), (0, 3), None),
        ("  tea or tea", "tea", (7, 10), (7, 10), None),
        ("tea or tea", "tea", (8, 11), (7, 10), "offsets miss"),
        ("tea or tea", "tea", (7, 9), (7, 10), "offsets miss"),
        ("good tea", "tea", (-1, "n/a"), (5, 8), "offsets miss"),
        ("tea or tea", "tea", ("", ""), (0, 3), "more than once"),
        ("steak and tea", "tea", ("", ""), (10, 13), None),
        ("good teas", "tea", ("", ""), (5, 8), "inside a longer word"),
        ("a (C++) book", "(c++)", ("", ""), (2, 7), None),
        ("green\u00a0 tea", "green tea", ("", ""), (0, 10), None),
        ("cafe\u0301 noir", "café", ("", ""), (0, 5), None),
        ("İYİ İÇECEK", "içecek", ("", ""), (4, 10), None),
        ("这家店服务很好", "服务", ("", ""), (3, 5), None),
        ("这里服务好，服务！", "服务", ("", ""), (2, 4), "more than once"),
        ("The NULL key sticks", "NULL", ("", ""), (4, 8), None),
    ],
)
def test_finding_the_aspect(text, aspect, offsets, span, note):
    data = load(as_table([(text, aspect, "neutral", *offsets)], (*HEADER, "from", "to")))
    (example,) = data.splits["test"]
    assert (example.text, example.start, example.end) == (text.strip(), *span)
    assert [note in each for each in data.notes] == [True] * bool(note)


def test_null_targets_and_bare_sentences_are_counted_and_keep_their_numbers():
    bare = '<sentence id="a"><text>Hello</text></sentence>'
    null = '<sentence id="b"><text>Nice</text><Opinion target="NULL" polarity="positive" from="0" to="0"/></sentence>'
    data = load(as_xml(ROWS, "Opinion", "target").replace("<sentences>", f"<sentences>{bare}{null}"))
    assert (triples(data), data.splits["test"][0].id) == (ROWS, "test-2-0")
    assert data.notes == [
        "items, sentence id a: skipped as a sentence with no aspect term.",
        "items, sentence id b: dropped for the target NULL.",
    ]


def test_the_faults_of_all_files_come_together_and_briefly():
    train = save(as_table([("Good tea", f"wine {number}", "pos") for number in range(1500)]), "train")
    with pytest.raises(BenchError) as raised:
        read_own({"train": train, "dev": Path("gone"), "test": labelled("test", "meh", "meh", "so-so")}, None)
    assert str(raised.value).splitlines() == [
        "3 problems:",
        "- Cannot read gone: No such file or directory.",
        "- train, 1,500 rows (line 2 'wine 0', line 3 'wine 1', line 4 'wine 2', ...): the aspect is not in the text.",
        (
            "- test, 3 rows (line 2 'meh', line 4 'so-so', ...): the label is unknown. "
            "Correct it, or give its class with --labels LABEL=CLASS."
        ),
    ]
