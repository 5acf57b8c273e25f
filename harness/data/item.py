"""One (sentence, aspect, label), whatever file it came from."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

SHOWN = ("id", "text", "aspect", "start", "end", "label")  # the fields that users get


@dataclass(frozen=True, slots=True)
class Parse:
    """A dependency forest over an item's words."""

    tags: tuple[str, ...]
    heads: tuple[int, ...]  # counted from 1; 0 marks a root, of which there may be several
    relations: tuple[str, ...]
    # arcs[i, j] is the probability that word j heads word i; the rest of each row is the root's.
    arcs: NDArray[np.float32] | None = field(default=None, compare=False)


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    text: str
    start: int  # of the aspect, in characters
    end: int
    label: str
    words: tuple[str, ...]
    aspect_words: range
    cluster: str  # shared by the items of one sentence; in ARTS, of one source sentence
    unit: str | None = None  # in ARTS, the id of the source item
    slice: str | None = None
    parse: Parse | None = None

    @property
    def aspect(self) -> str:
        return self.text[self.start : self.end]

    @property
    def marked(self) -> str:
        """On one line, with the [aspect] in brackets."""
        return " ".join(f"{self.text[: self.start]}[{self.aspect}]{self.text[self.end :]}".split())


Splits = dict[str, list[Item]]


@dataclass(frozen=True)
class Explanation:
    """What a model shows of one item. Each array has a row for each of the sentence's subwords."""

    item: Item
    subwords: list[str]
    aspect: range
    arrays: dict[str, NDArray[np.float32]]
