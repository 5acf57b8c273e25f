"""The commands `run`, `table` and `data show`, for notebooks and scripts. docs/python.md describes them."""

import sys
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import pandas as pd

from absa_bench import folders, registry
from absa_bench.errors import BenchError, unknown
from absa_bench.report.select import Filter, Stored
from absa_bench.report.table import View, records, select_with_baseline
from absa_bench.runner.request import Request

if TYPE_CHECKING:
    from datasets import DatasetDict

__all__ = ["BenchError", "load", "run", "table"]
Names = str | Iterable[str]  # "a,b" or ["a", "b"]
File = str | PathLike[str]


def run(
    suite: str | None = None,
    models: Names = (),
    *,
    datasets: Names = (),
    encoders: Names = (),
    recipe: str | None = None,
    seeds: int | Iterable[int] | None = None,
    settings: Mapping[str, object] | None = None,
    parser: str = "stanza",
    reparse: bool = False,
    limit: int | None = None,
    keep_weights: bool = False,
    train: File | None = None,
    dev: File | None = None,
    test: File | None = None,
    name: str | None = None,
    labels: Mapping[object, str] | str | None = None,
    device: str = "auto",
    workers: int | None = None,
    threads: int | None = None,
    ray: str | None = None,
    results: File = "results",
) -> pd.DataFrame:
    """Trains the runs that are not stored yet, and returns their `table`. A list in `settings` makes a grid.

    Raises BenchError for a wrong request, and if a run failed; the others are stored all the same.
    """
    from absa_bench.runner.execute import announce, execute

    def say(text: str) -> None:
        print(text, file=sys.stderr)

    grids = {
        key: value if isinstance(value, list | tuple | range) else [value] for key, value in (settings or {}).items()
    }
    request = Request(
        suite=suite,
        datasets=_names(datasets),
        models=_names(models),
        encoders=_names(encoders),
        recipe=recipe,
        seeds="".join(f"{seed}," for seed in seeds)
        if isinstance(seeds, Iterable) and not isinstance(seeds, str)
        else None
        if seeds is None
        else str(seeds),
        settings=tuple(f"{key}={','.join(map(str, values))}" for key, values in grids.items()),
        parser=parser,
        reparse=reparse,
        limit=limit,
        keep_weights=keep_weights,
        train=Path(train) if train else None,
        dev=Path(dev) if dev else None,
        test=Path(test) if test else None,
        name=name,
        labels=",".join(f"{key}={value}" for key, value in labels.items()) if isinstance(labels, Mapping) else labels,
        device=device,
        workers=workers,
        threads=threads,
        ray=ray,
        results=folders.to_write(results),
    )
    plan = announce(request, say)
    runs, failures, failed = execute(plan, say)
    if failed:
        causes = "; ".join(dict.fromkeys(f"{failure.name}: {failure.error}" for failure in failures))
        raise BenchError(f"Failed runs: {failed} ({causes}). The others are stored, and `table` shows them.")
    return pd.DataFrame(records(Stored([plan.suite], runs, failures), View()))


def table(
    suite: Names = (),
    models: Names = (),
    *,
    datasets: Names = (),
    encoders: Names = (),
    recipe: str | None = None,
    baseline: str | None = None,
    select: Literal["dev", "test"] = "dev",
    published: bool = False,
    results: File | Iterable[File] = "results",
) -> pd.DataFrame:
    """A row for each cell, with the fields of `table --format json`."""
    if select not in ("dev", "test"):
        raise unknown("selection", select, ("dev", "test"))
    places = [folders.to_read(folder) for folder in ([results] if isinstance(results, str | PathLike) else results)]
    wanted = Filter(_names(suite), _names(datasets), _names(models), _names(encoders), recipe)
    view = View(select, baseline, published=published, models=wanted.models)
    return pd.DataFrame(records(select_with_baseline(places, wanted, baseline), view))


def load(suite: str, dataset: str | None = None, *, dev_fraction: float = 0) -> "DatasetDict":
    """The splits of SUITE/DATASET, with the ids that `import` expects.

    `dev_fraction=0.1` moves to `dev` the very sentences that runs hold out.
    """
    from datasets import Dataset, DatasetDict

    from absa_bench.data.item import SHOWN
    from absa_bench.data.splits import hold_out_dev, load_splits

    if not 0 <= dev_fraction < 1:
        raise BenchError(f"dev_fraction must be at least 0 and below 1, not {dev_fraction}.")
    scored, found = registry.find_one(f"{suite}/{dataset}" if dataset else suite)
    splits = hold_out_dev(load_splits(found), dev_fraction)
    return DatasetDict(
        {
            split: Dataset.from_dict({field: [getattr(item, field) for item in splits[own]] for field in SHOWN})
            for split, own in {"train": "train", "dev": "dev", "test": scored.split}.items()
            if own in splits
        }
    )


def _names(given: Names) -> tuple[str, ...]:
    names = given.split(",") if isinstance(given, str) else [given] if isinstance(given, type) else given
    # Workers have to import a model, so a class stands for its module:Class.
    texts = (f"{name.__module__}:{name.__name__}" if isinstance(name, type) else str(name).strip() for name in names)
    return tuple(filter(None, texts))
