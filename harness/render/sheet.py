"""A table of text before it has a format, and the way that numbers are written in one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from absa_bench.wording import printable

ABSENT = "-"
Records = list[dict[str, Any]]


class Entry(NamedTuple):
    text: str
    after: str = ""  # on the same line, but not emphasised
    below: tuple[str, ...] = ()  # an empty line keeps the others in step with the rest of the row
    rank: int = 0  # 1 is bold, and 2 underlined


class Row(NamedTuple):
    labels: list[str]
    entries: list[Entry]
    block: object = None  # a rule parts the blocks
    optional: bool = False  # a written table may leave it out


@dataclass(frozen=True)
class Table:
    title: str
    caption: str  # if it begins in lower case, it continues the title
    label_headings: list[str]
    headings: list[tuple[str, str]]  # data set, column
    rows: list[Row]
    notes: Sequence[str] = ()
    commands: Sequence[str] = ()  # never wrapped, so that they can be pasted
    emphasis: str = ""  # what bold and underlining mean, where a format has them
    marks: Sequence[str] = ()  # what else its signs mean: the clauses of the caption's second sentence
    facts: Sequence[str] = ()  # for the record: one line, and in LaTeX a comment
    summary: Sequence[str] = ()  # lines above the table
    prose_columns: int = 0  # how many of the last columns hold words
    optional: bool = False  # a written file may leave it out

    def sentences(self, with_title: bool = False, with_emphasis: bool = True) -> str:
        first = _sentence(self.caption)
        if with_title and self.caption[:1].islower():
            first = _sentence(f"{self.title}, {self.caption}")
        elif with_title:
            first = f"{_sentence(self.title)} {first}"
        marks = [self.emphasis, *self.marks] if with_emphasis else self.marks
        return f"{first} {_sentence('; '.join(filter(None, marks)))}".strip()

    def paragraphs(self, with_emphasis: bool = True) -> list[str]:
        """All that stands under it, where a format has no caption or comment of its own."""
        return list(filter(None, [self.sentences(with_emphasis=with_emphasis), self.facts_line, *self.notes]))

    def is_prose(self, column: int) -> bool:
        return column >= len(self.headings) - self.prose_columns

    @property
    def facts_line(self) -> str:
        return _sentence("; ".join(self.facts))

    def as_plain_text(self) -> "Table":
        """With no control character or line break in any part that may hold a user's text."""
        rows = []
        for row in self.rows:
            entries = [entry._replace(text=_one_line(entry.text)) for entry in row.entries]
            rows.append(row._replace(labels=[*map(_one_line, row.labels)], entries=entries))
        return replace(
            self,
            title=_one_line(self.title),
            caption=_one_line(self.caption),
            headings=[(_one_line(top), _one_line(below)) for top, below in self.headings],
            rows=rows,
            notes=[*map(_one_line, self.notes)],
            commands=[*map(_one_line, self.commands)],
        )


def _one_line(text: str) -> str:
    return printable(text).replace("\n", " ")


@dataclass(frozen=True)
class Document:
    """A command's result, as tables for people or as records for programs. Only the one in use is built."""

    tables: Callable[[], list[Table]]
    records: Callable[[], Records]
    csv_omits: tuple[str, ...] = ()  # fields that hold lists of objects, which have no place in a CSV cell
    printed_tables: Callable[[], list[Table]] | None = None  # for a paper or a page, if they differ from a terminal's


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:].rstrip('.')}." if text else ""


def with_spread(mean: float, std: float | None) -> Entry:
    return Entry(f"{mean:.2f}", "" if std is None else f" ± {std:.2f}")


def interval_text(interval: tuple[float, float] | None, sign: str = "") -> str:
    return f"[{interval[0]:{sign}.2f}, {interval[1]:{sign}.2f}]" if interval else ""


def p_text(p: float | None) -> str:
    if p is None:
        return ABSENT
    return "<0.001" if p < 0.001 else f"{p:.3f}"
