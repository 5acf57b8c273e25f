"""What a model's `card.toml` says."""

from typing import Any, Literal

from absa_bench.spec.settings import Frozen


class Departure(Frozen):
    """A place where the paper is silent or wrong, and what is done there."""

    where: str
    gap: str
    choice: str


class Preset(Frozen):
    """A model with some settings or its encoder fixed, under a name of its own."""

    summary: str
    title: str | None = None  # its name in a printed table
    encoder: str | None = None
    settings: dict[str, Any] = {}
    ablation: bool = True  # false keeps it out of --ablations


class Family(Frozen):
    """A model's settings on one kind of encoder."""

    settings: dict[str, Any] = {}  # under every recipe
    recipes: dict[Literal["paper", "quick"], dict[str, Any]] = {}
    datasets: dict[str, dict[str, Any]] = {}


class Card(Family):
    name: str
    title: str | None = None  # its name in a printed table
    summary: str
    citation: str | None = None
    target: str  # module:Class, of a Model or a System
    version: int  # raised whenever logits or training change, which retires the stored runs
    order: int = 100  # of a table's rows: the plainest models come first, as in the papers
    encoder: str | None = None  # under the `paper` recipe; None if the model has no encoder
    deterministic: bool = False  # its seeds cannot differ, so one is enough for a test
    ready_made: bool = False  # it was trained elsewhere, on data that is not known
    arc_probabilities: bool = False  # its paper reads a parser's probabilities, which the data's own parses lack
    figures: tuple[str, ...] = ()  # the kinds of `plot` that look inside this model
    head_cost: float = 0  # the head's time in a training step, in encoder layers; for estimates only
    glove: Family | None = None  # replaces the settings above, on word vectors
    presets: dict[str, Preset] = {}
    departures: list[Departure] = []
