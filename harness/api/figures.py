"""`plot`"""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

from pydantic import BeforeValidator

from absa_bench import registry
from absa_bench.analysis import kept
from absa_bench.analysis.breakdown import slice_cells, whole_cells
from absa_bench.analysis.runs import Filter, Stored, in_folders
from absa_bench.analysis.scoring import groups_in, score_suite, score_suites
from absa_bench.analysis.sweeps import find_sweep
from absa_bench.analysis.table import score_table
from absa_bench.api.built_in_items import find_items, set_holding
from absa_bench.api.options import File, Query, as_list, checked
from absa_bench.api.output import write
from absa_bench.api.renames import Renames, warn_of_idle_renames
from absa_bench.api.slicing import SlicingOptions, SlicingRequest
from absa_bench.api.table_options import TestingOptions, TestingRequest
from absa_bench.data.queries import from_options
from absa_bench.errors import BenchError
from absa_bench.hashing import digest
from absa_bench.render.names import Names
from absa_bench.store.identity import current_fingerprint

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Kind = Literal["differences", "sweep", "curves", "arts", "slices", "confusion", "topk", "incidence"]
Metric = Literal["accuracy", "macro_f1", "ars"]
IMAGE_SUFFIXES = (".pdf", ".svg", ".png")
log = logging.getLogger(__name__)


class PlotRequest(TestingRequest, SlicingRequest):
    """Each field is the option of that name."""

    kind: Kind
    run: Annotated[tuple[Path, ...], BeforeValidator(as_list)] = ()
    setting: str | None = None
    baseline: str | None = None
    metric: Metric = "accuracy"
    seed: int | None = None
    text: str | None = None
    aspect: str | None = None
    item: str | None = None
    parser: str | None = None
    rename: Renames = {}

    @property
    def names(self) -> Names:
        return Names(printed=True, renames=self.rename)

    @property
    def models_with_this_figure(self) -> tuple[str, ...]:
        """Empty for a figure of scores, which every model has."""
        return tuple(name for name, card in registry.cards().items() if self.kind in card.figures)

    @property
    def filter(self) -> Filter:
        wanted = super().filter
        models = wanted.models or self.models_with_this_figure
        return replace(wanted, models=models, presets_too=self.kind == "sweep").with_model(self.baseline)

    def find(self) -> Stored:
        return in_folders(self.run) if self.run else super().find()

    def check(self, output: Path | None) -> None:
        if output and output.suffix.lower() not in IMAGE_SUFFIXES:
            raise BenchError(f"Cannot draw to {output}: its name must end in .pdf, .svg or .png.")
        if self.metric == "ars" and self.kind != "differences":
            raise BenchError("--metric ars is only for `plot differences`.")
        if (self.overall or self.best_on_dev) and self.kind != "differences":
            raise BenchError("--overall and --best-on-dev are only for `plot differences`.")
        if (self.slice or self.slice_column or self.train or self.test) and self.kind != "slices":
            raise BenchError("--slice, --slice-column, --train and --test are only for `plot slices`.")
        if self.metric != "accuracy" and self.kind == "slices":
            raise BenchError("`plot slices` shows accuracy, since some slices have only one class.")
        if self.kind == "incidence" and bool(self.text and self.aspect) == bool(self.item):
            raise BenchError("`plot incidence` needs a sentence: give --text and --aspect, or else --item.")
        if self.item:
            set_holding(self.item)


class PlotOptions(TestingOptions, SlicingOptions, total=False):
    run: File | Iterable[File]
    setting: str | None
    baseline: str | None
    metric: Metric
    seed: int | None
    text: str | None
    aspect: str | None
    item: str | None
    parser: str | None
    rename: Mapping[str, str]


def plot(kind: Kind, output: File | None = None, **options: Unpack[PlotOptions]) -> "Figure":
    """A matplotlib figure. With `output`, it is written there too."""
    return draw(checked(PlotRequest, {"kind": kind, **options}), None if output is None else Path(output))


def draw(request: PlotRequest, output: Path | None) -> "Figure":
    from absa_bench.render.plots import canvas  # matplotlib is slow to import

    request.check(output)
    stored = request.find()
    warn_of_idle_renames(request.rename, stored)
    with canvas.style():
        figure = _from_weights(request, stored) if request.models_with_this_figure else _from_scores(request, stored)
        canvas.spell_out_controls(figure)
        if output:
            write(output, canvas.to_bytes(figure, output.suffix.lower()[1:], stamp(request, stored)))
    return figure


def stamp(request: PlotRequest, stored: Stored) -> str:
    """Says which predictions and options a figure was drawn from. Its bytes would differ with any library version."""
    unstamped = {*Query.model_fields, "run", "parser", "train", "dev", "test", "slice"}
    given = request.model_dump(exclude=unstamped, exclude_defaults=True)
    if request.slice:
        given["slice"] = [getattr(each, "__name__", each) for each in request.slice]
    runs = sorted(
        (current_fingerprint(run.record), run.record.seed, digest(run.table["prediction"].to_pylist()))
        for run in stored.runs
    )
    return f"absa-bench {digest([given, request.suite, runs])}"


def _from_scores(request: PlotRequest, stored: Stored) -> "Figure":
    from absa_bench.render.plots import differences, scores

    if request.kind == "differences":
        view = replace(request.view, baseline=request.baseline, own_ablations=request.ablations)
        return differences.differences(score_table(stored, view), request.metric, request.names)
    if request.kind == "sweep":
        found = find_sweep(stored, request.setting, request.metric, request.select)
        return scores.sweep(found, request.metric, request.names)
    if request.kind == "curves":
        return scores.curves(stored.runs, request.seed, request.metric, request.names)
    if request.kind in ("slices", "confusion"):
        return _of_errors(request, stored)
    suite = registry.find_suite(request.kind)  # the figure of a suite's slices has the suite's name
    cells = score_suite(suite, groups_in(stored, suite), request.select)
    if not any(cell.scores for cell in cells):
        raise BenchError(
            f"None of these runs has such predictions. Train some with: absa-bench run --suite {suite.name}"
        )
    return scores.by_slice(cells, suite.sections[-1].slices, request.names)


def _of_errors(request: PlotRequest, stored: Stored) -> "Figure":
    from absa_bench.render.plots import breakdown

    cells = [cell for of_suite in score_suites(stored, request.select).values() for cell in whole_cells(of_suite)]
    if not cells:
        raise BenchError("None of these runs has finished.")
    if request.kind == "confusion":
        return breakdown.confusions(cells, request.names)
    slicer = request.slicer(stored)
    figure = breakdown.slices([part for cell in cells for part in slice_cells(cell, slicer.of(cell))], request.names)
    for note in slicer.notes:
        log.warning("%s", note)
    return figure


def _from_weights(request: PlotRequest, stored: Stored) -> "Figure":
    from absa_bench.predict import KeptRun  # loads torch
    from absa_bench.render.plots import incidence

    if request.kind == "topk":
        runs = kept.with_weights(stored, request.seed)
        return incidence.top_k_distances(
            runs, lambda run: KeptRun(run, request.parser).explain_test_items(), request.names
        )
    items = find_items([request.item]) if request.item else from_options([request.text or ""], [request.aspect or ""])
    model = KeptRun(kept.one_with_weights(stored, request.seed), request.parser)
    (explanation,) = model.explain(items)
    return incidence.heat_map(explanation)
