"""A request -> its experiments: every model, encoder, data set and setting, checked and resolved."""

import pkgutil
from dataclasses import dataclass
from itertools import product
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from absa_bench import registry
from absa_bench.download import Download
from absa_bench.encoders import find_encoder
from absa_bench.errors import BenchError, Problems, unknown
from absa_bench.nn import Model
from absa_bench.own_model import is_own
from absa_bench.runner.own import OwnCard, own_card
from absa_bench.runner.request import Request, parse_setting
from absa_bench.spec import Card, Config, Dataset, EncoderFiles, Preset, Suite


@dataclass(frozen=True)
class Experiment:
    """One model on one data set, before its seeds."""

    card: Card
    dataset: Dataset
    recipe: str
    config: Config
    preset: str | None
    changes: dict[str, Any]  # what differs from the recipe and the preset
    parses: str | None  # "file" or "parser"; None if the model reads none

    @property
    def name(self) -> str:
        return " ".join([self.preset or self.card.name, *(f"{k}={v}" for k, v in self.changes.items())])


@dataclass(frozen=True)
class Grid:
    datasets: list[Dataset]
    experiments: list[Experiment]
    needs_parser: bool
    downloads: list[Download]  # of encoders
    notes: list[str]


def expand(request: Request, suite: Suite | None, problems: Problems) -> Grid:
    """Goes on past each problem, so as to find the others."""
    datasets = _datasets(request, suite, problems) if suite else []
    models = _models(request.models or (suite.models if suite else ()), problems)
    recipe = request.recipe or (suite.recipe if suite else "paper")
    if recipe not in registry.RECIPES:
        problems.add(unknown("recipe", recipe, registry.RECIPES))
        recipe = "quick"  # only so that the settings can still be checked
    values, notes = _setting_values(request, [card for card, _ in models], problems)

    rows = [(card, preset, name) for card, preset in models for name in _encoders(request, card, preset, recipe)]
    fixed = [(name, key) for name in request.models for key in values if key in _fixed_by(name)]
    notes += [f"--set {key} does not apply to {name}, which fixes it." for name, key in fixed]
    checkpoints, downloads = {}, []
    for name in dict.fromkeys([*request.encoders, *(name for *_, name in rows if name)]):
        with problems.caught():
            checkpoints[name], download = find_encoder(name)
            downloads += [download] if download else []

    experiments = []
    for (card, preset, encoder), dataset in product(rows, datasets):
        own = {key: values[key] for key in values if key in _model_class(card).config_class.setting_names()}
        for choice in product(*own.values()):
            with problems.caught():
                chosen = dict(zip(own, choice, strict=True)) | preset.settings
                experiment = _experiment(request, card, dataset, recipe, checkpoints.get(encoder or ""), chosen)
                if experiment not in experiments:
                    experiments.append(experiment)
    # A model whose settings are wrong has no experiment, but its missing parser should be reported too.
    unresolved = {card.name for card, _ in models} - {experiment.card.name for experiment in experiments}
    needs_parser = any(experiment.parses == "parser" for experiment in experiments) or any(
        _model_class(card).needs_parse and _parses(request, dataset) == "parser"
        for (card, _), dataset in product(models, datasets)
        if card.name in unresolved
    )
    return Grid(datasets, experiments, needs_parser, list(dict.fromkeys(downloads)), notes)


def _models(names: tuple[str, ...], problems: Problems) -> list[tuple[Card, Preset]]:
    models: list[tuple[Card, Preset]] = []
    for name in dict.fromkeys(names):
        with problems.caught():
            card, preset = (own_card(name), Preset(summary="")) if is_own(name) else registry.find_model(name)
            if is_own(name) and any(other.name == card.name for other, _ in models):
                raise BenchError(f"Two models would both be called {card.name}. Rename a file or a class.")
            models.append((card, preset))
    return models


def _fixed_by(name: str) -> dict[str, Any]:
    return registry.models()[name][1].settings if name in registry.models() else {}


def _model_class(card: Card) -> type[Model]:
    found: type[Model] = card.model_class if isinstance(card, OwnCard) else pkgutil.resolve_name(card.target)
    return found


def _datasets(request: Request, suite: Suite, problems: Problems) -> list[Dataset]:
    datasets = [] if request.datasets else list(suite.datasets)
    for name in dict.fromkeys(request.datasets):
        with problems.caught():
            datasets.append(registry.find_dataset(suite, name))
    return datasets


def _encoders(request: Request, card: Card, preset: Preset, recipe: str) -> tuple[str | None, ...]:
    if card.encoder is None or preset.encoder:
        return (preset.encoder,)
    return request.encoders or (card.encoder if recipe == "paper" else registry.QUICK_ENCODER,)


def _parses(request: Request, dataset: Dataset) -> str:
    return "file" if dataset.has_parses and not request.reparse else "parser"


def _setting_values(request: Request, cards: list[Card], problems: Problems) -> tuple[dict[str, list[str]], list[str]]:
    """The values of each `--set`, and a note for each that only some of the models have."""
    cards = cards or list(registry.cards().values())
    known = {card.name: _model_class(card).config_class.setting_names() for card in cards}
    values: dict[str, list[str]] = {}
    notes = []
    for text in request.settings:
        with problems.caught():
            key, listed = parse_setting(text)
            having = [model for model, names in known.items() if key in names]
            if not having:
                raise unknown("setting", key, dict.fromkeys(name for names in known.values() for name in names))
            if key in values:
                raise BenchError(f"--set {key} is given twice. For a grid, write --set {key}=V1,V2.")
            values[key] = listed
            if len(having) < len(known):
                notes.append(f"--set {key} applies only to {', '.join(having)}.")
    return values, notes


def _experiment(
    request: Request, card: Card, dataset: Dataset, recipe: str, encoder: EncoderFiles | None, chosen: dict[str, Any]
) -> Experiment:
    config_class = _model_class(card).config_class
    published = registry.recipe_settings(card, recipe, dataset.name, encoder)
    try:
        config = config_class(**published | chosen, encoder=encoder)
    except ValidationError as error:
        raise BenchError("\n".join(_fault(card, fault) for fault in error.errors())) from None
    if encoder:
        try:
            config.check_encoder(encoder)
        except ValueError as error:
            raise BenchError(f"Bad setting for the encoder '{encoder.name}': {error}.") from None

    usual = config_class.model_construct(**published)
    changes = config.model_dump(
        mode="json", include={key for key in chosen if getattr(config, key) != getattr(usual, key, None)}
    )
    # A run is named by its values, not by how it was asked for: the same run always gets the same name.
    fitting = {
        name: p.settings for name, p in card.presets.items() if p.settings and p.settings.items() <= changes.items()
    }
    preset = max(fitting, key=lambda name: len(fitting[name]), default=None)
    changes = {key: value for key, value in changes.items() if preset is None or key not in fitting[preset]}
    parses = _parses(request, dataset) if _model_class(card).reads_parse(config) else None
    return Experiment(card, dataset, recipe, config, preset, changes, parses)


def _fault(card: Card, fault: ErrorDetails) -> str:
    if fault["type"] == "missing":
        return f"{card.name} has no default for a setting. Give it with --set {fault['loc'][0]}=VALUE."
    what = f"setting {fault['loc'][0]}={fault['input']}" if fault["loc"] else f"settings for {card.name}"
    return f"Bad {what}: {fault['msg']}."
