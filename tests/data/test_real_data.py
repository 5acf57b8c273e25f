"""The pinned files against counts and scores that were worked out independently of this code."""

import io
import json
import re
from collections import Counter
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

from absa_bench import registry
from absa_bench.data.fetch import read_source
from absa_bench.data.splits import load_splits, read
from absa_bench.runner.request import Request
from absa_bench.spec import CLASSES, Source
from absa_bench.suites import SUITES, sources
from tests.helpers import cli, table_cells, train_here

STRATEGIES = ("source", "revtgt", "revnon", "adddiff")
pytestmark = pytest.mark.slow

# Files that only these tests need.
ISE_TRAIN = {
    "rest14": Source(
        f"{sources.SCAPT}/data/restaurants/Restaurants_Train_v2_Implicit_Labeled.xml",
        "semeval-xml",
        3602,
        "030a451bd607b499cd665a9be8ca04ba0107ec88533fb69e26e6e80f03ac88ef",
    ),
    "laptop14": Source(
        f"{sources.SCAPT}/data/laptops/Laptops_Train_v2_Implicit_Labeled.xml",
        "semeval-xml",
        2313,
        "6528e41b6e316c10b74951b912cd77a3d936f68cb5cd73a2a08a39792b481d60",
    ),
}
ARTS_PREDICTIONS = {
    "rest14": Source(
        f"{sources.ARTS}/output/rest_results.csv",
        "csv",
        3530,
        "e9350d990d0d010ce578491620cc2b20fd56d0ce7befed4c4567e9ee06a68caa",
    ),
    "laptop14": Source(
        f"{sources.ARTS}/output/laptop_results.csv",
        "csv",
        1877,
        "98613ebbfa14acc85160ab9d90dbc4ad1eefe94417efa54c35d6a630b3d4e701",
    ),
}
UNSPLIT_TWITTER = Source(
    f"{sources.CDT}/dataset/Tweets/test.json",
    "parsed-json",
    677,
    "fb91978141dbf344eacd709774918e6d88cdcd07db3246ad59ca2de5a3d360ad",
)


def dataset_of(target):
    return registry.find_target(target)[1][0]


@cache
def splits_of(target):
    return load_splits(dataset_of(target))


def counts(examples):
    return tuple(sum(example.label == name for example in examples) for name in CLASSES)


def squeezed(text):
    return "".join(text.split()).lower()


@pytest.mark.parametrize(
    ("target", "split", "expected", "longest"),
    [
        ("main/rest14", "train", (2164, 637, 807), 79),
        ("main/rest14", "test", (727, 196, 196), 70),
        ("main/laptop14", "train", (976, 455, 851), 83),
        ("main/laptop14", "test", (337, 167, 128), 73),
        ("main/twitter", "train", (1507, 3016, 1528), 46),
        ("main/twitter", "test", (172, 336, 169), 43),
        ("main/rest15", "train", (912, 36, 256), 74),
        ("main/rest15", "test", (326, 34, 182), 63),
        ("main/rest16", "train", (1240, 69, 439), 74),
        ("main/rest16", "test", (469, 30, 117), 78),
        ("main/mams", "train", (3380, 5042, 2764), 67),
        ("main/mams", "dev", (403, 604, 325), 59),
        ("main/mams", "test", (400, 607, 329), 64),
        ("full/rest14", "train", (2164, 633, 805), 69),
        ("full/rest14", "test", (728, 196, 196), 55),
        ("full/rest14", "arts", (1953, 473, 1104), 70),
        ("full/laptop14", "train", (987, 460, 866), 78),
        ("full/laptop14", "test", (341, 169, 128), 60),
        ("full/laptop14", "arts", (883, 407, 587), 73),
        ("full/twitter", "train", (1561, 3127, 1560), 45),
        ("full/twitter", "test", (173, 346, 173), 41),
        ("full/rest15", "train", (963, 36, 280), 55),
        ("full/rest15", "test", (353, 37, 207), 57),
        ("full/rest16", "train", (1319, 72, 489), 57),
        ("full/rest16", "test", (483, 32, 135), 51),
    ],
)
def test_class_counts_and_longest_sentence(target, split, expected, longest):
    examples = splits_of(target)[split]
    assert counts(examples) == expected
    source = dataset_of(target).sources_by_split[split]
    assert len({example.id for example in examples}) == source.n_items == sum(expected)
    assert max(len(example.text.split()) for example in examples) == longest
    for example in examples:
        assert squeezed("".join(example.words)) == squeezed(example.text)
        assert squeezed("".join(example.words[i] for i in example.aspect_words)) == squeezed(example.aspect) != ""
        assert "$t$" not in squeezed(example.text)


