"""The options of `table`, some of which `compare` and `plot` share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from absa_bench.analysis.runs import Filter
from absa_bench.analysis.table import View
from absa_bench.api.options import Filters, Names, Query, as_metrics
from absa_bench.api.renames import Renames
from absa_bench.stats.findings import MARGIN

Rule = Literal["dev", "test", "last"]


class TestingRequest(Query):
    """The options that `table`, `compare` and `plot` share."""

    select: Rule | None = None
    overall: bool = False
    margin: float = Field(default=MARGIN, gt=0)
    best_on_dev: bool = False

    @property
    def view(self) -> View:
        return View(self.select, overall=self.overall, margin=self.margin, best_on_dev=self.best_on_dev)


class TableRequest(TestingRequest):
    """Each field is the option of that name."""

    metrics: Annotated[tuple[str, ...], BeforeValidator(as_metrics)] = ()
    baseline: str | None = None
    intervals: bool = False
    published: bool = False
    costs: bool = False
    rename: Renames = {}

    @property
    def filter(self) -> Filter:
        return super().filter.with_model(self.baseline)

    @property
    def view(self) -> View:
        return replace(
            super().view,
            baseline=self.baseline,
            intervals=self.intervals,
            published=super().filter if self.published else None,
            own_ablations=self.ablations,
            costs=self.costs,
            metrics=self.metrics,
        )


class TestingOptions(Filters, total=False):
    select: Rule | None
    overall: bool
    margin: float
    best_on_dev: bool


class TableOptions(TestingOptions, total=False):
    metrics: Names
    baseline: str | None
    intervals: bool
    published: bool
    costs: bool
    rename: Mapping[str, str]
