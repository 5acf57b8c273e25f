"""Naming a row of a table: a model, and then as many `key=value` as tell it from the others."""

import re
from collections.abc import Iterable
from typing import Any

from absa_bench import registry
from absa_bench.analysis.rows import CELL_TIE_BREAKERS, ROW_TIE_BREAKERS, ExperimentRuns
from absa_bench.errors import BenchError
from absa_bench.own_model import target_name
from absa_bench.store import Experiment

QUALIFIERS = re.compile(r"(\s+\w+=\S+)*\s*$")
OF_A_ROW = ("encoder", "recipe", "limit")


def plain_name(given: str) -> str:
    return target_name(QUALIFIERS.sub("", given).strip())


def qualifiers(given: str) -> dict[str, str]:
    words = [word for match in QUALIFIERS.finditer(given) for word in match[0].split()]
    return dict(word.split("=", 1) for word in words)


def facts_of(experiment: Experiment) -> dict[str, Any]:
    """All that a qualifier can ask about."""
    tie_breakers = {key: read(experiment) for key, read in (ROW_TIE_BREAKERS | CELL_TIE_BREAKERS).items()}
    return experiment.all_settings | tie_breakers | {key: getattr(experiment, key) for key in OF_A_ROW}


def is_model(experiment: Experiment, name: str) -> bool:
    """A preset that only fixes an encoder, such as `bert`, names its model's runs on that encoder."""
    card, preset = registry.models().get(name, (None, None))
    if card and preset and preset.encoder and not preset.settings:
        return (experiment.model, experiment.preset, experiment.encoder) == (card.name, None, preset.encoder)
    if card and preset and not preset.ablation and (experiment.model, experiment.preset) == (card.name, None):
        return preset.settings.items() <= experiment.changes.items()  # the same runs, asked for by --set
    return experiment.name == name


def is_named(experiment: Experiment, given: str) -> bool:
    if not is_model(experiment, plain_name(given)):
        return False
    facts = facts_of(experiment)
    return all(key in facts and is_written_as(facts[key], text) for key, text in qualifiers(given).items())


def is_written_as(value: object, text: str) -> bool:
    if isinstance(value, int | float):
        try:
            return float(text) == value
        except ValueError:
            pass  # true and false
    return str(value).lower() == text.lower()


def ambiguous(given: str, candidates: Iterable[ExperimentRuns]) -> BenchError:
    groups = list(candidates)
    differing = [key for key in OF_A_ROW if len({getattr(group.experiment, key) for group in groups}) > 1]
    names = []
    for group in groups:
        more = [f"{key}={getattr(group.experiment, key)}" for key in differing if key not in group.shown]
        names.append(" ".join([group.label, *more]))
    choices = "".join(f"\n  '{name}'" for name in dict.fromkeys(names))
    return BenchError(f"'{given}' could be several rows. Narrow the options, or write one of:{choices}")
