"""What the user asked for, and the small grammars of `--seeds`, `--shard` and `--set`."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from absa_bench import folders
from absa_bench.errors import BenchError


@dataclass(frozen=True)
class Request:
    suite: str | None = None  # `main`, unless the user gives files
    datasets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    encoders: tuple[str, ...] = ()
    recipe: str | None = None
    seeds: str | None = None
    settings: tuple[str, ...] = ()  # each KEY=V1,V2
    train: Path | None = None
    dev: Path | None = None
    test: Path | None = None
    name: str | None = None
    labels: str | None = None
    parser: str = "stanza"
    reparse: bool = False
    limit: int | None = None
    keep_weights: bool = False
    shard: str | None = None
    ray: str | None = None
    device: str = "auto"
    workers: int | None = None
    threads: int | None = None
    results: Path = folders.DEFAULT

    @property
    def has_files(self) -> bool:
        return bool(self.train or self.dev or self.test or self.name or self.labels)

    @property
    def command_line(self) -> str:
        words, usual = ["absa-bench", "run"], Request()
        for field, value in vars(self).items():
            if field == "settings":
                words += [word for setting in value for word in ("--set", setting)]
            elif value is True:
                words.append(f"--{field.replace('_', '-')}")
            elif value != getattr(usual, field):
                words += [f"--{field}", ",".join(value) if isinstance(value, tuple) else str(value)]
        return shlex.join(words)


def parse_seeds(text: str) -> list[int]:
    """A count, or with a comma, the seeds themselves."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if parts and all(part.isdecimal() and int(part) < 2**32 for part in parts):
        numbers = [int(part) for part in parts]
        if "," in text:
            return list(dict.fromkeys(numbers))
        if 1 <= numbers[0] <= 1000:
            return list(range(1, numbers[0] + 1))
    raise BenchError(
        f"Cannot read --seeds '{text}'. Give a count up to 1000 (5 means seeds 1 to 5), "
        "or name the seeds with commas (3,7 or just 42,)."
    )


def parse_shard(text: str) -> tuple[int, int]:
    index, _, count = (part.strip() for part in text.partition("/"))
    if not (index.isdecimal() and count.isdecimal() and 1 <= int(index) <= int(count)):
        raise BenchError(f"Cannot read --shard '{text}'. Write I/N, with I from 1 to N.")
    return int(index), int(count)


def parse_setting(text: str) -> tuple[str, list[str]]:
    key, _, listed = text.partition("=")
    values = [value.strip() for value in listed.split(",")]
    if not key.strip() or not all(values):
        raise BenchError(f"Cannot read --set '{text}'. Write KEY=VALUE, or KEY=V1,V2 for a grid.")
    return key.strip().replace("-", "_"), values
