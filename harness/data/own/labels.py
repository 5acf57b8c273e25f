"""Labels as they are written -> classes."""

import difflib
import unicodedata
from collections.abc import Iterable

from absa_bench.data.own.findings import Findings, RowFault
from absa_bench.data.own.numbers import NUMBER, number
from absa_bench.data.readers import SIGNED_LABELS
from absa_bench.errors import BenchError, unknown
from absa_bench.spec import CLASSES

MAX_CLASSES = 100
CONFLICT = "conflict"
SPELLINGS = {
    "positive": ("positive", "pos", "+"),
    "neutral": ("neutral", "neu", "neut"),
    "negative": ("negative", "neg", "-"),
    CONFLICT: (CONFLICT, "conflicting"),
}
WORDS = {word: name for name, words in SPELLINGS.items() for word in words}


def meanings(given: Iterable[str], option: str | None, classes: Iterable[str] = ()) -> dict[str, str]:
    """Each known label -> its class, or `conflict`. `classes` are those of a run that the labels are meant for."""
    keys = {label: _key(label) for label in given}
    stated = _stated(option or "")
    known = WORDS | {name: name for name in (*classes, *stated.values())} | stated
    numbers = sorted({key for key in keys.values() if NUMBER.fullmatch(key)}, key=float)
    if numbers and not any(NUMBER.fullmatch(key) for key in known):
        if "-1" not in numbers:  # only then do numbers explain themselves
            raise _ambiguous(numbers)
        known |= SIGNED_LABELS
    return {label: known[key] for label, key in keys.items() if key in known}


def class_of(label: str, names: dict[str, str], findings: Findings, place: str) -> str:
    """A row's class, by the `names` that `meanings` gave. Another spelling is noted."""
    if not label:
        raise RowFault("the label is missing")
    if label not in names:
        raise RowFault("the label is unknown. Correct it, or give its class with --labels LABEL=CLASS", label)
    if label.lower() != names[label]:
        findings.notes.add(f"the label '{label}' is read as {names[label]}", place)
    return names[label]


def _key(label: str) -> str:
    """`1`, `+1` and `1.0` are one label."""
    key = " ".join(unicodedata.normalize("NFKC", label).split())
    key = key.replace("\N{MINUS SIGN}", "-").replace("İ", "i").lower()
    value = number(key)
    return key if value is None else f"{(value + 0).normalize():f}"  # adding 0 turns -0 into 0


def _stated(option: str) -> dict[str, str]:
    stated: dict[str, str] = {}
    for pair in filter(str.strip, option.split(",")):
        label, _, name = map(_key, pair.rpartition("="))
        if not label or not name:
            raise BenchError(f"--labels takes pairs such as 0=negative,1=positive, not '{pair.strip()}'.")
        # Any other name is a class of the user's own, unless it is a slip of the pen.
        if name not in WORDS and name.isalpha() and difflib.get_close_matches(name, [*CLASSES, CONFLICT], cutoff=0.85):
            raise BenchError(f"--labels: {unknown('class', name, [*CLASSES, CONFLICT])}")
        name = WORDS.get(name, name)
        if stated.setdefault(label, name) != name:
            raise BenchError(f"--labels gives '{label}' two meanings.")
    if len(set(stated.values())) > MAX_CLASSES:
        raise BenchError(f"--labels may name at most {MAX_CLASSES} classes.")
    return stated


def _ambiguous(numbers: list[str]) -> BenchError:
    guesses = {2: ["negative", "positive"], 3: ["negative", "neutral", "positive"]}
    names = guesses.get(len(numbers), ["CLASS"] * 5)
    example = ",".join(f"{label}={name}" for label, name in zip(numbers, names, strict=False))
    shown = numbers if len(numbers) <= 10 else [*numbers[:10], "..."]
    return BenchError(
        f"Labels that are numbers ({', '.join(shown)}) mean different classes in different data sets. "
        f"Say what they mean here, for example with --labels {example}"
    )
