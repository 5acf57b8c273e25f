"""The options of `table`, some of which `compare` and `plot` share."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from absa_bench.analysis.runs import Filter
from absa_bench.analysis.table import View
from absa_bench.api.options import Filters, Names, Query, as_list, as_metrics
from absa_bench.errors import BenchError
from absa_bench.stats.findings import MARGIN

Rule = Literal["dev", "test", "last"]
RENAME = re.compile(r"([^=]+?(?:\s+\w+=[^=\s]+)*)=(\s*\S.*)")


def _as_renames(given: Any) -> Any:
    """OLD may name a row by its settings, as in 'ghi top_k=2=K=2'."""
    if isinstance(given, Mapping):
        return given
    matches = [(text, RENAME.fullmatch(text)) for text in as_list(given)]
    if wrong := [text for text, match in matches if not match]:
        raise BenchError(f"Cannot read --rename '{wrong[0]}'. Write OLD=NEW.")
    return {match[1].strip(): match[2].strip() for _, match in matches if match}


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
    rename: Annotated[dict[str, str], BeforeValidator(_as_renames)] = {}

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
