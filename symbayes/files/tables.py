"""A table read from CSV, TSV or xlsx as people save it: every cell as text, every row with its line."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from pathlib import Path

from symbayes.files.disk import read_bytes, read_text
from symbayes.messages import InputError, say, suggestion

MAX_TABLE_BYTES = 50_000_000
MAX_CELLS = 3_000_000
MAX_COLUMNS = 2000
HEADER_SEARCH_ROWS = 50
SEPARATORS = "\t;,|"  # in order of preference: semicolons go with decimal commas

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\u200b\ufeff\ufffe\uffff]")
# The two ways to make a spreadsheet keep text as it is: ="007" and '=x.
_SHIELDED = re.compile(r"""="(?P<quoted>[^"]*)"|'(?P<marked>[-=+@].*)""", re.DOTALL)
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,3})?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Row:
    line: int
    cells: tuple[str, ...]


@dataclass(frozen=True)
class Table:
    """The rows under a header, each as wide as the header. Only a workbook has sheets."""

    header: Row
    rows: tuple[Row, ...]
    sheet: str = ""
    other_sheets: tuple[str, ...] = ()
    short_lines: tuple[int, ...] = ()  # of the rows that ended before the header's last name
    titles: tuple[Row, ...] = ()  # the rows above the header, cut to its width

    def misplaced(self, title: Row) -> InputError:
        """The error for data that is above the header, as when the header was sorted in with the rows."""
        message = say(
            "This row is above the header in line {line}, and would be passed over. Move the header to the top.",
            line=self.header.line,
        )
        return InputError(message, line=title.line)


def filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def read_table(path: Path, fit: Callable[[Sequence[str]], int] = filled, sheet: str | None = None) -> Table:
    """The table whose header is the first row that best fits. Titles above it and empty rows are passed over."""
    try:
        sheets = _read_sheets(path)
        if sheet is not None and sheet not in sheets and "" not in sheets:
            raise InputError(say("There is no sheet “{sheet}”. {mend}", sheet=sheet, mend=suggestion(sheet, sheets)))
        chosen = sheet if sheet in sheets else _best_sheet(sheets, fit)
        rows = sheets[chosen]
        start = max(range(min(len(rows), HEADER_SEARCH_ROWS)), key=lambda index: fit(rows[index].cells))
        header = rows[start]
        body = tuple(_as_wide_as(header, row) for row in rows[start + 1 :])
    except InputError as error:
        raise error.at(path) from None
    short = tuple(row.line for row in rows[start + 1 :] if any(header.cells[len(row.cells) :]))
    titles = tuple(_as_wide_as(header, Row(row.line, row.cells[: len(header.cells)])) for row in rows[:start])
    return Table(header, body, chosen, tuple(name for name in sheets if name != chosen), short, titles)


def number(cell: str) -> Decimal:
    """The number in a cell, which may have a decimal comma, a percent sign or full-width digits.

    >>> number("0,25"), number("−12.5%")
    (Decimal('0.25'), Decimal('-0.125'))
    """
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").strip()
    digits = text.removesuffix("%").strip()
    if _THOUSANDS.fullmatch(digits):
        readings = {"decimal": digits.replace(",", "."), "whole": digits.replace(",", "")}
        raise InputError(say("“{cell}” could be {decimal} or {whole}. Write the one you mean.", cell=cell, **readings))
    if not _NUMBER.fullmatch(digits):
        raise InputError(say("“{cell}” is not a number. Write one such as 0.5.", cell=cell[:80]))
    value = Decimal(digits.replace(",", "."))
    return value.scaleb(-2) if text.endswith("%") else value


def _read_sheets(path: Path) -> dict[str, list[Row]]:
    data = read_bytes(path, MAX_TABLE_BYTES)
    if data.startswith(_OLD_EXCEL):
        raise InputError(say("This is an old .xls file, or has a password. Save it as .xlsx or CSV, with no password."))
    if data.startswith(_ZIP) or (path.suffix.casefold() == ".xlsx" and not _is_text(path)):
        from symbayes.files.workbook import read_workbook

        sheets = {name: _rows(records) for name, records in read_workbook(data)}
    else:
        sheets = {"": _rows(_records(read_text(path, MAX_TABLE_BYTES)))}
    if not any(sheets.values()):
        raise InputError(say("This file is empty. It needs a header row, and the data below it."))
    return {name: rows for name, rows in sheets.items() if rows}


def _is_text(path: Path) -> bool:
    with suppress(InputError):
        return bool(read_text(path, MAX_TABLE_BYTES))
    return False


def _best_sheet(sheets: dict[str, list[Row]], fit: Callable[[Sequence[str]], int]) -> str:
    if len(sheets) == 1:
        return next(iter(sheets))
    fits = {name: max(fit(row.cells) for row in rows[:HEADER_SEARCH_ROWS]) for name, rows in sheets.items()}
    best = tuple(name for name in sheets if fits[name] == max(fits.values()))
    if len(best) > 1:
        raise InputError(say("The sheets {sheets} fit equally well. Keep the data on one sheet.", sheets=best))
    return best[0]


def _rows(records: Iterable[tuple[int, Sequence[str]]]) -> list[Row]:
    rows, count = [], 0
    for line, cells in records:
        if (count := count + len(cells)) > MAX_CELLS:
            raise InputError(say("This table has over {limit} cells. Split it.", limit=MAX_CELLS))
        row = Row(line, tuple(map(_clean, cells)))
        if filled(row.cells) > MAX_COLUMNS:
            raise InputError(
                say("This row has over {limit} cells. Remove the columns that are not needed.", limit=MAX_COLUMNS),
                line=line,
            )
        if any(row.cells):
            rows.append(row)
    return rows


def _clean(cell: str) -> str:
    text = cell.strip() if cell.isascii() and cell.isprintable() else _visible(cell)
    shielded = _SHIELDED.fullmatch(text)
    return shielded["quoted"] or shielded["marked"] or "" if shielded else text


def _visible(cell: str) -> str:
    text = _UNSEEN.sub("", re.sub(r"\r\n?", "\n", cell)).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip()


def _as_wide_as(header: Row, row: Row) -> Row:
    width = len(header.cells)
    if any(row.cells[width:]):
        message = say(
            "This row has more cells than the header, so they may be in the wrong columns. "
            'Put "quotes" around a cell that holds the separator, or name the extra column.'
        )
        raise InputError(message, line=row.line)
    return Row(row.line, row.cells[:width] + ("",) * (width - len(row.cells)))


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    if max(map(text.count, "\r\n")) > MAX_CELLS:
        raise InputError(say("This table has over {limit} cells. Split it.", limit=MAX_CELLS))
    lines = [line.rstrip(" \n") + "\n" for line in io.StringIO(text, newline=None)]
    csv.field_size_limit(MAX_TABLE_BYTES)  # one oversized cell is for the caller to refuse, not the whole file
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\n', lines[0], re.IGNORECASE)):
        separator, lines[0] = declared[1], "\n"
    else:
        separator = max(SEPARATORS, key=lambda candidate: _regularity(lines, candidate))
    # Unless the reader is strict, a quotation mark left open swallows the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        message = say("A quotation mark in this row is not closed at the end of its cell. Close it or remove it.")
        raise InputError(message, line=line) from None


def _regularity(lines: Sequence[str], separator: str) -> int:
    """High for a separator that splits many rows, and splits them alike."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for cells in islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), 4 * HEADER_SEARCH_ROWS):
            widths[len(cells)] += len(cells) > 1
    return widths.total() + max(widths.values(), default=0)
