import json
from collections import Counter, defaultdict

import pytest

from absa_bench.data.splits import hold_out_dev, load_splits
from absa_bench.errors import BenchError
from absa_bench.suites import SUITES
from tests.helpers import cli, demo_examples
from tests.toy_data import toy_dataset

DEMO = SUITES["demo"].datasets[0]


def clusters(examples):
    return {example.cluster for example in examples}


def test_dev_is_a_stratified_tenth_of_the_sentences():
    whole = demo_examples()
    splits = hold_out_dev({"train": whole}, 0.1)
    assert (len(clusters(splits["dev"])), len(clusters(splits["train"]))) == (33, 297)
    assert sorted(e.id for e in splits["train"] + splits["dev"]) == sorted(e.id for e in whole)
    held = Counter(example.label for example in splits["dev"])
    for label, count in Counter(example.label for example in whole).items():
        assert abs(held[label] - count / 10) <= 2


def test_dev_does_not_depend_on_the_order_of_the_file():
    forwards, backwards = (hold_out_dev({"train": demo_examples()[::step]}, 0.1)["dev"] for step in (1, -1))
    assert forwards == backwards[::-1]


def test_an_own_dev_split_is_used_as_it_is():
    splits = {"train": demo_examples()[:12], "dev": demo_examples()[12:17]}
    assert hold_out_dev(splits, 0.1) == splits


def test_too_few_sentences_to_hold_any_out():
    with pytest.raises(BenchError, match="leaves none"):
        hold_out_dev({"train": demo_examples(1)}, 0.1)


def test_a_limit_keeps_arts_units_whole(mirror):
    splits = load_splits(toy_dataset(mirror, "rest14"), limit=5)
    assert (len(splits["train"]), len(splits["test"])) == (5, 5)
    assert list(Counter(example.unit for example in splits["arts"]).values()) == [4]


def test_the_demo_is_varied_and_its_splits_are_apart():
    splits = load_splits(DEMO)
    assert (len(splits["train"]), len(splits["test"])) == (DEMO.train.n_items, DEMO.test_set().source.n_items)
    assert not clusters(splits["train"]) & clusters(splits["test"])
    labels = defaultdict(set)
    for example in splits["train"] + splits["test"]:
        labels[example.text].add(example.label)
        assert len(example.parse.heads) == len(example.words)
    assert len(labels) == 440
    assert sum({"positive", "negative"} <= found for found in labels.values()) == 190


@pytest.mark.parametrize(("options", "count"), [("", 167), ("--split train", 523), ("--split dev", 52)])
def test_data_show(options, count):
    items = [json.loads(line) for line in cli(f"data show demo/demo {options}").stdout.splitlines()]
    assert len({item["id"] for item in items}) == count
    assert list(items[0]) == ["id", "text", "aspect", "start", "end", "label"]
    assert all(item["text"][item["start"] : item["end"]] == item["aspect"] for item in items)
