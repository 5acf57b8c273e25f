"""The result of `verify`."""

from collections import Counter
from typing import Any

from absa_bench.analysis.rows import grouped
from absa_bench.analysis.verdicts import Judgement
from absa_bench.metrics import METRICS
from absa_bench.render.sheet import ABSENT, Document, Entry, Row, Table, with_spread
from absa_bench.stats.rules import MARGINS
from absa_bench.suites.published import PAPERS
from absa_bench.wording import listed


def verdicts_document(judged: list[Judgement]) -> Document:
    by_row = grouped(judged, lambda each: (each.cell.suite.name, each.cell.group.row))
    return Document(lambda: [_table(of_row) for of_row in by_row], lambda: [_record(each) for each in judged])


def _table(judged: list[Judgement]) -> Table:
    cell = judged[0].cell
    shared = [caveat for caveat in judged[0].caveats if all(caveat in each.caveats for each in judged)]
    reasons: dict[str, int] = {}
    rows = []
    for each in sorted(
        judged, key=lambda each: (each.cell.place.dataset, each.figure.source, each.figure.encoder or "")
    ):
        said = [each.reason, *(caveat for caveat in each.caveats if caveat not in shared)]
        numbers = ",".join(str(reasons.setdefault(text, len(reasons) + 1)) for text in said)
        ours = Entry("failed") if each.cell.mean is None else with_spread(each.cell.mean, each.cell.std)
        scores = [
            Entry(e.text, below=(e.after.strip(),)) for e in (ours, with_spread(each.figure.value, each.figure.std))
        ]
        gap = Entry(ABSENT if each.gap is None else f"{each.gap:+z.2f}")
        labels = [f"{each.figure.dataset} {METRICS[each.figure.metric].heading}", each.figure.source]
        rows.append(Row(labels, [*scores, gap, Entry(each.verdict, below=(f"({numbers})",))]))
    counts = listed(f"{count} {verdict}" for verdict, count in Counter(each.verdict for each in judged).items())
    commands = list(dict.fromkeys(each.command for each in judged if each.command))
    papers = "; ".join(dict.fromkeys(f"{each.figure.paper} is {PAPERS[each.figure.paper]}" for each in judged))
    notes = [f"({number}) {text}." for text, number in reasons.items()]
    if shared:
        notes.append(f"Throughout: {'; '.join(shared)}.")
    if commands:
        notes.append("To settle the open ones:")
    return Table(
        f"{cell.suite.name}: {cell.group.described}, {cell.experiment.recipe} recipe: {counts}",
        "A verdict is on a score's level in this reimplementation, not on a paper's ranking. The gap is ours minus the "
        f"published. The margins, {MARGINS['accuracy']} for accuracy and {MARGINS['macro_f1']} for macro-F1, are a "
        f"convention. {papers}.",
        ["Score", "Source"],
        [("", heading) for heading in ("Ours", "Published", "Gap", "Verdict")],
        rows,
        notes,
        commands,
    )


def _record(judged: Judgement) -> dict[str, Any]:
    cell, figure = judged.cell, judged.figure
    return {
        "suite": cell.suite.name,
        **figure.model_dump(include={"dataset", "model", "slice", "metric"}),
        "encoder": cell.experiment.encoder,
        "recipe": cell.experiment.recipe,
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
