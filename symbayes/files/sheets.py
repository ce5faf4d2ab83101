"""Tables out, in a form that a spreadsheet opens without running anyone's text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

Cell = str | Decimal

_SIGNS = re.compile("[-=+@＝＋－＠]")
# Where the list separator is not a comma, a spreadsheet starts a new cell at these places too, in or out of quotes.
_AT_CELL_START = re.compile(rf'(^|[;\t])(?="*{_SIGNS.pattern})')
_AT_LINE_START = re.compile(rf'([\r\n])(?="*{_SIGNS.pattern})')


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
    if not _SIGNS.search(cell):
        return cell
    # A space keeps a line of working as text just as well, and is easier to read than an apostrophe.
    return _AT_LINE_START.sub(r"\1 ", _AT_CELL_START.sub(r"\1'", cell))
