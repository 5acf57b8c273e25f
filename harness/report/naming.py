"""Naming a row of a table: a model, and then as many `key=value` as tell it from the others."""

import re
from collections.abc import Iterable

from absa_bench import registry
from absa_bench.errors import BenchError
from absa_bench.own_model import target_name
from absa_bench.report.rows import TIE_BREAKERS, Group
from absa_bench.store import Setup

QUALIFIERS = re.compile(r"(\s+\w+=\S+)*\s*$")
OF_A_ROW = ("encoder", "recipe", "limit")


def plain_name(given: str) -> str:
    return target_name(QUALIFIERS.sub("", given).strip())


def is_model(setup: Setup, name: str) -> bool:
    card, preset = registry.models().get(name, (None, None))
    if card and preset and preset.encoder and not preset.settings:
        return (setup.model, setup.preset, setup.encoder) == (card.name, None, preset.encoder)
    return setup.name == name


def is_named(group: Group, given: str) -> bool:
    facts = group.setup.settings | {key: read(group.setup) for key, read in TIE_BREAKERS.items()}
    facts |= {key: getattr(group.setup, key) for key in OF_A_ROW}
    asked = (word.split("=", 1) for match in QUALIFIERS.finditer(given) for word in match[0].split())
    return is_model(group.setup, plain_name(given)) and all(
        key in facts and _same(facts[key], text) for key, text in asked
    )


def ambiguous(given: str, candidates: Iterable[Group]) -> BenchError:
    groups = list(candidates)
    keys = [key for key in OF_A_ROW if len({getattr(group.setup, key) for group in groups}) > 1]
    names = [
        " ".join([group.label, *(f"{key}={getattr(group.setup, key)}" for key in keys if key not in group.shown)])
        for group in groups
    ]
    listed = "".join(f"\n  '{name}'" for name in dict.fromkeys(names))
    return BenchError(f"'{given}' could be several rows. Narrow the options, or write one of:{listed}")


def _same(value: object, text: str) -> bool:
    try:
        return isinstance(value, int | float) and float(text) == value or str(value) == text
    except ValueError:
        return str(value).lower() == text.lower()
