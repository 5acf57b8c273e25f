"""The result of `predict`, with several runs side by side."""

from absa_bench.analysis.cases import Answer, RunAnswers
from absa_bench.data.item import Item
from absa_bench.render.sheet import Document, Entry, Records, Row, Table
from absa_bench.store import Record


def cases_document(items: list[Item], by_run: list[RunAnswers]) -> Document:
    names = _names([each.record for each in by_run])
    return Document(lambda: [_table(items, by_run, names)], lambda: _records(items, by_run, names))


def _records(items: list[Item], by_run: list[RunAnswers], names: list[str]) -> Records:
    records = []
    for name, run in zip(names, by_run, strict=True):
        for item, answer in zip(items, run.answers, strict=True):
            record = {field: getattr(item, field) for field in ("id", "text", "aspect", "start", "end")}
            record |= {"label": item.label or None, "run": name, "prediction": answer.label}
            record |= {f"p_{label}": answer.probabilities.get(label) for label in run.record.classes}
            records.append(record)
    return records


def _table(items: list[Item], by_run: list[RunAnswers], names: list[str]) -> Table:
    alone = len(by_run) == 1
    headings = [(name, "prediction") for name in names]
    if alone:
        headings += [("", label) for label in by_run[0].answers[0].probabilities]
    labelled = any(item.label for item in items)
    rows = []
    for index, item in enumerate(items):
        texts = [text for run in by_run for text in _texts(item, run.answers[index], run.record, alone)]
        rows.append(Row([item.marked, item.label] if labelled else [item.marked], [*map(Entry, texts)]))
    caption = "The probability of each class." if alone else "Each prediction, with its probability."
    if not any(run.answers[0].probabilities for run in by_run):
        caption = "An answer in words has no probability."
    return Table(
        title="Predictions",
        caption=caption,
        label_headings=["Text, with the [aspect]", "Label"] if labelled else ["Text, with the [aspect]"],
        headings=headings,
        rows=rows,
    )


def _texts(item: Item, answer: Answer, record: Record, alone: bool) -> list[str]:
    text = answer.label or "no answer"
    if item.label in record.classes and answer.label != item.label:
        text += " (wrong)"
    if alone:
        return [text, *(f"{probability:.2f}" for probability in answer.probabilities.values())]
    return [f"{text} {max(answer.probabilities.values()):.2f}" if answer.probabilities else text]


def _names(records: list[Record]) -> list[str]:
    """Each model's name, and as much more as tells the runs apart."""
    names = [record.name for record in records]
    for field in ("encoder", "dataset", "seed", "fingerprint"):
        values = [getattr(record, field) for record in records]
        if len(set(names)) < len(names) and len(set(values)) > 1:
            names = [f"{name} {field}={value}" for name, value in zip(names, values, strict=True)]
    return names
