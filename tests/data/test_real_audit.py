"""The audit and the readers of users' files on the pinned data, against figures worked out independently."""

import json
from functools import cache

import pytest

from absa_bench import registry
from absa_bench.data.audit import Lookup
from absa_bench.data.fetch import read_source
from absa_bench.data.own import read_own
from absa_bench.data.splits import load_splits, read
from absa_bench.suites import SUITES
from tests.data.own_files import save
from tests.helpers import cli

pytestmark = pytest.mark.slow
SOURCES = {source.path: source for suite in SUITES.values() for each in suite.datasets for source in each.sources}


@cache
def audited(targets):
    return json.loads(cli(f"data audit {targets} --format json").stdout)


@cache
def splits_of(name):
    return load_splits(registry.find_target(f"{'full' if name == 'rest14' else 'main'}/{name}")[1][0])


@pytest.mark.parametrize(
    ("target", "duplicates", "clashes", "leaked"),
    [
        ("main/rest14", [3, 0], [0, 0], (1, 1)),
        ("full/rest14", [3, 0], [0, 0], (1, 1)),
        ("main/laptop14", [16, 0], [0, 0], (1, 1)),
        ("full/laptop14", [11, 0], [0, 0], (1, 1)),
        ("main/twitter", [5, 0], [0, 0], (4, 3)),
        ("full/twitter", [5, 0], [0, 0], (4, 3)),
        ("main/rest15", [5, 0], [2, 0], (2, 2)),
        ("main/rest16", [5, 2], [2, 2], (3, 3)),
        ("full/rest15", [69, 38], [11, 17], (2, 2)),
        ("full/rest16", [108, 28], [29, 11], (3, 3)),
        ("main/mams", [0, 0, 0], [0, 0, 0], (0, 0)),
        ("arts/rest14", [3, 2], [0, 0], (1, 1)),
        ("arts/laptop14", [11, 0], [0, 2], (1, 1)),
    ],
)
def test_duplicates_clashes_and_leaks(target, duplicates, clashes, leaked):
    found = audited(target)
    assert [len(split["duplicates"]) for split in found["splits"]] == duplicates
    assert [len(split["clashes"]) for split in found["splits"]] == clashes
    overlaps = [each for each in found["within"] if each["other_split"] == "train"]
    assert {(len(o["same_sentence"]), len(o["same_aspect"]), len(o["other_label"])) for o in overlaps} == {(*leaked, 0)}


@pytest.mark.parametrize(
    ("target", "field", "ids"),
    [
        ("main/rest14", "duplicates", {"train-269-0", "train-1303-0"}),
        ("main/laptop14", "duplicates", {"train-19-0", "train-1244-0"}),
        ("main/twitter", "duplicates", {"train-200-0", "train-1310-0"}),
        ("full/twitter", "duplicates", {"train-204-0", "train-1354-0"}),
        ("main/rest15", "duplicates", {"train-495-0", "train-497-0"}),
        ("main/rest16", "duplicates", {"test-202-0", "test-205-0"}),
        ("main/rest15", "clashes", {"train-918-0", "train-920-0"}),
        ("main/rest16", "clashes", {"test-408-0", "test-410-0"}),
        ("arts/laptop14", "clashes", {"460:1_0_adv1", "460:1_0_adv2"}),
    ],
)
def test_known_repeats_are_named(target, field, ids):
    assert ids in [set(group) for split in audited(target)["splits"] for group in split[field]]


@pytest.mark.parametrize(
    ("target", "record"),
    [
        ("main/rest14", 391),
        ("main/laptop14", 146),
        ("main/twitter", 44),
        ("full/twitter", 48),
        ("main/rest15", 55),
        ("main/rest16", 9),
    ],
)
def test_known_leaks_are_named(target, record):
    assert f"test-{record}-0" in audited(target)["within"][0]["same_aspect"]


@pytest.mark.parametrize(
    ("items", "others", "counts"),
    [
        ("rest15 test", ["rest16 train"], [541, 541, 2]),
        ("rest15 train", ["rest16 train"], [1200, 1191, 3]),
        ("rest16 train", ["rest15 train", "rest15 test"], [1743, 1732, 5]),
        ("rest16 test", ["rest15 test"], [3, 3, 0]),
        ("rest15 train", ["rest14 train"], [910, 831, 30]),
        ("rest15 test", ["rest14 train"], [1, 1, 0]),
        ("rest16 test", ["rest14 train"], [3, 3, 0]),
        ("rest14 test", ["rest15 train", "rest16 train"], [5, 3, 0]),
        ("rest14 test", ["mams train"], [25, 22, 4]),
        ("mams train", ["rest14 train"], [202, 189, 50]),
        ("mams dev", ["rest14 train"], [14, 14, 4]),
        ("mams test", ["rest14 train"], [38, 36, 8]),
        ("mams test", ["rest15 train", "rest16 train"], [25, 16, 1]),
    ],
)
def test_overlap_between_data_sets(items, others, counts):
    def pooled(*parts):
        return Lookup("", "", [example for name, split in map(str.split, parts) for example in splits_of(name)[split]])

    found = pooled(items).overlap(pooled(*others))
    assert [len(found.same_sentence), len(found.same_aspect), len(found.other_label)] == counts


def test_the_command_shows_that_rest16_has_trained_on_rest15s_test_split():
    rows = [line.split()[:8] for line in cli("data audit main/rest15 main/rest16").stdout.splitlines()]
    assert ["rest15", "test", "rest16", "train", "542", "541", "541", "2"] in rows


@pytest.mark.parametrize("source", [s for s in SOURCES.values() if s.format != "arts-json"], ids=lambda s: s.path[-40:])
def test_a_pinned_file_given_as_ones_own_has_the_same_items(source):
    def essence(examples):
        return [(e.id, e.text.strip(), e.words, e.aspect_words, e.label, e.parse) for e in examples]

    assert essence(read_own({"test": save(read_source(source))}, None).splits["test"]) == essence(read(source, "test"))
