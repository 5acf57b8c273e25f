"""A name in --models -> its card and its system."""

import pkgutil
from dataclasses import dataclass

from absa_bench import registry
from absa_bench.own_model import is_own, read_code
from absa_bench.spec import Card, Config, Preset
from absa_bench.systems import System
from absa_bench.systems.trained.system import Trained


@dataclass(frozen=True)
class ModelChoice:
    name: str  # as the user gave it
    card: Card
    preset: Preset
    system: System


def choose_model(name: str) -> ModelChoice:
    if is_own(name):
        return _own_model(name)
    card, preset = registry.find_model(name)
    return ModelChoice(name, card, preset, system_of(card))


def system_of(card: Card) -> System:
    target = pkgutil.resolve_name(card.target)
    if issubclass(target, System):
        system: System = target()
        return system
    return Trained(card.target, head_cost=card.head_cost)


def _own_model(name: str) -> ModelChoice:
    """Its `paper` recipe is vanilla's, but for the defaults that its config declares."""
    code = read_code(name)
    system = Trained(code.target, code)
    declared = {
        setting: field.default
        for setting, field in system.config_class.model_fields.items()
        if setting in Config.setting_names() and field.default != Config.model_fields[setting].default
    }
    vanilla = registry.cards()["vanilla"]
    card = Card(
        name=code.target,
        summary="A user's model",
        target=code.target,
        version=1,
        encoder=vanilla.encoder,
        recipes={"paper": vanilla.recipes["paper"] | declared},
    )
    return ModelChoice(name, card, Preset(summary=card.summary), system)
