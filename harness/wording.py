"""Lists, counts and times, as messages give them."""

from collections.abc import Iterable

HOUR = 3600


def listed(values: Iterable[object]) -> str:
    """Each once, with commas."""
    return ", ".join(dict.fromkeys(map(str, values)))


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def duration(seconds: float) -> str:
    for unit, length in (("days", 24 * HOUR), ("hours", HOUR), ("minutes", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:.0f} {unit}"
    return counted(round(seconds), "second")
