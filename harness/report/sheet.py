"""A table of text, before it has a format, and the way that numbers are written in one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

ABSENT = "-"
METRICS = {"ars": "ARS", "accuracy": "Acc", "macro_f1": "F1"}
METRIC_WORDS = {"ars": "ARS", "accuracy": "accuracy", "macro_f1": "macro-F1"}


class Entry(NamedTuple):
    text: str
    after: str = ""  # on the same line, but not emphasised
    below: tuple[str, ...] = ()  # an empty line keeps the others in step with the rest of the row
    rank: int = 0  # 1 is bold, and 2 underlined


class Row(NamedTuple):
    labels: list[str]
    entries: list[Entry]
    block: object = None  # a rule parts the blocks


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    label_headings: list[str]
    headings: list[tuple[str, str]]  # data set, column
    rows: list[Row]
    notes: Sequence[str] = ()
    commands: Sequence[str] = ()  # never wrapped, so that they can be pasted
    emphasis: str = ""  # what bold and underlining mean, where a format has them


def with_spread(mean: float, std: float | None) -> Entry:
    return Entry(f"{mean:.2f}", "" if std is None else f" ± {std:.2f}")


def interval_text(interval: tuple[float, float] | None, sign: str = "") -> str:
    return f"[{interval[0]:{sign}.2f}, {interval[1]:{sign}.2f}]" if interval else ""


def p_text(p: float | None) -> str:
    return ABSENT if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def listed(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(map(str, values)))
