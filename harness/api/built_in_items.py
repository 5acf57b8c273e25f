"""Test items of the built-in data, named as SUITE/DATASET/ID."""

from collections.abc import Sequence

from absa_bench import registry
from absa_bench.data.item import Item
from absa_bench.data.splits import read_test_set
from absa_bench.errors import BenchError
from absa_bench.spec import TestSet


def find_items(names: Sequence[str]) -> list[Item]:
    test_sets = {name: set_holding(name) for name in names}
    by_id = {each: {item.id: item for item in read_test_set(each)} for each in dict.fromkeys(test_sets.values())}
    items = []
    for name in names:
        target, _, item_id = name.rpartition("/")
        if item_id not in by_id[test_sets[name]]:
            raise BenchError(
                f"{target} has no test item '{item_id}'. `absa-bench data show {target}` prints their ids."
            )
        items.append(by_id[test_sets[name]][item_id])
    return items


def set_holding(name: str) -> TestSet:
    """Reads no data."""
    target, _, item_id = name.rpartition("/")
    if not (target and item_id):
        raise BenchError(f"Cannot read --item '{name}'. Write SUITE/DATASET/ID, as in main/rest14/test-19-0.")
    suite, dataset = registry.find_one(target)
    return dataset.test_set(suite.test_set)
