"""Options as people write them in Python or TOML -> checked values."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypedDict, TypeVar

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from absa_bench import folders, registry
from absa_bench.analysis.runs import Filter, Stored, find_runs
from absa_bench.errors import BenchError, Problems, unknown
from absa_bench.metrics import SUITE_METRICS
from absa_bench.spec import Frozen
from absa_bench.spec.reading import ReadOptions

T = TypeVar("T")
Names = str | Iterable[str]  # "a,b" or ["a", "b"]
ColumnNames = Mapping[str, str] | str | None  # {"text": "body"} or "text=body"
File = str | os.PathLike[str]


def as_names(given: Any) -> tuple[str, ...]:
    names = given.split(",") if isinstance(given, str) else as_list(given)
    # Workers have to import a model, so a class stands for its module:Class.
    texts = [f"{name.__module__}:{name.__name__}" if isinstance(name, type) else str(name).strip() for name in names]
    return tuple(filter(None, texts))


def as_list(given: Any) -> list[Any]:
    """One value stands for a list of one, and None for an empty one."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]


def as_labels(given: Mapping[object, str] | str | None) -> str | None:
    """In the form of --labels."""
    return ",".join(f"{key}={value}" for key, value in given.items()) if isinstance(given, Mapping) else given


def as_columns(given: Any) -> Any:
    """The text of --columns becomes a mapping. A comma that no `word=` follows is part of a name."""
    if not isinstance(given, str):
        return given or {}
    columns: dict[str, str] = {}
    for pair in re.split(r",(?=\s*\w+\s*=)", given.strip().removesuffix(",")):
        column, equals, name = (part.strip() for part in pair.partition("="))
        if not equals or column.lower() in columns:
            raise BenchError(f"Cannot read --columns '{given}'. Name each once, as in text=NAME,label=NAME.")
        columns[column.lower()] = name
    return columns


def read_options(columns: ColumnNames, skip_bad_rows: bool, encoding: str | None) -> ReadOptions:
    values = {"columns": as_columns(columns), "skip_bad_rows": skip_bad_rows, "encoding": encoding}
    return checked(ReadOptions, values, list(values))


def as_metrics(given: Any) -> tuple[str, ...]:
    metrics = as_names(given)
    if wrong := [metric for metric in metrics if metric not in SUITE_METRICS]:
        raise unknown("metric", wrong[0], SUITE_METRICS)
    return metrics


def _as_results_folders(given: Any) -> list[Path]:
    return [folders.to_read(folder) for folder in as_list(given)]


NameList = Annotated[tuple[str, ...], BeforeValidator(as_names)]
TextList = Annotated[tuple[str, ...], BeforeValidator(as_list)]  # in which a comma is text


class Filters(TypedDict, total=False):
    """The keywords that narrow the stored runs, in every function that reads them."""

    suite: Names
    datasets: Names
    models: Names
    ablations: bool
    encoders: Names
    recipe: str | None
    all_versions: bool
    results: File | Iterable[File]


class Query(Frozen):
    """The stored runs that a command is about."""

    suite: NameList = ()
    datasets: NameList = ()
    models: NameList = ()
    ablations: bool = False
    encoders: NameList = ()
    recipe: str | None = None
    all_versions: bool = False
    results: Annotated[tuple[Path, ...], BeforeValidator(_as_results_folders)] = ()

    @property
    def filter(self) -> Filter:
        models = registry.with_ablations(self.models) if self.ablations else self.models
        return Filter(self.suite, self.datasets, models, self.encoders, self.recipe, all_versions=self.all_versions)

    @property
    def folders(self) -> tuple[Path, ...]:
        return self.results or (folders.DEFAULT,)

    def find(self) -> Stored:
        return find_runs(self.folders, self.filter)


def checked(kind: type[T], values: Mapping[str, Any], known: Sequence[str] | None = None) -> T:
    """Raises one BenchError that names each unknown option and wrong value."""
    known = known or list(getattr(kind, "model_fields", ()))
    problems = Problems()
    for key in values:
        if key not in known:
            problems.add(unknown("option", key, known))
    try:
        result = TypeAdapter(kind).validate_python({key: values[key] for key in values if key in known})
    except ValidationError as error:
        faults = {fault["loc"][0]: fault for fault in reversed(error.errors())}  # the first for each option
        for key, fault in faults.items():
            missing = fault["type"] == "missing"
            problems.add(
                f"The option {key} is missing." if missing else f"Bad {key} {fault['input']!r}: {fault['msg']}."
            )
    problems.raise_any()
    return result
