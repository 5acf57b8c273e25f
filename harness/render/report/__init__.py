"""Scores and items -> one HTML page that needs no other file. Its template, style and scripts are in assets/."""

import base64
import hashlib
from importlib import resources
from importlib.metadata import version
from typing import NamedTuple

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from absa_bench.analysis.browsing import AnsweredSet
from absa_bench.analysis.table import SuiteScores, View
from absa_bench.render.report import provenance
from absa_bench.render.report.difference_plot import Plot, difference_plots
from absa_bench.render.report.findings import Findings, findings_of
from absa_bench.render.report.item_data import item_data
from absa_bench.render.report.naming import NAMES, suite_title
from absa_bench.render.scores import score_tables
from absa_bench.render.sheet import Table
from absa_bench.wording import listed, printable

# They share one scope, and the last one starts the page.
SCRIPTS = ("elements", "address", "sorting", "slices", "confusion", "curves", "filters", "items", "main")


class SuitePart(NamedTuple):
    title: str
    findings: Findings
    tables: list[Table]
    plots: list[Plot]


class Inline(NamedTuple):
    """A style or script, with the hash by which the page's policy allows it and nothing else."""

    text: Markup
    hash: str

    @classmethod
    def of(cls, *files: str) -> "Inline":
        text = "\n".join(map(_asset, files))
        return cls(Markup(text), "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode())


def report_page(
    scores: list[SuiteScores], view: View, sets: list[AnsweredSet], notes: list[str], study: str | None, with_text: bool
) -> str:
    """`notes` are on slices that were left out."""
    suites = [
        SuitePart(
            suite_title(each.suite),
            findings_of(each),
            score_tables([each], view, NAMES, "page"),
            difference_plots(each),
        )
        for each in scores
    ]
    environment = Environment(
        loader=FunctionLoader(_asset), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = environment.get_template("page.html").render(
        title=listed(each.suite.name for each in scores),
        style=Inline.of("page.css"),
        script=Inline.of(*(f"{name}.js" for name in SCRIPTS)),
        suites=suites,
        notes=notes,
        data=item_data(sets, with_text),
        citations=provenance.citations(sets),
        experiments=provenance.experiments(sets),
        study=study and printable(study),  # before it is encoded for its link
        version=version("absa-bench"),
    )
    return printable(page)


def _asset(name: str) -> str:
    return (resources.files(__name__) / "assets" / name).read_text("utf-8")
