"""Finds runs that have kept their weights."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from absa_bench.analysis.naming import QUALIFIERS
from absa_bench.analysis.rows import group_runs
from absa_bench.analysis.runs import Filter, Stored, find_runs, in_folders
from absa_bench.errors import BenchError
from absa_bench.store import Run
from absa_bench.wording import listed


def with_weights(stored: Stored, seed: int | None = None) -> list[Run]:
    runs = [run for run in stored.runs if run.weights_folder]
    if not runs:
        raise BenchError("None of these runs has kept its weights. Repeat the `run` command with --keep-weights.")
    runs = [run for run in runs if seed in (None, run.record.seed)]
    if not runs:
        raise BenchError(f"No run of seed {seed} has kept its weights.")
    return runs


def one_with_weights(stored: Stored, seed: int | None = None) -> Run:
    """The given seed, or the lowest, of the only experiment that has kept its weights."""
    groups = group_runs(with_weights(stored, seed))
    if len(groups) > 1:
        choices = "".join(f"\n  {group.runs[0].folder} ({listed(filter(None, group.row))})" for group in groups)
        raise BenchError(f"Several runs match. Narrow the options, or name one of these folders:{choices}")
    return groups[0].runs[0]


def find_kept_run(given: str, folders: Sequence[Path], wanted: Filter, seed: int | None) -> Run:
    """`given` is a run's folder, or a model's name."""
    if ("/" in QUALIFIERS.sub("", given) and ".py:" not in given) or (Path(given) / "run.json").exists():
        return one_with_weights(in_folders([Path(given)]))
    return one_with_weights(find_runs(folders, replace(wanted, models=(given,))), seed)
