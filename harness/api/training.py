"""`run`"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import pandas as pd

from absa_bench import folders
from absa_bench.analysis.breakdown import blindness, whole_cells
from absa_bench.analysis.runs import Stored
from absa_bench.analysis.scoring import groups_in, score_suite
from absa_bench.analysis.table import View
from absa_bench.api.options import ColumnNames, File, Names, as_columns, as_labels, as_list, as_names, checked
from absa_bench.api.output import as_frame, say
from absa_bench.api.tables import scores_document
from absa_bench.errors import BenchError
from absa_bench.render.sheet import Document
from absa_bench.runner.request import Request, parse_seeds, parse_shard
from absa_bench.spec import Suite

if TYPE_CHECKING:
    from absa_bench.runner.plan import Plan

OPTIONS = [field.name for field in fields(Request)]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Finished:
    stored: Stored  # all of the request's runs, whenever they were trained
    failed_now: int

    @property
    def document(self) -> Document:
        return scores_document(self.stored, View())


def run(
    suite: str | None = None,
    models: Names = (),
    *,
    ablations: bool = False,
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
    columns: ColumnNames = None,
    skip_bad_rows: bool = False,
    encoding: str | None = None,
    device: str = "auto",
    workers: int | None = None,
    threads: int | None = None,
    shard: tuple[int, int] | None = None,
    ray: str | None = None,
    results: File = "results",
    dry_run: bool = False,
) -> pd.DataFrame:
    """Trains the runs that are not stored yet, and returns their `table`. A list in `settings` makes a grid.

    Raises BenchError for a wrong request, and if a run failed; the others are stored all the same.
    With `dry_run` it returns a row for each planned run instead.
    """
    options = {key: value for key, value in locals().items() if key in OPTIONS}
    plan = plan_request(as_request(options))
    announce(plan)
    if dry_run:
        return _planned_runs(plan)
    finished = carry_out(plan)
    if finished.failed_now:
        causes = "; ".join(dict.fromkeys(f"{failure.name}: {failure.error}" for failure in finished.stored.failures))
        raise BenchError(
            f"Failed runs: {finished.failed_now} ({causes}). The others are stored, and `table` shows them."
        )
    return as_frame(finished.document)


def as_request(options: Mapping[str, Any]) -> Request:
    """From the arguments of `run`, or a [[run]] of a study file."""
    values = dict(options)
    for key in values.keys() & {"datasets", "models", "encoders"}:
        values[key] = as_names(values[key])
    if isinstance(values.get("seeds"), str):
        values["seeds"] = parse_seeds(values["seeds"])
    elif isinstance(values.get("seeds"), Iterable):
        values["seeds"] = as_list(values["seeds"])
    if isinstance(values.get("shard"), str):
        values["shard"] = parse_shard(values["shard"])
    settings = values.pop("settings", None) or {}
    if isinstance(settings, Mapping):
        settings = {key.replace("-", "_"): _setting_values(value) for key, value in settings.items()}
    values["settings"] = settings
    values["labels"] = as_labels(values.get("labels"))
    values["columns"] = as_columns(values.get("columns"))
    values["results"] = folders.to_write(values.get("results", folders.DEFAULT))
    return checked(Request, values, OPTIONS)


def plan_request(request: Request) -> "Plan":
    from absa_bench.runner.plan import make_plan, try_systems  # these load torch

    return try_systems(make_plan(request))


def announce(plan: "Plan") -> None:
    from absa_bench.runner.summary import describe

    say("\n".join(describe(plan)))


def carry_out(plan: "Plan") -> Finished:
    from absa_bench.runner.execute import execute

    executed = execute(plan, say)
    stored = Stored([plan.suite], executed.runs, executed.failures)
    _warn_of_blind_models(stored)
    return Finished(stored, executed.failed_now)


def _warn_of_blind_models(stored: Stored) -> None:
    """A run that predicts one class for everything is marked in the table already."""
    (suite,) = stored.suites
    standard = Suite(suite.name, suite.summary, suite.datasets)  # every run predicts the standard test set
    for cell in whole_cells(score_suite(standard, groups_in(stored, standard))):
        if not cell.collapsed_seeds and (same_label := blindness(cell)):
            log.warning(
                "%s is nearly blind to the aspect on %s: in %.0f%% of the test sentences with mixed labels, it gives "
                "every aspect the same one. `absa-bench errors` shows what that costs.",
                *(cell.group.described, cell.place.dataset, same_label),
            )


def _setting_values(given: object) -> list[object]:
    """A list makes a grid, and so does text with commas, as on the command line."""
    if isinstance(given, str):
        return [value.strip() for value in given.split(",")]
    values = [None] if given is None else as_list(given)
    plain = (bool, int, float, str, list, tuple, dict, type(None))
    return [value if isinstance(value, plain) else str(value) for value in values]  # such as a Path, or NumPy's numbers


def _planned_runs(plan: "Plan") -> pd.DataFrame:
    missing = {(id(run.point), run.seed) for run in plan.missing}
    rows = [
        {
            "model": experiment.name,
            **experiment.model_dump(include={"dataset", "encoder", "recipe", "changes"}),
            "seed": seed,
            "stored": (id(point), seed) not in missing,
        }
        for point, experiment, seed in plan.runs
    ]
    return pd.DataFrame(rows)
