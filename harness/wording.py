"""Lists, counts and times, as messages give them."""

import re
from collections.abc import Iterable

HOUR = 3600
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # but for tabs and line feeds


def listed(values: Iterable[object]) -> str:
    """Each once, with commas."""
    return ", ".join(dict.fromkeys(map(str, values)))


def joined_with_and(words: Iterable[str]) -> str:
    """Such as `a, b and c`."""
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def duration(seconds: float) -> str:
    for unit, length in (("days", 24 * HOUR), ("hours", HOUR), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:.0f} {unit}"
    return counted(round(seconds), "second")


def printable(text: str) -> str:
    """With control characters spelled out as in JSON, so that a user's text never steers a terminal or breaks XML."""
    return CONTROL.sub(lambda character: f"\\u{ord(character[0]):04x}", text)


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
