"""Numbers as people and spreadsheets write them: 1, +1, 1.0, 1,00 and 1.00E+00 are one."""

import re
from decimal import Decimal

NUMBER = re.compile(r"[-+]?\d{1,100}(?:[.,]\d{0,100})?(?:[eE][-+]?\d\d?)?")


def number(cell: str) -> Decimal | None:
    return Decimal(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def whole_number(cell: str) -> int | None:
    """None also for a negative one."""
    value = number(cell)
    return int(value) if value is not None and value >= 0 and value == int(value) else None