def test_sizes_are_the_files():
    every = {source for name in ("main", "full") for dataset in SUITES[name].datasets for source in dataset.sources}
    assert len(every) == 27
    assert all(len(read_source(source)) == source.size for source in every)


def test_only_mams_has_a_dev_split():
    with_dev = [(suite.name, dataset.name) for suite in SUITES.values() for dataset in suite.datasets if dataset.dev]
    assert with_dev == [("main", "mams"), ("complete", "mams")]


@pytest.mark.parametrize(("split", "moved"), [("train", 240), ("test", 26)])
def test_twitter_spans_are_repaired(split, moved):
    records = json.loads(read_source(dataset_of("main/twitter").sources_by_split[split]))
    stated = [aspect for record in records for aspect in record["aspects"]]
    pairs = list(zip(splits_of("main/twitter")[split], stated, strict=True))
    assert all(squeezed(example.aspect) == squeezed("".join(aspect["term"])) for example, aspect in pairs)
    assert sum(list(e.words[aspect["from"] : aspect["to"]]) != aspect["term"] for e, aspect in pairs) == moved


def test_repaired_twitter_spans_start_where_they_did_before_the_tokens_were_split():
    for ours, theirs in zip(splits_of("main/twitter")["test"], read(UNSPLIT_TWITTER, "test"), strict=True):
        assert squeezed(ours.text[: ours.start]) == squeezed(theirs.text[: theirs.start])


@pytest.mark.parametrize(
    ("name", "split", "implicit", "explicit"),
    [
        ("rest14", "train", (353, 421, 256), (1811, 212, 549)),
        ("rest14", "test", (76, 137, 54), (652, 59, 142)),
        ("laptop14", "train", (132, 303, 281), (855, 157, 585)),
        ("laptop14", "test", (36, 111, 28), (305, 58, 100)),
    ],
)
def test_ise_joins_to_the_full_files(name, split, implicit, explicit):
    dataset = dataset_of(f"ise/{name}")
    marked = read(ISE_TRAIN[name] if split == "train" else dataset.test_set().slice_labels, split)
    assert [replace(example, slice=None) for example in marked] == read(dataset.sources_by_split[split], split)
    assert counts([example for example in marked if example.slice == "implicit"]) == implicit
    assert counts([example for example in marked if example.slice == "explicit"]) == explicit
    assert split == "train" or splits_of(f"ise/{name}")["test"] == marked


@pytest.mark.parametrize(
    ("name", "source", "revtgt", "revnon", "units", "same_as_test"),
    [
        ("rest14", (728, 196, 196), (142, 58, 646), (355, 23, 66), {2: 274, 3: 402, 4: 444}, 1120),
        ("laptop14", (341, 169, 128), (100, 61, 305), (101, 8, 26), {2: 172, 3: 331, 4: 135}, 633),
    ],
)
def test_arts_strategies_and_units(name, source, revtgt, revnon, units, same_as_test):
    splits = splits_of(f"arts/{name}")
    by_slice = {key: [e for e in splits["arts"] if e.slice == key] for key in STRATEGIES}
    assert [counts(examples) for examples in by_slice.values()] == [source, revtgt, revnon, source]
    assert Counter(Counter(example.unit for example in splits["arts"]).values()) == units
    test_items = {(e.text, e.start, e.end, e.label) for e in splits["test"]}
    others = [e.id for e in by_slice["source"] if (e.text, e.start, e.end, e.label) not in test_items]
    assert len(by_slice["source"]) - len(others) == same_as_test
    assert all(key.startswith("456:1_") for key in others)


def test_arts_spans_that_miss_their_term():
    aspects = {e.id: e.aspect for name in ("rest14", "laptop14") for e in splits_of(f"arts/{name}")["arts"]}
    assert aspects["11350539#680470#2_0_adv1"] == "pizza"
    assert aspects["29:1175_0_adv1"] == '" tools " menu'
    assert aspects["33070309#423221#0_1_adv1"] == "food"


def scores(suite):
    return {(cell["dataset"], cell["slice"], cell["metric"]): cell for cell in table_cells(f"--suite {suite}")}


