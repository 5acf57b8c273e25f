"""The `compare` job: is A better than B?"""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from absa_bench.data.fetch import is_cached
from absa_bench.data.splits import load_splits
from absa_bench.errors import BenchError
from absa_bench.report import captions, formats, paired
from absa_bench.report.layout import Column, headline
from absa_bench.report.naming import ambiguous, is_named
from absa_bench.report.rows import grouped
from absa_bench.report.scores import Cell, score_suites
from absa_bench.report.select import Stored
from absa_bench.report.sheet import ABSENT, METRIC_WORDS, Entry, Row, Table, interval_text, p_text, with_spread
from absa_bench.report.table import cell_record
from absa_bench.spec import OWN, Suite
from absa_bench.stats.inference import ALPHA

Shown = list[tuple[Column, Cell]]  # A's cells, each compared with B's
POWER_NOTE = (
    "The smallest detectable difference is the one found with 80% power at these seeds. 'Seeds to settle it' gives "
    "a difference of the observed size that power; 'none would' means that the test set is too small. Both are "
    "rough, and allow for the correction."
)
log = logging.getLogger(__name__)


def render(stored: Stored, a: str, b: str, items: int, form: str, width: int) -> str:
    found, lacking = _compared(stored, a, b)
    notes = [*stored.notes.values(), *[f"Left out: {lacking}."] * bool(lacking)]
    if form in formats.DATA_FORMATS:
        for note in notes:
            log.warning("%s", note)
        records = [
            cell_record(cell)
            | _power(cell)
            | {"answer": _answer(shown)}
            # A list of objects has no place in a CSV cell.
            | ({"disagreements": _disagreements(cell, items)} if form == "json" else {})
            for shown in found.values()
            for _, cell in shown
        ]
        return formats.as_data(records, form)
    tables = [table for shown in found.values() for table in (_figures(shown, notes), *_item_tables(shown, items))]
    return formats.as_text(tables, form, width)


def _compared(stored: Stored, a: str, b: str) -> tuple[dict[Suite, Shown], str]:
    """And what only one of the two has."""
    found: dict[Suite, Shown] = {}
    lacking = []
    for suite, cells in score_suites(stored).items():
        finished = [cell for cell in cells if cell.scores]
        ours, theirs = _one_row(finished, a), _one_row(finished, b)
        pairs = [(cell, theirs[place]) for place, cell in ours.items() if place in theirs]
        if any(cell is other for cell, other in pairs):
            raise BenchError(f"'{a}' and '{b}' are the same row.")
        paired.compare_all(pairs)
        if refused := next((cell for cell, _ in pairs if cell.uncompared), None):
            raise BenchError(
                f"Cannot compare {a} with {b} on {refused.place[0]}: their test items or gold labels differ."
            )
        lacking += [
            f"{b if place in ours else a} has no finished run on {suite.name}/{place[0]}"
            for place in ours | theirs
            if place not in ours or place not in theirs
        ]
        found |= {suite: headline(suite, [cell for cell, _ in pairs])} if pairs else {}
    if not found:
        raise BenchError(f"Cannot compare {a} with {b}: {'; '.join(dict.fromkeys(lacking)) or 'no run matches'}.")
    return found, "; ".join(dict.fromkeys(lacking))


def _one_row(cells: list[Cell], name: str) -> dict[tuple[str, str, str], Cell]:
    named = [cell for cell in cells if is_named(cell.group, name)]
    if len({cell.group.row for cell in named}) > 1:
        raise ambiguous(name, (cell.group for cell in named))
    return {cell.place: cell for cell in named}


def _baseline(cell: Cell) -> Cell:
    assert cell.comparison
    return cell.comparison.baseline


def _names(cell: Cell) -> tuple[str, str]:
    ours, theirs = cell.group, _baseline(cell).group
    if ours.setup.encoder == theirs.setup.encoder and ours.label != theirs.label:
        return ours.label, theirs.label
    if ours.described == theirs.described:
        return f"{ours.described} ({ours.setup.recipe})", f"{theirs.described} ({theirs.setup.recipe})"
    return ours.described, theirs.described


def _answer(shown: Shown) -> str:
    first = shown[0][1]
    (a, b), outcomes = _names(first), dict[str, list[str]]()
    for _, cell in shown:
        assert cell.comparison
        p, diff = cell.comparison.p_holm, cell.comparison.diff
        outcome = "untested" if p is None else "level" if p >= ALPHA else "better" if diff > 0 else "worse"
        measure = f"{cell.slice} " * (cell.slice != "all") + METRIC_WORDS[cell.metric]
        outcomes.setdefault(outcome, []).append(f"{cell.place[0]} {measure} ({diff:+z.2f})")
    clauses = {
        "better": f"{a} is better than {b} in",
        "worse": f"{a} is worse than {b} in",
        "level": f"no difference between {a} and {b} can be detected in",
        "untested": f"{a} cannot be tested against {b}, for want of seeds that differ, in",
    }
    said = [f"{clause} {', '.join(outcomes[outcome])}" for outcome, clause in clauses.items() if outcome in outcomes]
    return f"{first.suite.name}: {'; '.join(said)}."


