"""An audit of data, as tables."""

import json
from dataclasses import asdict

from absa_bench.data.audit import Audit, Overlap, Profile
from absa_bench.render import formats
from absa_bench.render.sheet import Entry, Row, Table
from absa_bench.spec import in_class_order

NO_ENCODER = "words"
Records = list[dict[str, str | int]]
Part = tuple[str, str, Records]  # title, caption, rows


def render_audit(audit: Audit, max_length: int, form: str, width: int, *, only_statistics: bool = False) -> str:
    if form == "json":
        return json.dumps({"max_length": max_length} | asdict(audit), indent=1, ensure_ascii=False)
    parts = [_statistics(audit.splits)]
    if not only_statistics:
        parts += [_lengths(audit.splits, max_length), _repeats(audit.splits)]
        if audit.within:
            parts.append(_overlaps("Overlap between splits", audit.within))
        if audit.between:
            parts.append(_overlaps("Overlap between data sets", audit.between))
        elif len({profile.dataset for profile in audit.splits}) > 1:
            title, caption, records = parts.pop()
            parts.append((title, f"{caption} No sentence is shared between the data sets.", records))
    if form == "csv":
        return "\n\n".join(formats.as_csv(records) for *_, records in parts)
    return formats.as_text([_table(*part) for part in parts], form, width)


def _table(title: str, caption: str, records: Records) -> Table:
    """The first two fields say what a row is about."""
    rows = [[f"{value:,}" if isinstance(value, int) else value for value in record.values()] for record in records]
    names = list(records[0])
    return Table(
        title,
        caption,
        names[:2],
        [("", name) for name in names[2:]],
        [Row(row[:2], [*map(Entry, row[2:])]) for row in rows],
    )


def _about(profile: Profile) -> dict[str, str | int]:
    return {"Data set": profile.dataset, "Split": profile.split}


def _statistics(profiles: list[Profile]) -> Part:
    classes = in_class_order(name for profile in profiles for name in profile.classes)
    taken = ("data set", "split", "total")
    headings = {name: f"'{name}'" if name in taken else name.title() for name in classes}
    records = []
    for profile in profiles:
        counts = {heading: profile.classes.get(name, 0) for name, heading in headings.items()}
        records.append(_about(profile) | counts | {"Total": profile.items})
    return "Items by class", "Before any dev split is held out.", records


def _lengths(profiles: list[Profile], max_length: int) -> Part:
    cut = (
        f"of more than {max_length} words. An encoder counts subwords and cuts more: --encoders gives its count."
        if NO_ENCODER in profiles[0].cut
        else f"that exceed max_length={max_length} in subwords, with the aspect and the special tokens."
    )
    records = [
        _about(p)
        | {"Sentences": p.sentences, "Median": round(p.median_words), "Longest": p.most_words}
        | {f"Cut ({name})": count for name, count in p.cut.items()}
        for p in profiles
    ]
    return "Lengths", f"Median and Longest are an item's words, punctuation included. Cut: items {cut}", records


def _repeats(profiles: list[Profile]) -> Part:
    records: Records = [
        {
            **_about(p),
            "Duplicates": len(p.duplicates),
            "First duplicate": p.duplicates[0][0] if p.duplicates else "",
            "Clashes": len(p.clashes),
            "First clash": p.clashes[0][0] if p.clashes else "",
        }
        for p in profiles
    ]
    caption = "A duplicate repeats an item's text, span and label. A clash is a span with several labels."
    return "Duplicates and clashing labels", caption, records


def _other(overlap: Overlap) -> str:
    if overlap.dataset == overlap.other_dataset:
        return overlap.other_split
    return f"{overlap.other_dataset} {overlap.other_split}"


def _overlaps(title: str, overlaps: list[Overlap]) -> Part:
    records: Records = [
        {
            "Items of": f"{each.dataset} {each.split}",
            "Also in": _other(each),
            "Items": each.items,
            "Text": len(each.same_sentence),
            "Aspect": len(each.same_aspect),
            "Differ": len(each.other_label),
            "Such as": next(iter(each.same_sentence), ""),
        }
        for each in overlaps
    ]
    caption = (
        "Text: items whose sentence is in the other split, ignoring case, spacing and punctuation. "
        "Aspect: those of them with the same aspect. Differ: those of these with another label."
    )
    return title, caption, records