MAJORITY = {
    "main": {
        ("rest14", "all"): (727, 1119, 26.25),
        ("laptop14", "all"): (337, 632, 23.19),
        ("twitter", "all"): (336, 677, 22.11),
        ("rest15", "all"): (326, 542, 25.04),
        ("rest16", "all"): (469, 616, 28.82),
        ("mams", "all"): (607, 1336, 20.83),
    },
    "full": {
        ("rest14", "all"): (728, 1120, 26.26),
        ("laptop14", "all"): (341, 638, 23.22),
        ("twitter", "all"): (346, 692, 22.22),
        ("rest15", "all"): (353, 597, 24.77),
        ("rest16", "all"): (483, 650, 28.42),
    },
    "ise": {
        ("rest14", "implicit"): (76, 267, 14.77),
        ("rest14", "explicit"): (652, 853, 28.88),
        ("laptop14", "implicit"): (36, 175, 11.37),
        ("laptop14", "explicit"): (305, 463, 26.48),
    },
    "arts": {("rest14", "all"): (1953, 3530, 23.75), ("laptop14", "all"): (883, 1877, 21.33)},
}


@pytest.mark.parametrize("suite", MAJORITY)
def test_the_majority_class_scores(suite):
    train_here(Request(suite, models=("majority",), seeds=1))
    cells = scores(suite)
    for (dataset, part), (right, items, macro_f1) in MAJORITY[suite].items():
        assert cells[dataset, part, "accuracy"]["n_items"] == items
        assert cells[dataset, part, "accuracy"]["mean"] == pytest.approx(100 * right / items)
        assert cells[dataset, part, "macro_f1"]["mean"] == pytest.approx(macro_f1, abs=0.005)
    if suite == "main":
        on_dev = [cells["mams", "all", metric]["dev_mean"] for metric in ("accuracy", "macro_f1")]
        assert on_dev == pytest.approx((100 * 604 / 1332, 20.80), abs=0.005)


@pytest.mark.parametrize(
    ("name", "predictor", "ars", "by_slice", "on_sources"),
    [
        ("rest14", "positive", 7.32, (55.33, 65.00, 16.78, 79.95, 65.00), None),
        ("laptop14", "positive", 5.64, (47.04, 53.45, 21.46, 74.81, 53.45), None),
        ("rest14", "bert_pt", 59.29, (80.71, 86.70, 72.81, 81.76, 80.27), (92.20, 92.57, 86.70)),
        ("laptop14", "bert_pt", 53.29, (73.36, 78.53, 60.09, 83.70, 75.71), (82.40, 93.33, 78.53)),
    ],
)
def test_arts_scores(name, predictor, ars, by_slice, on_sources):
    if predictor == "positive":
        train_here(Request("arts", (name,), ("majority",), seeds=1))
    else:  # the ARTS authors' own predictions, for which they publish the ARS
        theirs = pd.read_csv(io.BytesIO(read_source(ARTS_PREDICTIONS[name])), keep_default_na=False)
        theirs.index = theirs["id"].str.replace("_adv4", "_adv3")
        ours = {example.id: (example.text, example.label) for example in splits_of(f"arts/{name}")["arts"]}
        assert ours == {row.Index: (row.sentence, row.gold_label) for row in theirs.itertuples()}
        theirs["bert_pt"].rename("prediction").to_csv("theirs.csv")
        assert f"{ars:.2f}" in cli(f"import arts/{name} theirs.csv --name BERT-PT").stdout

    cells = scores("arts")
    accuracies = [cells[name, part, "accuracy"] for part in ("all", *STRATEGIES)]
    assert cells[name, "all", "ars"]["mean"] == pytest.approx(ars, abs=0.005)
    assert [cell["mean"] for cell in accuracies] == pytest.approx(by_slice, abs=0.005)
    if on_sources:
        assert [cell["source_mean"] for cell in accuracies[2:]] == pytest.approx(on_sources, abs=0.005)
        macro_f1 = {"rest14": 72.48, "laptop14": 69.76}[name]
        assert cells[name, "all", "macro_f1"]["mean"] == pytest.approx(macro_f1, abs=0.005)


def test_the_longest_sentence_with_punctuation_counted():
    assert max(len(re.findall(r"\w+|[^\w\s]", e.text)) for e in splits_of("arts/laptop14")["arts"]) == 93
