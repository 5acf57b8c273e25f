"""The result of `compare`, as an answer in words, a table of figures and the items that the two disagree on."""

import logging
import statistics
from dataclasses import asdict

from absa_bench import registry
from absa_bench.analysis.cells import OVERALL, Cell, with_baselines
from absa_bench.analysis.compare import Compared, Contest
from absa_bench.analysis.doubts import measure
from absa_bench.analysis.rows import grouped
from absa_bench.render import captions
from absa_bench.render.differences import finding_in_words, signed
from absa_bench.render.layout import heading_of
from absa_bench.render.names import TYPED
from absa_bench.render.notes import facts_on, notes_on
from absa_bench.render.records import cell_record
from absa_bench.render.sheet import ABSENT, Document, Entry, Records, Row, Table, interval_text, p_text, with_spread
from absa_bench.spec import ALL
from absa_bench.wording import counted

TEST_ROWS = ("95% interval", "p", "p after Holm", "p, this test set only", "Smallest detectable", "Seeds needed")
log = logging.getLogger(__name__)


def comparison_document(compared: Compared) -> Document:
    return Document(lambda: _tables(compared), lambda: _records(compared), csv_omits=("disagreements",))


def _records(compared: Compared) -> Records:
    for note in compared.notes:
        log.warning("%s", note)
    records = []
    for contests in compared.by_suite:
        for contest in contests:
            more = {
                "detectable": contest.detectable,
                "seeds_needed": contest.seeds_needed,
                "other_rows": contest.other_rows,
                "p_among_all": contest.p_among_all,
                "answer": _answer(contests),
                "disagreements": [asdict(item) for item in contest.disagreements],
            }
            records.append(cell_record(contest.cell) | more)
    return records


def _tables(compared: Compared) -> list[Table]:
    tables = []
    for contests in compared.by_suite:
        order = [*registry.dataset_names(contests[0].cell.suite), OVERALL]
        contests = sorted(contests, key=lambda contest: order.index(contest.cell.place.dataset))
        tables.append(_figures(contests, compared.notes))
        for on_same_items in grouped(contests, lambda each: (each.cell.place.dataset, each.cell.place.slice)):
            if on_same_items[0].disagreements:
                tables.append(_disagreements(on_same_items[0]))
    return tables


def _names(contest: Contest) -> tuple[str, str]:
    """The shortest that tell the two apart."""
    ours, theirs = contest.cell.group, contest.comparison.baseline.group
    if ours.experiment.encoder == theirs.experiment.encoder and ours.label != theirs.label:
        return ours.label, theirs.label
    if ours.described == theirs.described:
        return f"{ours.described} ({ours.experiment.recipe})", f"{theirs.described} ({theirs.experiment.recipe})"
    return ours.described, theirs.described


def _answer(contests: list[Contest]) -> str:
    a, b = _names(contests[0])
    better, worse, level, untested = [], [], [], []
    for contest in contests:
        comparison, place = contest.comparison, contest.cell.place
        text = f"{place.dataset} {measure(place)} ({comparison.diff:+z.2f})"
        if comparison.p_holm is None:
            untested.append(text)
        elif not comparison.is_significant:
            level.append(text)
        elif comparison.diff > 0:
            better.append(text)
        else:
            worse.append(text)
    clauses = {
        f"{a} is better than {b} in": better,
        f"{a} is worse than {b} in": worse,
        f"no difference between {a} and {b} can be detected in": level,
        f"{a} cannot be tested against {b} as a model, since one of them has a single seed, in": untested,
    }
    said = [f"{clause} {', '.join(texts)}" for clause, texts in clauses.items() if texts]
    return f"{contests[0].cell.suite.name}: {'; '.join(said)}."