def _power(cell: Cell) -> dict[str, Any]:
    """Under the correction for its family of tests."""
    assert cell.comparison
    estimate, family = cell.comparison.estimate, cell.comparison.family
    if not (estimate and family):
        return dict.fromkeys(["detectable", "seeds_needed"])
    return {"detectable": estimate.detectable(family), "seeds_needed": estimate.seeds_needed(family)}


def _figures(shown: Shown, more_notes: list[str]) -> Table:
    cells = [cell for _, cell in shown]
    (a, b), both = _names(cells[0]), captions.with_baselines(cells)
    labels = [a, b, "Difference", "95% interval", "p", "p after Holm", "p, this test set only"]
    labels += ["Smallest detectable", "Seeds to settle it"]
    columns = zip(*map(_column, cells), strict=True)
    rows = [Row([label], list(entries)) for label, entries in zip(labels, columns, strict=True)]
    notes = [POWER_NOTE, *captions.notes(both), *more_notes]
    headings = [(cell.place[0], column.heading) for column, cell in shown]
    return Table(_answer(shown), captions.of_scores(both), [""], headings, rows, notes)


def _column(cell: Cell) -> list[Entry]:
    assert cell.comparison
    estimate, power = cell.comparison.estimate, _power(cell)
    sides = [
        with_spread(float(np.mean(side.scores)), side.std)._replace(
            below=(f"{min(side.scores):.2f} to {max(side.scores):.2f}" * (len(side.scores) > 1),)
        )
        for side in (cell, _baseline(cell))
    ]
    p_holm, texts = cell.comparison.p_holm, [ABSENT] * 6
    if estimate and p_holm is not None:
        texts = [interval_text(estimate.interval(), "+"), *map(p_text, (estimate.p, p_holm, estimate.on_this_set.p))]
        texts += [
            f"{power['detectable']:.2f}",
            "settled" if p_holm < ALPHA else str(power["seeds_needed"] or "none would"),
        ]
    return [
        *sides,
        Entry(f"{cell.comparison.diff:+z.2f}", "*" * (p_holm is not None and p_holm < ALPHA)),
        *map(Entry, texts),
    ]


def _disagreements(cell: Cell, count: int) -> list[dict[str, Any]]:
    """The items with the widest gap in the share of seeds that are right: up to `count` for each side."""

    def share_right(side: Cell) -> "pd.Series[Any]":
        right = np.mean([seed.gold == seed.predicted for seed in side.answers.seeds], axis=0)
        return pd.Series(right, side.answers.items["id"])

    frame = cell.answers.items.set_index("id").assign(ours=share_right(cell), theirs=share_right(_baseline(cell)))
    gap = (frame["ours"] - frame["theirs"]).round(9).sort_index()
    ids = [*gap[gap > 0].nlargest(count).index, *gap[gap < 0].nsmallest(count).index]
    texts = _texts(cell) if ids else {}
    return [
        {
            "id": item,
            "label": cell.group.setup.classes[gold],
            "right": ours,
            "baseline_right": theirs,
            "text": texts.get(item),
        }
        for item, gold, ours, theirs in frame.loc[ids, ["gold", "ours", "theirs"]].itertuples()
    ]


def _texts(cell: Cell) -> dict[str, str]:
    """Runs hold no text, so it is shown only if the data is at hand."""
    dataset = next(each for each in cell.suite.datasets if each.name == cell.place[0])
    if dataset.variant.startswith(OWN) or not all(map(is_cached, dataset.sources)):
        return {}
    return {item.id: item.marked for item in load_splits(dataset)[cell.suite.split]}


def _item_tables(shown: Shown, count: int) -> Iterator[Table]:
    for (_, cell), *_ in grouped(shown, lambda pair: pair[1].place[:2]):
        if not (items := _disagreements(cell, count)):
            continue
        seeds = {"right": len(cell.scores), "baseline_right": len(_baseline(cell).scores)}
        rows = [
            Row(
                [item["id"], item["label"]],
                [Entry(f"{round(item[side] * total)} of {total}") for side, total in seeds.items()],
                block=item["right"] > item["baseline_right"],
            )
            for item in items
        ]
        where = f"{cell.suite.name}/{cell.place[0]}"
        yield Table(
            f"{where}: the {f'{cell.slice} ' * (cell.slice != 'all')}items on which they most consistently disagree",
            "The seeds that get each item right.",
            ["Item", "Label"],
            [("", name) for name in _names(cell)],
            rows,
            [f"{item['id']}: {item['text']}" for item in items if item["text"]]
            or [f"Runs hold no text. `absa-bench data show` prints it, by id, for {where} or a file."],
        )
