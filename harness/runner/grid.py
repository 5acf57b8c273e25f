"""A request -> the points of its grid: every model, encoder, data set and setting, checked and resolved."""

import math
from dataclasses import dataclass
from itertools import product
from types import NoneType
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from absa_bench import registry
from absa_bench.choices import ModelChoice, choose_model, system_of
from absa_bench.download import Download
from absa_bench.encoders import find_encoder
from absa_bench.errors import BenchError, Problems, unknown
from absa_bench.runner.request import Request
from absa_bench.spec import Card, Dataset, EncoderFiles, SystemConfig
from absa_bench.systems import System

MOST_POINTS = 10_000


@dataclass(frozen=True)
class GridPoint:
    """One model with its settings on one data set. Once its data is hashed, it is an Experiment."""

    card: Card
    system: System
    dataset: Dataset
    recipe: str
    config: SystemConfig
    preset: str | None
    changes: dict[str, Any]  # what differs from the recipe and the preset
    parses: str | None  # "file" or "parser"; None if the model reads none
    download: Download | None = None  # of what its settings name

    @property
    def name(self) -> str:
        return " ".join([self.preset or self.card.name, *(f"{key}={value}" for key, value in self.changes.items())])


@dataclass(frozen=True)
class Grid:
    points: list[GridPoint]
    needs_parser: bool
    downloads: list[Download]  # of encoders and ready-made models
    notes: list[str]


def expand(request: Request, names: tuple[str, ...], datasets: list[Dataset], recipe: str, problems: Problems) -> Grid:
    """Goes on past each problem, so as to find the others."""
    models = _models(names, problems)
    notes = _check_setting_names(request, models, problems)
    rows = [(model, encoder) for model in models for encoder in _encoder_names(request, model, recipe)]
    encoders, downloads = _find_encoders([*request.encoders, *(name for _, name in rows if name)], problems)

    size = len(datasets) * sum(math.prod(map(len, _grids(request, model).values())) for model, _ in rows)
    if size > MOST_POINTS:
        problems.add(
            f"This grid has {size:,} combinations of model, encoder, data set and settings, and one command takes at "
            f"most {MOST_POINTS:,}. Give --set fewer values, or split it into several commands."
        )
        rows = []

    points: dict[object, GridPoint] = {}
    needs_parser = False
    for (model, encoder_name), dataset in product(rows, datasets):
        encoder = encoders.get(encoder_name or "")
        parses = "file" if dataset.has_parses and not request.reparse else "parser"
        for chosen in _combinations(request, model):
            point = None
            with problems.caught():
                point = _point(model, dataset, recipe, encoder, chosen, parses)
                key = model.card.name, dataset.name, encoder, point.config.model_dump_json()
                if points.setdefault(key, point).system != point.system and model.card.ready_made:
                    raise BenchError(
                        f"Runs store no address or path, so two rows would both be '{point.name}'. Rename a file or "
                        "a folder, or give each endpoint a command and a --results of its own."
                    )
            # A missing parser should be reported together with a wrong setting.
            reads_parse = point.parses is not None if point else _usually_reads_parse(model.system)
            needs_parser |= reads_parse and parses == "parser"
    downloads += dict.fromkeys(point.download for point in points.values() if point.download)
    return Grid(list(points.values()), needs_parser, downloads, notes)


def _models(names: tuple[str, ...], problems: Problems) -> list[ModelChoice]:
    models: list[ModelChoice] = []
    for name in dict.fromkeys(names):
        with problems.caught():
            model = choose_model(name)
            if model.system.code and any(other.card.name == model.card.name for other in models):
                raise BenchError(f"Two models would both be called {model.card.name}. Rename a file or a class.")
            models.append(model)
    return models


def _check_setting_names(request: Request, models: list[ModelChoice], problems: Problems) -> list[str]:
    """Returns a note for each setting that does not reach every model."""
    systems = {model.card.name: model.system for model in models}
    if not systems:  # the settings are then checked against every built-in model
        systems = {name: system_of(card) for name, card in registry.cards().items()}
    known = {name: system.config_class.setting_names() for name, system in systems.items()}
    notes = []
    for key, values in request.settings.items():
        having = [name for name, settings in known.items() if key in settings]
        if not having:
            problems.add(unknown("setting", key, dict.fromkeys(name for each in known.values() for name in each)))
        elif not values:
            problems.add(f"The setting {key} is given no value.")
        elif len(having) < len(known):
            notes.append(f"--set {key} applies only to {', '.join(having)}.")
        fixing = [model.name for model in models if key in model.preset.settings]
        notes += [f"--set {key} does not apply to {name}, which fixes it." for name in fixing]
    return notes


