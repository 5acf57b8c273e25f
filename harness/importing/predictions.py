"""A file of predictions -> for each seed, the predicted class of every test item."""

import logging
import re
import reprlib
from collections import defaultdict
from typing import NamedTuple

from absa_bench.data.answers import read_answer
from absa_bench.data.own.aspects import recount_offsets
from absa_bench.data.own.columns import ITEM_SPELLINGS, Cells, Columns, Spellings
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import EXAMPLES
from absa_bench.data.own.labels import class_of, meanings
from absa_bench.data.own.numbers import NUMBER, whole_number
from absa_bench.data.own.records import flat_records
from absa_bench.errors import BenchError
from absa_bench.importing import matching
from absa_bench.importing.request import ImportRequest
from absa_bench.importing.targets import Target
from absa_bench.metrics import NO_ANSWER

SPELLINGS = {
    "prediction": (
        *("prediction", "predicted", "pred", "predicted label", "pred label"),
        *("predicted polarity", "pred polarity", "predicted sentiment", "answer"),
    ),
    "seed": ("seed",),
    "label": ("gold", "gold label", "true label", *ITEM_SPELLINGS["label"]),
}
# By --match: the further columns that are read.
KEYS: dict[str, Spellings] = {"id": {"id": ("id",)}, "text": ITEM_SPELLINGS, "order": {}}
THOUSANDS = re.compile(r"\d+[.,]000")  # or decimals: such a seed is ambiguous
REMEDIES = {  # by the first word of a cause
    "unknown": " --skip-bad-rows leaves out the rows for other items.",
    "labels": " --unreadable wrong counts such labels as wrong answers.",
    "missing": " --missing wrong counts such items as wrong answers.",
}
Faults = dict[str, list[str]]  # cause -> the rows or items that have it
log = logging.getLogger(__name__)


class Row(NamedTuple):
    place: str
    cells: Cells
    predicted: int  # the index of a class, or NO_ANSWER


def read_predictions(request: ImportRequest, target: Target) -> dict[int, list[int]]:
    if request.match == "text" and target.with_text is None:
        raise BenchError("Runs keep no text, so --match text needs the --train and --test that they were made with.")
    file = UserFile(request.file, request.read_options)
    faults: Faults = defaultdict(list)
    rows = _with_classes(_records(file, request), request, target, file, faults)
    has_seeds = any(row.cells.get("seed") for row in rows)
    seeds = {}
    for seed, of_seed in (_by_seed(rows, faults) if has_seeds else {1: rows}).items():
        seeds[seed] = _by_item(of_seed, request, target, faults, f" (seed {seed})" if has_seeds else "")
    _raise_any(faults, request)
    if not all(seeds.values()):
        raise BenchError(f"A seed in {request.file} has no row for any item of {request.target}. Nothing was imported.")
    file.report(len(rows))
    _compare_gold([pair for by_item in seeds.values() for pair in by_item.items()], request, target)
    return {
        seed: [by_item[index].predicted if index in by_item else NO_ANSWER for index in range(len(target.items))]
        for seed, by_item in seeds.items()
    }


def _records(file: UserFile, request: ImportRequest) -> list[tuple[str, Cells]]:
    required = ("prediction", "text", "aspect") if request.match == "text" else ("prediction",)
    columns = Columns({**KEYS[request.match], **SPELLINGS}, required, request.columns)
    records = list(flat_records(file, columns).values())
    if not records or file.faults.counts:
        file.report(len(records))
    if request.match == "id" and not any("id" in cells for _, cells in records):
        raise BenchError(
            f"{file.path} has no column for id. Name it with --columns id=NAME, "
            "or join its rows to the items with --match text or --match order."
        )
    recount_offsets([cells for _, cells in records], file)
    return records


