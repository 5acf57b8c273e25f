"""A name -> its Card or Suite, and a recipe -> its settings. Imports no model."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from absa_bench.errors import BenchError, unknown
from absa_bench.spec import Card, Dataset, EncoderFiles, Preset, Settings, Suite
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
        raise BenchError(f"{unknown('model', name, models())} Your own is written module:Class.")
    return models()[name]


def with_ablations(names: tuple[str, ...]) -> tuple[str, ...]:
    """Each name, and after it the presets that change a part of that model."""
    presets = {name: cards()[name].presets if name in cards() else {} for name in names}
    return tuple(each for name in names for each in (name, *(key for key, p in presets[name].items() if p.settings)))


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


def find_one(target: str) -> tuple[Suite, Dataset]:
    suite, datasets = find_target(target)
    if len(datasets) > 1:
        raise BenchError(f"Name one data set: {', '.join(f'{suite.name}/{dataset.name}' for dataset in datasets)}.")
    return suite, datasets[0]


def recipe_settings(card: Card, recipe: str, dataset: str, encoder: EncoderFiles | None) -> dict[str, Any]:
    family = card.glove if encoder and encoder.vectors else card
    if family is None:
        able = ", ".join(name for name, other in cards().items() if other.glove)
        raise BenchError(f"{card.name} has no form for word vectors. The models that have one: {able}.")
    own = family.settings | family.datasets.get(dataset, {})
    if recipe == "paper":
        return family.recipes["paper"] | own
    rate = 1e-4 if encoder and encoder.width < 768 else 3e-5
    head = {key: value for key, value in own.items() if key not in Settings.model_fields}  # the schedule is shared
    return QUICK | {"lr": rate} | head | family.recipes.get("quick", {})
