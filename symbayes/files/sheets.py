"""Tables out, in a form that a spreadsheet opens without running anyone's text."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import Decimal

Cell = str | Decimal
FORMULA_STARTS = tuple("=+-@\t\r＝＋－＠")


def csv_bytes(rows: Iterable[Sequence[Cell]], encoding: str = "utf-8-sig") -> bytes:
    """CSV with a byte-order mark, without which Excel does not take it for UTF-8.

    >>> csv_bytes([["=1+1", Decimal("-1.50")]], "utf-8")
    b"'=1+1,-1.5\\r\\n"
    """
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode(encoding, "replace")


def plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _inert(cell: Cell) -> str:
    if isinstance(cell, Decimal):
        return plain(cell)
    # Where the list separator is a semicolon, Excel starts a new cell after each one, in or out of quotes.
    first, *rest = cell.split(";")
    return ";".join(f"'{part}" if part.startswith(FORMULA_STARTS) else part for part in (first, *rest))
