"""The `verify` job: stored runs against the published figures."""

from collections import Counter
from typing import Any

from absa_bench.errors import BenchError
from absa_bench.report import formats
from absa_bench.report.rows import grouped
from absa_bench.report.scores import Cell, score_suites
from absa_bench.report.select import Stored
from absa_bench.report.sheet import ABSENT, METRICS, Entry, Row, Table, listed, with_spread
from absa_bench.report.verdicts import Judgement, judge
from absa_bench.stats.rules import MARGINS
from absa_bench.suites.published import PAPERS, Published, published


def render(stored: Stored, form: str, width: int) -> str:
    cells, on_test = ([cell for own in score_suites(stored, s).values() for cell in own] for s in ("dev", "test"))
    judged = [judge(cell, figure, on_test) for cell in cells for figure in _figures_for(cell)]
    if not judged:
        runs = listed(f"{cell.group.name} on {cell.place[0]}" for cell in cells)
        raise BenchError(f"The papers give no figure for any of these runs: {runs}.")
    if form in formats.DATA_FORMATS:
        return formats.as_data([_record(each) for each in judged], form)
    rows = grouped(judged, lambda each: (each.cell.suite.name, each.cell.group.row))
    return formats.as_text([_table(own) for own in rows], form, width)


def _figures_for(cell: Cell) -> list[Published]:
    """Those on its encoder, or else the model's others, which are then not comparable."""
    setup, suite = cell.group.setup, "main" if cell.suite.name == "full" else cell.suite.name
    figures = [
        figure
        for figure in published()
        if (figure.model, figure.suite, figure.dataset, figure.slice, figure.metric) == (setup.name, suite, *cell.place)
        and not figure.repeated
    ]
    return [figure for figure in figures if figure.encoder == setup.encoder] or figures


def _table(judged: list[Judgement]) -> Table:
    cell = judged[0].cell
    shared = [caveat for caveat in judged[0].caveats if all(caveat in each.caveats for each in judged)]
    reasons: dict[str, int] = {}
    rows = []
    for each in sorted(judged, key=lambda each: (each.cell.place[0], each.figure.source, each.figure.encoder or "")):
        said = [each.reason, *(caveat for caveat in each.caveats if caveat not in shared)]
        numbers = ",".join(str(reasons.setdefault(text, len(reasons) + 1)) for text in said)
        ours = Entry("failed") if each.cell.mean is None else with_spread(each.cell.mean, each.cell.std)
        scores = [
            Entry(e.text, below=(e.after.strip(),)) for e in (ours, with_spread(each.figure.value, each.figure.std))
        ]
        gap = Entry(ABSENT if each.gap is None else f"{each.gap:+z.2f}")
        labels = [f"{each.figure.dataset} {METRICS[each.figure.metric]}", each.figure.source]
        rows.append(Row(labels, [*scores, gap, Entry(each.verdict, below=(f"({numbers})",))]))
    counts = listed(f"{count} {verdict}" for verdict, count in Counter(each.verdict for each in judged).items())
    commands = list(dict.fromkeys(each.command for each in judged if each.command))
    papers = "; ".join(dict.fromkeys(f"{each.figure.paper} is {PAPERS[each.figure.paper]}" for each in judged))
    return Table(
        f"{cell.suite.name}: {cell.group.described}, {cell.group.setup.recipe} recipe: {counts}",
        "A verdict is on a score's level in this reimplementation, not on a paper's ranking. The gap is ours minus the "
        f"published. The margins, {MARGINS['accuracy']} for accuracy and {MARGINS['macro_f1']} for macro-F1, are a "
        f"convention. {papers}.",
        ["Score", "Source"],
        [("", heading) for heading in ("Ours", "Published", "Gap", "Verdict")],
        rows,
        [
            *(f"({number}) {text}." for text, number in reasons.items()),
            *[f"Throughout: {'; '.join(shared)}."] * bool(shared),
            *["To settle the open ones:"] * bool(commands),
        ],
        commands,
    )


def _record(judged: Judgement) -> dict[str, Any]:
    cell, figure = judged.cell, judged.figure
    return {
        "suite": cell.suite.name,
        **figure.model_dump(include={"dataset", "model", "slice", "metric"}),
        "encoder": cell.group.setup.encoder,
        "recipe": cell.group.setup.recipe,
        "label": cell.group.label,
        "seeds": cell.group.seeds,
        "mean": cell.mean,
        "std": cell.std,
        "published": figure.value,
        "published_std": figure.std,
        "published_encoder": figure.encoder,
        "published_in": figure.source,
        "gap": judged.gap,
        "margin": MARGINS[figure.metric],
        "verdict": judged.verdict,
        "reason": judged.reason,
        "caveat": "; ".join(judged.caveats) or None,
        "command": judged.command,
    }