def _with_classes(
    records: list[tuple[str, Cells]], request: ImportRequest, target: Target, file: UserFile, faults: Faults
) -> list[Row]:
    answers = [cells["prediction"] for _, cells in records]
    in_words = [answer for answer in answers if not NUMBER.fullmatch(answer)]
    has_stray_numbers = request.unreadable == "wrong" and not request.labels and 2 * len(in_words) > len(answers)
    names = meanings(in_words if has_stray_numbers else answers, request.labels, target.classes)
    rows = []
    for (place, cells), answer in zip(records, answers, strict=True):
        name = class_of(answer, names, file, place) if answer in names else read_answer(answer, target.classes)
        if name in target.classes:
            if answer not in names:
                file.notes.add("read as the one class that the answer names", place, answer)
        elif request.unreadable == "wrong":
            file.notes.add("the answer names no one class, and counts as wrong", place, answer)
        else:
            faults[f"labels that are none of {', '.join(target.classes)}"].append(f"{reprlib.repr(answer)} ({place})")
        rows.append(Row(place, cells, target.classes.index(name) if name in target.classes else NO_ANSWER))
    return rows


def _by_seed(rows: list[Row], faults: Faults) -> dict[int, list[Row]]:
    by_seed = defaultdict(list)
    for row in rows:
        written = row.cells.get("seed", "")
        if (seed := whole_number(written)) is None or THOUSANDS.fullmatch(written):
            faults["seeds that are not whole numbers"].append(f"'{written}' ({row.place})")
        else:
            by_seed[seed].append(row)
    return by_seed


def _by_item(rows: list[Row], request: ImportRequest, target: Target, faults: Faults, of_seed: str) -> dict[int, Row]:
    """One seed's rows, by the index of their item."""
    ids, cells = list(target.items["id"]), [row.cells for row in rows]
    if request.match == "order":
        if len(rows) != len(ids):
            raise BenchError(
                f"{request.file} has {len(rows):,} rows{of_seed}, and --match order needs one for each of "
                f"{len(ids):,} items. Nothing was imported."
            )
        return dict(enumerate(rows))
    if request.match == "id":
        key, kind, indices = "id", "ids", matching.by_id(cells, ids)
    else:
        key, kind, indices = "aspect", "items", matching.by_text(cells, target.with_text or [])
    by_item = {}
    for row, index in zip(rows, indices, strict=True):
        if index is None or index in by_item:
            cause = "unknown" if index is None else "repeated"
            faults[f"{cause} {kind}"].append(f"'{row.cells.get(key, '')}' ({row.place})")
        else:
            by_item[index] = row
    faults[f"missing {kind}"] += [f"'{item_id}'{of_seed}" for index, item_id in enumerate(ids) if index not in by_item]
    return by_item


def _raise_any(faults: Faults, request: ImportRequest) -> None:
    """--skip-bad-rows passes over rows for other items. It never chooses among answers, nor excuses a missing one."""
    refusals = []
    for cause, found in faults.items():
        message = f"{request.file}: {cause}: {len(found):,}, such as {', '.join(found[:EXAMPLES])}."
        if cause.startswith("unknown") and request.skip_bad_rows:
            log.warning("%s They are skipped.", message)
        elif found and cause.startswith("missing") and request.missing == "wrong":
            log.warning("%s They count as wrong.", message)
        elif found:
            refusals.append(message + REMEDIES.get(cause.split()[0], ""))
    if refusals:
        refusals.append(f"Nothing was imported. `absa-bench data show` lists the ids of {request.target}.")
        raise BenchError("\n".join(refusals))


def _compare_gold(rows: list[tuple[int, Row]], request: ImportRequest, target: Target) -> None:
    """Other gold labels than ours give another score than ours, or show that the rows are matched wrongly."""
    stated = {(index, row.cells["label"]) for index, row in rows if row.cells.get("label")}
    try:
        names = meanings((label for _, label in stated), request.labels, target.classes)
    except BenchError as error:
        log.warning("The gold labels of %s are not compared with ours. %s", request.file, error)
        return
    ids, gold = list(target.items["id"]), list(target.items["gold"])
    disagreements = []
    for index, label in sorted(stated):
        if (ours := target.classes[gold[index]]) != names.get(label):
            disagreements.append(f"\n  {ids[index]}: {reprlib.repr(label)} there, and {ours} here")
    if disagreements:
        count, listed = len(disagreements), "".join(disagreements)
        log.warning("Gold labels of %s that differ from ours, which are used: %d.%s", request.file, count, listed)
