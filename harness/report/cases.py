"""Predictions for single items, with several runs side by side."""

import numpy as np
from numpy.typing import NDArray

from absa_bench.data.item import Item
from absa_bench.report import formats
from absa_bench.report.sheet import Entry, Row, Table
from absa_bench.store import Record

Answer = tuple[Record, NDArray[np.float64]]  # a run, and its probabilities for each item


def render_cases(items: list[Item], answers: list[Answer], form: str, width: int) -> str:
    names = _names([record for record, _ in answers])
    if form in ("json", "csv"):
        records = [
            {field: getattr(item, field) for field in ("id", "text", "aspect", "start", "end")}
            | {"label": item.label or None, "run": name, "prediction": record.classes[row.argmax()]}
            | {f"p_{label}": float(value) for label, value in zip(record.classes, row, strict=True)}
            for name, (record, probabilities) in zip(names, answers, strict=True)
            for item, row in zip(items, probabilities, strict=True)
        ]
        return formats.as_data(records, form)

    labelled = any(item.label for item in items)
    classes = answers[0][0].classes
    if len(answers) == 1:
        headings = [(names[0], "prediction"), *(("", label) for label in classes)]
        caption = "The probability of each class."
    else:
        headings = [(name, "prediction") for name in names]
        caption = "Each prediction, with its probability."
    rows = []
    for index, item in enumerate(items):
        cells: list[str] = []
        for record, probabilities in answers:
            row = probabilities[index]
            label = record.classes[row.argmax()]
            label += " (wrong)" if item.label in record.classes and label != item.label else ""
            cells += [label, *(f"{p:.2f}" for p in row)] if len(answers) == 1 else [f"{label} {row.max():.2f}"]
        rows.append(Row([item.marked, *[item.label] * labelled], [Entry(cell) for cell in cells]))
    table = Table("Predictions", caption, ["Text, with the [aspect]", *["Label"] * labelled], headings, rows)
    return formats.as_text([table], form, width)


def _names(records: list[Record]) -> list[str]:
    """Each model's name, and as much more as tells the runs apart."""
    names = [record.name for record in records]
    for field in ("encoder", "dataset", "seed", "fingerprint"):
        values = [getattr(record, field) for record in records]
        if len(set(names)) < len(names) and len(set(values)) > 1:
            names = [f"{name} {field}={value}" for name, value in zip(names, values, strict=True)]
    return names