def _encoder_names(request: Request, model: ModelChoice, recipe: str) -> tuple[str | None, ...]:
    if model.card.encoder is None or model.preset.encoder:
        return (model.preset.encoder,)
    return request.encoders or (model.card.encoder if recipe == "paper" else registry.QUICK_ENCODER,)


def _find_encoders(names: list[str], problems: Problems) -> tuple[dict[str, EncoderFiles], list[Download]]:
    encoders, downloads = {}, []
    for name in dict.fromkeys(names):
        with problems.caught():
            encoders[name], download = find_encoder(name)
            if download and download not in downloads:
                downloads.append(download)
    return encoders, downloads


def _combinations(request: Request, model: ModelChoice) -> list[dict[str, Any]]:
    """Each choice of one value for every setting that this model has. A preset keeps what it fixes."""
    grids = _grids(request, model)
    return [dict(zip(grids, values, strict=True)) | model.preset.settings for values in product(*grids.values())]


def _grids(request: Request, model: ModelChoice) -> dict[str, tuple[Any, ...]]:
    names = model.system.config_class.setting_names()
    return {key: values for key, values in request.settings.items() if key in names}


def _usually_reads_parse(system: System) -> bool:
    return bool(getattr(getattr(system, "model_class", None), "needs_parse", False))


def _point(
    model: ModelChoice, dataset: Dataset, recipe: str, encoder: EncoderFiles | None, chosen: dict[str, Any], parses: str
) -> GridPoint:
    card, config_class = model.card, model.system.config_class
    if recipe == "fair" and "checkpoint" not in config_class.later_defaults():
        raise BenchError(f"The recipe `fair` sets `checkpoint`, but {card.name} has a field of that name. Rename it.")

    def recipe_settings(name: str) -> dict[str, Any]:
        settings = registry.recipe_settings(card, name, dataset.name, encoder)
        return {key: value for key, value in settings.items() if key in config_class.model_fields}

    config = _configure(card, config_class, recipe_settings(recipe) | chosen, encoder)
    system, config, download = model.system.locate(config)
    # A run is named by its values, not by how it was asked for: the same run always gets the same name.
    if recipe == "quick" and (config.dev_fraction, config.for_harness("checkpoint")) == (0, "last"):
        recipe = "fair"
    usual = config_class.model_construct(**recipe_settings(recipe))
    changed = {key for key in chosen if getattr(config, key) != getattr(usual, key, None)}
    preset, changes = _as_preset(card, config.as_json(changed), model.name)
    its_parses = parses if system.reads_parse(config) else None
    return GridPoint(card, system, dataset, recipe, config, preset, changes, its_parses, download)


def _configure(
    card: Card, config_class: type[SystemConfig], settings: dict[str, Any], encoder: EncoderFiles | None
) -> SystemConfig:
    values: dict[str, Any] = {
        key: None if _means_none(config_class, key, value) else value for key, value in settings.items()
    }
    try:
        config = config_class(**values, encoder=encoder)
    except ValidationError as error:
        raise BenchError("\n".join(_fault(card, fault) for fault in error.errors())) from None
    if encoder:
        try:
            config.check_encoder(encoder)
        except ValueError as error:
            raise BenchError(f"Bad setting for the encoder '{encoder.name}': {error}.") from None
    return config


def _means_none(config_class: type[SystemConfig], key: str, value: object) -> bool:
    """Neither a command line nor TOML has a null, so `none` stands for it wherever it cannot be meant as text."""
    types = get_args(config_class.model_fields[key].annotation)
    return str(value).lower() == "none" and NoneType in types and set(types) <= {NoneType, bool, int, float}


def _as_preset(card: Card, changes: dict[str, Any], asked_for: str) -> tuple[str | None, dict[str, Any]]:
    """The preset that explains most of the changes, and the changes that are left.

    One that is no ablation must be asked for, so that a sweep over its setting stays under the model's name.
    """
    fitting = {
        name: preset.settings
        for name, preset in card.presets.items()
        if preset.settings and preset.settings.items() <= changes.items() and (preset.ablation or name == asked_for)
    }
    if not fitting:
        return None, changes
    name = max(fitting, key=lambda name: len(fitting[name]))
    return name, {key: value for key, value in changes.items() if key not in fitting[name]}


def _fault(card: Card, fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        return f"{card.name} has no default for a setting. Give it with --set {fault['loc'][0]}=VALUE."
    what = f"setting {fault['loc'][0]}={fault['input']}" if fault["loc"] else f"settings for {card.name}"
    return f"Bad {what}: {fault['msg']}."
