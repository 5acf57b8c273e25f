"""Tables and JSON, as people save them -> records."""

from absa_bench.data.own.columns import Cells, Columns, Record
from absa_bench.data.own.file import UserFile
from absa_bench.data.own.findings import RowFault
from absa_bench.data.own.objects import JSON_START, Placed, json_records, parquet_records
from absa_bench.data.own.tables import WORKBOOK, table_records

PARQUET = b"PAR1"


def flat_records(file: UserFile, columns: Columns) -> dict[int, tuple[str, Cells]]:
    """The place and the cells of each sound record, by its number from 0."""
    records = {}
    for number, (place, value) in enumerate(placed_records(file, columns)):
        with file.row(place):
            records[number] = place, columns.cells(as_record(value), file)
    return records


def is_text(file: UserFile) -> bool:
    return not file.content.startswith((WORKBOOK, PARQUET))


def placed_records(file: UserFile, columns: Columns) -> list[Placed]:
    if file.content.startswith(PARQUET):
        return parquet_records(file)
    if is_text(file) and JSON_START.match(file.text):
        return json_records(file, columns)
    return table_records(file, columns)


def as_record(value: object) -> Record:
    if isinstance(value, RowFault):
        raise value
    if not isinstance(value, dict):
        raise RowFault("a record must be a JSON object", str(value))
    return value
