"""Labels as they are written -> classes."""

import re
from collections.abc import Iterable

from absa_bench.data.readers import SIGNED_LABELS
from absa_bench.errors import BenchError, unknown
from absa_bench.spec import CLASSES

CONFLICT = "conflict"
SPELLINGS = {
    "positive": ("positive", "pos", "+"),
    "neutral": ("neutral", "neu", "neut"),
    "negative": ("negative", "neg", "-"),
    CONFLICT: (CONFLICT, "conflicting"),
}
WORDS = {word: name for name, words in SPELLINGS.items() for word in words}
NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)?")


def label_names(given: Iterable[str], option: str | None) -> dict[str, str]:
    """Each label that stands for a class -> that class. `option` is the text of --labels."""
    return {label: name for label, name in meanings(given, option).items() if name != CONFLICT}


def meanings(given: Iterable[str], option: str | None) -> dict[str, str]:
    """Each known label -> its class, or `conflict`. Numbers explain themselves only if -1 is among them."""
    keys = {label: _key(label) for label in dict.fromkeys(given)}
    stated = _stated(option or "")
    known = WORDS | stated
    numbers = sorted({key for key in keys.values() if NUMBER.fullmatch(key)}, key=float)
    if numbers and not any(map(NUMBER.fullmatch, stated)):
        if "-1" not in numbers:
            raise _ambiguous(numbers)
        known |= SIGNED_LABELS
    return {label: known[key] for label, key in keys.items() if key in known}


def _key(label: str) -> str:
    """`1`, `+1` and `1.0` are one label."""
    key = label.strip().replace("\N{MINUS SIGN}", "-").replace("İ", "i").lower()
    return f"{float(key.replace(',', '.')) + 0:g}" if NUMBER.fullmatch(key) else key


def _stated(option: str) -> dict[str, str]:
    stated: dict[str, str] = {}
    for pair in filter(str.strip, option.split(",")):
        label, _, name = map(_key, pair.rpartition("="))
        if not label:
            raise BenchError(f"--labels takes pairs such as 0=negative,1=positive, not '{pair.strip()}'.")
        if name not in WORDS:
            raise BenchError(f"--labels: {unknown('class', name, [*CLASSES, CONFLICT])}")
        if stated.setdefault(label, WORDS[name]) != WORDS[name]:
            raise BenchError(f"--labels gives '{label}' two meanings.")
    return stated


def _ambiguous(numbers: list[str]) -> BenchError:
    guesses = {2: ("negative", "positive"), 3: ("negative", "neutral", "positive")}.get(len(numbers), ("CLASS",) * 5)
    item = ",".join(f"{number}={name}" for number, name in zip(numbers, guesses, strict=False))
    return BenchError(
        f"Labels that are numbers ({', '.join(numbers[:10])}{', ...' * (len(numbers) > 10)}) mean different classes "
        f"in different data sets. Say what they mean here, for item with --labels {item}"
    )
