"""A name -> its Card or Suite, and a recipe -> its settings. Imports no model."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from absa_bench.errors import BenchError, unknown
from absa_bench.spec import Card, Checkpoint, Dataset, Preset, Suite
from absa_bench.suites import SUITES

RECIPES = ("paper", "quick")
QUICK_ENCODER = "minilm"
QUICK = {"epochs": 5, "weight_decay": 0.01, "clip": 1.0, "warmup": 0.1, "schedule": "linear"}


@cache
def cards() -> dict[str, Card]:
    """Every built-in model, baselines first."""
    return {
        folder.name: Card(name=folder.name, **tomllib.loads((folder / "card.toml").read_text("utf-8")))
        for package in ("absa_bench.baselines", "absa_bench.models")
        for folder in sorted(files(package).iterdir(), key=lambda folder: folder.name)
        if (folder / "card.toml").is_file()
    }


@cache
def models() -> dict[str, tuple[Card, Preset]]:
    """Every name that `--models` takes. A model is its own preset, with nothing fixed."""
    return {
        name: (card, preset)
        for card in cards().values()
        for name, preset in {card.name: Preset(summary=card.summary), **card.presets}.items()
    }


def find_model(name: str) -> tuple[Card, Preset]:
    if name not in models():
        raise unknown("model", name, models())
    return models()[name]


def find_suite(name: str) -> Suite:
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    return SUITES[name]


def find_dataset(suite: Suite, name: str) -> Dataset:
    datasets = {dataset.name: dataset for dataset in suite.datasets}
    if name in datasets:
        return datasets[name]
    if others := [other.name for other in SUITES.values() if name in {d.name for d in other.datasets}]:
        raise BenchError(
            f"The suite '{suite.name}' has {', '.join(datasets)}, but not {name}. Use --suite {others[0]}."
        )
    raise unknown("data set", name, datasets)


def find_target(target: str) -> tuple[Suite, list[Dataset]]:
    """SUITE or SUITE/DATASET."""
    suite_name, _, dataset = target.partition("/")
    suite = find_suite(suite_name)
    return suite, [find_dataset(suite, dataset)] if dataset else list(suite.datasets)


def recipe_settings(card: Card, recipe: str, dataset: str, encoder: Checkpoint | None) -> dict[str, Any]:
    if recipe == "paper":
        settings = card.recipes["paper"]
    else:
        small = encoder is not None and encoder.width < 768
        settings = QUICK | {"lr": 1e-4 if small else 3e-5} | card.recipes.get("quick", {})
    return settings | card.datasets.get(dataset, {})
