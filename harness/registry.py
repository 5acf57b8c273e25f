"""A name -> its Card or Suite, and a recipe -> its settings. Imports no model."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from absa_bench.errors import BenchError, unknown
from absa_bench.spec import Card, Config, Dataset, EncoderFiles, Preset, Suite
from absa_bench.suites import SUITES

RECIPES = ("paper", "quick", "fair")
QUICK_ENCODER = "minilm"
QUICK = {"epochs": 5, "weight_decay": 0.01, "clip": 1.0, "warmup": 0.1, "schedule": "linear"}
FAIR = {"dev_fraction": 0.0, "checkpoint": "last"}  # what it changes in `quick`


@cache
def cards() -> dict[str, Card]:
    """Every built-in model, baselines first."""
    found = {}
    for package in ("absa_bench.baselines", "absa_bench.models"):
        for folder in sorted(files(package).iterdir(), key=lambda folder: folder.name):
            if (folder / "card.toml").is_file():
                name = folder.name.replace("_", "-")
                found[name] = Card(name=name, **tomllib.loads((folder / "card.toml").read_text("utf-8")))
    return found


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
    expanded = []
    for name in names:
        expanded.append(name)
        presets = cards()[name].presets if name in cards() else {}
        expanded += [key for key, preset in presets.items() if preset.settings and preset.ablation]
    return tuple(expanded)


def find_suite(name: str) -> Suite:
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    return SUITES[name]


def find_dataset(suite: Suite, name: str) -> Dataset:
    """By its name in the suite, or by that of the data that it trains on."""
    for dataset in suite.datasets:
        if name in (suite.name_of(dataset), dataset.name):
            return dataset
    names = dataset_names(suite)
    if others := [other.name for other in SUITES.values() if name in dataset_names(other)]:
        raise BenchError(f"The suite '{suite.name}' has {', '.join(names)}, but not {name}. Use --suite {others[0]}.")
    raise unknown("data set", name, names)


def dataset_names(suite: Suite) -> list[str]:
    return [suite.name_of(dataset) for dataset in suite.datasets]


def find_target(target: str) -> tuple[Suite, list[Dataset]]:
    """SUITE or SUITE/DATASET."""
    suite_name, _, dataset = target.partition("/")
    suite = find_suite(suite_name)
    return suite, [find_dataset(suite, dataset)] if dataset else list(suite.datasets)


def find_one(target: str) -> tuple[Suite, Dataset]:
    suite, datasets = find_target(target)
    if len(datasets) > 1:
        raise BenchError(f"Name one data set: {', '.join(f'{suite.name}/{name}' for name in dataset_names(suite))}.")
    return suite, datasets[0]


def recipe_settings(card: Card, recipe: str, dataset: str, encoder: EncoderFiles | None) -> dict[str, Any]:
    family = card.glove if encoder and encoder.vectors else card
    if family is None:
        able = ", ".join(name for name, other in cards().items() if other.glove)
        raise BenchError(f"{card.name} has no form for word vectors. The models that have one: {able}.")
    of_model = family.settings | family.datasets.get(dataset, {})
    if recipe == "paper":
        return family.recipes.get("paper", {}) | of_model
    rate = 1e-4 if encoder and encoder.width < 768 else 3e-5
    of_head = {key: value for key, value in of_model.items() if key not in Config.model_fields}  # one schedule for all
    quick = QUICK | {"lr": rate} | of_head | family.recipes.get("quick", {})
    return quick | FAIR if recipe == "fair" else quick
