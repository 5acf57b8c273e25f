"""CSV, TSV, xlsx, JSON and JSON Lines, as people save them -> the wanted cells of each record."""

from pathlib import Path

from absa_bench.data.own.columns import Cells, Columns
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.objects import ObjectReader, is_json, json_objects
from absa_bench.data.own.tables import is_workbook, table_records


def read_records(path: Path, columns: dict[str, tuple[str, ...]], required: tuple[str, ...]) -> list[tuple[str, Cells]]:
    """Each record's place, such as `line 7`, and its cells.

    `columns` gives each column's spellings, the best first; case, spaces and underscores do not matter. Cells
    lose their outer spaces, except in `text`. Faults are raised together, and skipped lines are warned of.
    """
    file, wanted = UserFile(path), Columns({name: (*names, name) for name, names in columns.items()}, required)
    if is_workbook(file) or not is_json(file):
        records = table_records(file, wanted)
    else:
        records, reader = [], ObjectReader(file, wanted)
        for place, fields in json_objects(file, wanted):
            with file.row(place):
                records.append((place, reader.cells(fields)))
    file.report()
    return records
