"""Mistakes that the user can fix, and the means to report several at once."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class BenchError(Exception):
    """Names the thing, the cause and the next step. The command line prints it without a traceback."""

    exit_status = 2


class StorageError(BenchError):
    """The request was sound, but its results cannot be written."""

    exit_status = 1


class RunFailed(Exception):
    """One training went wrong in a way that needs no traceback. The other runs go on."""


class ServerFailed(BenchError):
    """A request failed for good. Only `cause` may be stored, since a server's own words can quote a user's text."""

    exit_status = 1

    def __init__(self, cause: str, details: str) -> None:
        super().__init__(f"A request failed: {cause}.\n{details}")
        self.cause, self.details = cause, details


class Paused(Exception):
    """The run was asked to stop, and has saved its state."""


class SeveralProblems(BenchError):
    def __init__(self, messages: list[str]) -> None:
        listed = "\n".join("- " + message.replace("\n", "\n  ") for message in messages)
        super().__init__(f"{len(messages)} problems:\n{listed}")
        self.messages = messages

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return type(self), (self.messages,)


def unknown(kind: str, name: str, known: Iterable[str]) -> BenchError:
    names = list(known)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return BenchError(f"Unknown {kind} '{name}'.{hint} Choose from: {', '.join(names)}.")


class Problems:
    """Gathers errors, so that a request is corrected in one go. Each is told once, after the places where it arose."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = {}

    @property
    def messages(self) -> list[str]:
        return [f"{', '.join(places)}: {problem}" if places else problem for problem, places in self._places.items()]

    def add(self, problem: str | BenchError, where: str = "") -> None:
        places = self._places.setdefault(str(problem), [])
        if where and where not in places:
            places.append(where)

    @contextmanager
    def caught(self, where: str = "") -> Iterator[None]:
        try:
            yield
        except SeveralProblems as error:
            for message in error.messages:
                self.add(message, where)
        except BenchError as error:
            self.add(error, where)

    def raise_any(self) -> None:
        if len(self.messages) > 1:
            raise SeveralProblems(self.messages)
        if self.messages:
            raise BenchError(self.messages[0])
