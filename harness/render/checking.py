"""Whether a written table holds the numbers and stars of the tables that the runs give, row by row.

Its author may restyle it and rename its rows, but not give a row the name of another model.
"""

import re
from collections.abc import Iterator
from functools import cache

from absa_bench import registry
from absa_bench.render.committed import Cells, written_tables
from absa_bench.render.names import PRINTED_DATASETS, PRINTED_ENCODERS
from absa_bench.render.sheet import Entry, Row, Table

TOKEN = re.compile(r"<|\*|-?\d+(?:\.\d+)*|failed")
STARS = re.compile("[\N{ASTERISK OPERATOR}\N{STAR OPERATOR}\N{BLACK STAR}\N{HEAVY ASTERISK}\N{FULLWIDTH ASTERISK}]")
HEADING_WORDS = {"acc": "acc", "accuracy": "acc", "f1": "f1", "ars": "ars", "dev": "dev", "holm": "holm"}
HEADING_WORDS |= {word: word for word in ("implicit", "explicit", "source", "revtgt", "revnon", "adddiff")}
HEADING_WORDS |= {name: name for name in PRINTED_DATASETS}
HEADING_WORDS |= dict.fromkeys(("rest", "res", "restaurant", "restaurants"), "rest")
HEADING_WORDS |= dict.fromkeys(("laptop", "lap", "laptops"), "laptop")


def faults_in(text: str, form: str, *due: list[Table]) -> list[str]:
    """`due` holds the tables once for each naming that is accepted: the same rows and entries, with other labels."""
    written = written_tables(text, form)
    waiting = [_Written(cells, form) for cells in written]
    faults: list[str] = []
    for namings in zip(*due, strict=True):
        check = _TableCheck(namings)
        if namings[0].optional and not (waiting and check.has_columns_of(waiting[0])):
            continue
        if not waiting:
            return [f"it has {len(written)} tables, and these options give more"]
        faults += check.take(waiting.pop(0))
        while form == "latex" and waiting and check.goes_on_in(waiting[0]):  # a long table becomes several floats
            faults += check.take(waiting.pop(0))
        faults += check.missing_rows()
    if waiting:
        return [f"it has {len(written)} tables, and these options give {len(written) - len(waiting)}"]
    return faults


class _Written:
    """A written table as plain text, with one line for its headings and one for each row."""

    def __init__(self, cells: Cells, form: str) -> None:
        spans = [_spread_out(line) for line in cells] if form == "latex" else cells
        lines = [[_plain(cell, form) for cell in line] for line in spans] or [[""]]
        has_two_heading_lines = form == "latex" and len(lines) > 1 and not lines[0][0]
        self.headings_line_up = not has_two_heading_lines or len(lines[0]) == len(lines[1])
        self.headings = _joined(*lines[:2]) if has_two_heading_lines else lines[0]
        self.rows: Cells = []
        for line in lines[2 if has_two_heading_lines else 1 :]:
            if form == "latex" and self.rows and not line[0] and len(line) == len(self.rows[-1]):
                self.rows[-1] = _joined(self.rows[-1], line)  # a line with no label continues the row above
            else:
                self.rows.append(line)


class _TableCheck:
    def __init__(self, namings: tuple[Table, ...]) -> None:
        self.namings = namings
        self.table = namings[0]
        self.unseen = list(range(len(self.table.rows)))

    def take(self, written: _Written) -> Iterator[str]:
        labels = len(written.headings) - len(self.table.headings)
        if labels < 1:
            yield f"{self.table.title}: it has too few columns"
            self.unseen = []
            return
        if not written.headings_line_up:
            yield f"{self.table.title}: its two lines of headings cover different numbers of columns"
        yield from self._heading_faults(written.headings[labels:])
        for line in written.rows:
            yield from self._row_faults(line[:labels], line[labels:])

    def has_columns_of(self, written: _Written) -> bool:
        labels = len(written.headings) - len(self.table.headings)
        return labels >= 1 and not any(self._heading_faults(written.headings[labels:]))

    def goes_on_in(self, written: _Written) -> bool:
        labels = len(written.headings) - len(self.table.headings)
        if labels < 1 or not written.rows:
            return False
        first = written.rows[0]
        return any(self._is_named(index, first[:labels]) for index in self.unseen)

    def missing_rows(self) -> Iterator[str]:
        for index in self.unseen:
            if not self.table.rows[index].optional:
                yield f"{self._where(index)}: this row is missing"

    def _heading_faults(self, headings: list[str]) -> Iterator[str]:
        for index, heading in enumerate(headings):
            names = [" ".join(naming.headings[index]).strip() for naming in self.namings]
            if not _may_stand_for(heading, names, HEADING_WORDS):
                yield f"{self.table.title}: it has the column '{heading}' where the runs give '{names[0]}'"

    def _row_faults(self, labels: list[str], cells: list[str]) -> Iterator[str]:
        named = [index for index in self.unseen if self._is_named(index, labels)]
        candidates = named or [index for index in self.unseen if self._may_be_renamed(index, labels)]
        agreeing = [index for index in candidates if not list(self._cell_faults(index, cells))]
        if agreeing:
            self.unseen.remove(agreeing[0])
        elif named:
            self.unseen.remove(named[0])
            yield from self._cell_faults(named[0], cells)
        else:
            yield f"{self.table.title}, {' '.join(labels)}: no stored run gives this row"

    def _cell_faults(self, index: int, cells: list[str]) -> Iterator[str]:
        entries = self.table.rows[index].entries
        if len(cells) != len(entries):
            yield f"{self._where(index)}: it has {len(cells)} cells, and the runs give {len(entries)}"
            return
        for place, (heading, cell, entry) in enumerate(zip(self.table.headings, cells, entries, strict=True)):
            compared = _key if self.table.is_prose(place) else _tokens  # every word of a finding counts
            if compared(cell) != compared(_text(entry)):
                column = " ".join(heading).strip()
                yield f"{self._where(index)}, {column}: it has '{cell}', and the runs give '{_text(entry)}'"

    def _rows(self, index: int) -> list[Row]:
        return [naming.rows[index] for naming in self.namings]

    def _is_named(self, index: int, labels: list[str]) -> bool:
        return _key(labels[0]) in [_key(row.labels[0]) for row in self._rows(index)] and self._rest_fits(index, labels)

    def _may_be_renamed(self, index: int, labels: list[str]) -> bool:
        """A published row keeps its name, which holds its source."""
        if self.table.rows[index].optional or not self._rest_fits(index, labels):
            return False
        every_name = {_key(row.labels[0]) for naming in self.namings for row in naming.rows}
        names = [row.labels[0] for row in self._rows(index)]
        others = {_key(name): _key(name) for name in every_name - set(map(_key, names))}
        return _key(labels[0]) not in every_name and _may_stand_for(labels[0], names, others | _model_words())

    def _rest_fits(self, index: int, labels: list[str]) -> bool:
        """The encoder, the recipe and the score's name, where the table has them."""
        known = {_key(label) for row in self._rows(index) for label in row.labels[1:]}
        rest = labels[1:]
        if rest and self.table.prose_columns:  # a list of tests, whose last label is a heading of the scores' table
            *rest, score = rest
            if not _may_stand_for(score, [row.labels[-1] for row in self._rows(index)], HEADING_WORDS):
                return False
        return all(_key(label) in known for label in rest)

    def _where(self, index: int) -> str:
        return f"{self.table.title}, {' '.join(self.table.rows[index].labels)}"