def _figures(contests: list[Contest], more_notes: list[str]) -> Table:
    cells = [contest.cell for contest in contests]
    labels = [*_names(contests[0]), "Difference", *TEST_ROWS]
    columns = [_column(contest) for contest in contests]
    rows = [Row([label], [column[index] for column in columns]) for index, label in enumerate(labels)]
    headings = [(cell.place.dataset, heading_of(cell.suite.sections[0], cell.place)) for cell in cells]
    both = with_baselines(cells)
    return Table(
        title=_answer(contests),
        caption=captions.protocol(both, TYPED),
        label_headings=[""],
        headings=headings,
        rows=rows,
        notes=[*_planning_notes(contests), *notes_on(both, TYPED), *more_notes],
        marks=[captions.STAR],
        facts=facts_on(both, TYPED),
        summary=[_finding(contest) for contest in contests],
    )


def _finding(contest: Contest) -> str:
    comparison, place = contest.comparison, contest.cell.place
    estimate = comparison.estimate or comparison.of_two_runs
    numbers = f"{comparison.diff:+z.2f} {interval_text(estimate.interval() if estimate else None, '+')}".strip()
    return f"{place.dataset} {measure(place)}, {numbers}: {finding_in_words(comparison)}."


def _planning_notes(contests: list[Contest]) -> list[str]:
    if not any(contest.comparison.family for contest in contests):
        return ["A test between two models takes two seeds of each, unless a system is deterministic."]
    power = (
        "The smallest detectable difference is the one found with 80% power at these seeds. 'Seeds needed' gives that "
        f"power to a difference as large as the margin ({contests[0].comparison.margin:g}); 'too few items' means that "
        "no number of seeds can. Both are rough, and allow for the correction."
    )
    notes = [power]
    if other_rows := contests[0].other_rows:
        p_values = [
            f"{p_text(each.p_among_all)} ({each.cell.place.dataset} {measure(each.cell.place)})" for each in contests
        ]
        notes.append(
            f"The correction covers these tests alone. The results hold {counted(other_rows, 'other row')}. If you "
            f"picked this pair from among them, p after Holm is {', '.join(p_values)}."
        )
    return notes


def _column(contest: Contest) -> list[Entry]:
    comparison, estimate = contest.comparison, contest.comparison.estimate
    texts = []
    if estimate and comparison.p_holm is not None:
        texts = [
            interval_text(estimate.interval(), "+"),
            p_text(estimate.p),
            p_text(comparison.p_holm),
            p_text(estimate.on_this_set.p),
            f"{contest.detectable:.2f}",
            str(contest.seeds_needed or "too few items"),
        ]
    elif comparison.of_two_runs:
        texts = [interval_text(comparison.of_two_runs.interval(), "+"), p_text(comparison.of_two_runs.p)]
    texts += [ABSENT for _ in TEST_ROWS[len(texts) :]]
    return [_side(contest.cell), _side(comparison.baseline), Entry(signed(comparison)), *map(Entry, texts)]


def _side(cell: Cell) -> Entry:
    span = f"{min(cell.scores):.2f} to {max(cell.scores):.2f}" if len(cell.scores) > 1 else ""
    return with_spread(statistics.fmean(cell.scores), cell.std)._replace(below=(span,))


def _disagreements(contest: Contest) -> Table:
    cell, items = contest.cell, contest.disagreements
    ours, theirs = len(cell.scores), len(contest.comparison.baseline.scores)
    rows = []
    for item in items:
        counts = [f"{round(item.right * ours)} of {ours}", f"{round(item.baseline_right * theirs)} of {theirs}"]
        rows.append(Row([item.id, item.label], [*map(Entry, counts)], block=item.right > item.baseline_right))
    where = f"{cell.suite.name}/{cell.place.dataset}"
    which = "items" if cell.place.slice == ALL.name else f"{cell.place.slice} items"
    texts = [f"{item.id}: {item.text}" for item in items if item.text]
    return Table(
        title=f"{where}: the {which} on which they most consistently disagree",
        caption="The seeds that get each item right.",
        label_headings=["Item", "Label"],
        headings=[("", name) for name in _names(contest)],
        rows=rows,
        notes=texts or [f"Runs hold no text. `absa-bench data show` prints it, by id, for {where} or a file."],
    )
