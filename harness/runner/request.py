"""What a user asks `run` for. The command line, `api.run` and a study file all build one."""

import shlex
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from absa_bench import folders
from absa_bench.errors import BenchError

MOST_SEEDS = 1000
SEEDS_HELP = "Give a count up to 1000 (5 means seeds 1 to 5), or name the seeds with commas (3,7 or just 42,)."


@dataclass(frozen=True)
class Request:
    """Each field is the option of that name."""

    suite: str | None = None  # `main`, unless the user gives files
    datasets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    ablations: bool = False
    encoders: tuple[str, ...] = ()
    recipe: str | None = None
    seeds: int | tuple[int, ...] | None = None  # a count, or the seeds themselves
    settings: dict[str, tuple[Any, ...]] = field(default_factory=dict)  # several values make a grid
    train: Path | None = None
    dev: Path | None = None
    test: Path | None = None
    name: str | None = None
    labels: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    skip_bad_rows: bool = False
    encoding: str | None = None
    parser: str = "stanza"
    reparse: bool = False
    limit: int | None = None
    keep_weights: bool = False
    shard: tuple[int, int] | None = None  # the I-th part of N, counted from 1
    ray: str | None = None
    device: str = "auto"
    workers: int | None = None
    threads: int | None = None
    results: Path = folders.DEFAULT

    @property
    def has_files(self) -> bool:
        return bool(self.train or self.dev or self.test or self.name or self.read_options)

    @property
    def read_options(self) -> dict[str, Any]:
        """The options that decide how a user's files are read."""
        names = ("labels", "columns", "skip_bad_rows", "encoding")
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    @property
    def command_line(self) -> str:
        words, usual = ["absa-bench", "run"], Request()
        for option in fields(self):
            if (value := getattr(self, option.name)) != getattr(usual, option.name):
                words += _as_words(option.name, value)
        return shlex.join(words)


def seed_numbers(seeds: int | tuple[int, ...]) -> list[int]:
    if isinstance(seeds, int):
        if 1 <= seeds <= MOST_SEEDS:
            return list(range(1, seeds + 1))
    elif seeds and all(0 <= seed < 2**32 for seed in seeds):
        return list(dict.fromkeys(seeds))
    raise BenchError(f"Cannot use --seeds '{_as_words('seeds', seeds)[1]}'. {SEEDS_HELP}")


def parse_seeds(text: str) -> int | tuple[int, ...]:
    """A count, or with a comma, the seeds themselves."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if not parts or not all(part.isdecimal() for part in parts):
        raise BenchError(f"Cannot read --seeds '{text}'. {SEEDS_HELP}")
    return tuple(map(int, parts)) if "," in text else int(parts[0])


def parse_shard(text: str) -> tuple[int, int]:
    index, _, count = text.partition("/")
    if not (index.strip().isdecimal() and count.strip().isdecimal()):
        raise BenchError(f"Cannot read --shard '{text}'. Write I/N, with I from 1 to N.")
    return int(index), int(count)


def _as_words(name: str, value: Any) -> list[str]:
    option = f"--{name.replace('_', '-')}"
    if name == "settings":
        return [word for key, values in value.items() for word in ("--set", f"{key}={','.join(map(str, values))}")]
    if name == "columns":
        return [option, ",".join(f"{column}={given}" for column, given in value.items())]
    if name == "shard":
        return [option, f"{value[0]}/{value[1]}"]
    if name == "seeds" and isinstance(value, tuple):
        return [option, "".join(f"{seed}," for seed in value)]
    if isinstance(value, tuple):
        return [option, ",".join(value)]
    return [option] if value is True else [option, str(value)]