def _may_stand_for(text: str, names: list[str], known_words: dict[str, str]) -> bool:
    """Whether an author's own wording names nothing known, and holds no number, that the real names lack."""
    if _key(text) in map(_key, names):
        return True

    def meanings(name: str) -> list[str]:
        words = re.findall(r"[^\W\d_]+|\d+", name.lower())
        phrases = ["".join(words[start:end]) for start in range(len(words)) for end in range(start + 1, len(words) + 1)]
        return [known_words[phrase] for phrase in phrases if phrase in known_words]

    def is_within(part: list[str], whole: list[str]) -> bool:
        remaining = iter(whole)
        return all(each in remaining for each in part)  # in the same order

    def numbers_fit(name: str) -> bool:
        has_none = not re.search(r"\d", re.sub(r"(?i)\bF1\b", "", text))
        return has_none or re.findall(r"-?\d+", text) == re.findall(r"-?\d+", name)

    return any(is_within(meanings(text), meanings(name)) and numbers_fit(name) for name in names)


@cache
def _model_words() -> dict[str, str]:
    """Each name of a built-in model or encoder, without spaces and hyphens."""
    words = {}
    for name, (card, preset) in registry.models().items():
        if card.ready_made:  # an author's "linear classifier" or "prompted" is a plain word
            continue
        for spelling in (name, card.title if name == card.name else preset.title):
            words[re.sub(r"[\W_]", "", (spelling or name).lower())] = name
    return {name: name for name in PRINTED_ENCODERS} | words


def _text(entry: Entry) -> str:
    return " ".join(filter(None, [entry.text + entry.after, *entry.below]))


def _tokens(text: str) -> list[str]:
    return TOKEN.findall(text)


def _key(name: str) -> str:
    return "".join(name.lower().split())


def _joined(above: list[str], below: list[str]) -> list[str]:
    return [f"{first} {second}".strip() for first, second in zip(above, below, strict=False)]


def _spread_out(line: list[str]) -> list[str]:
    """A heading over several columns is given to each of them."""
    cells: list[str] = []
    for cell in line:
        match = re.fullmatch(r"\\multicolumn\{(\d{1,2})\}\{[^}]*\}\{(.*)\}", cell, re.DOTALL)
        cells += [match[2] for _ in range(int(match[1]))] if match else [cell]
    return cells


def _plain(cell: str, form: str) -> str:
    """Without the markup for emphasis and escapes."""
    cell = STARS.sub("*", cell.replace("\N{MINUS SIGN}", "-"))
    if form == "markdown":
        cell = re.sub(r"(?<!\\)(\*{1,3}|__)(?=[^\s*])(.+?)(?<![\\\s])\1", r"\2", cell)
        cell = re.sub(r"(?<!\\)</?(ins|u|b|i|em|strong|sup|sub|br) ?/?>", "", cell)
        return " ".join(re.sub(r"\\(.)", r"\1", cell).split())
    symbols = {"textbackslash": "\\", "textasciitilde": "~", "textasciicircum": "^", "textbar": "|", "pm": "±"}
    symbols |= {"textless": "<", "textgreater": ">", "ast": "*", "star": "*", "bigstar": "*"}
    symbols |= {"textasteriskcentered": "*"}
    cell = re.sub(r"\\(cite\w*|ref|footnote|cellcolor|rowcolor|textcolor|color)(\[[^\]]*\])?\{[^}]*\}", "", cell)

    def meaning(match: re.Match[str]) -> str:
        command, escaped = match[1], match[2]
        return symbols.get(command, " ") if command else escaped or ""

    return " ".join(re.sub(r"\\([a-zA-Z]+) ?|\\(.)|[{}$^~]", meaning, cell).split())
