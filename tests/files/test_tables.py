import csv
import io
import os
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

from symbayes.files import tables
from symbayes.files.delimited import csv_bytes
from symbayes.files.tables import number, read_table
from symbayes.files.workbook import workbook_bytes
from symbayes.messages import InputError


def table(tmp_path, data, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    read = read_table(path, **options)
    return [list(row.cells) for row in (read.header, *read.rows)]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for line, row in enumerate(rows, 1):
            for column, value in enumerate(row, 1):
                value, number_format = value if isinstance(value, tuple) else (value, None)
                cell = sheet.cell(line, column, value)
                cell.number_format = number_format or cell.number_format
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        'id,a,b\n007,"0,5","x;y"\n008,,2\n',
        'id;a;b\r\n007;0,5;"x;y"\r\n008;;2',
        "id\ta\tb\r007\t0,5\tx;y\r008\t\t2\r",
        "sep=|\nid|a|b\n007|0,5|x;y\n008||2\n",
        'Marks, week 3\n\nid;a;b\n;;\n007;0,5;"x;y" \n   \n008;;2\n;;\n',
        'id, a, b\n"=""007""", "0,5", x;y\n008, , 2,,\n',
    ],
)
def test_separators_titles_and_empty_rows(tmp_path, text):
    assert table(tmp_path, text) == [["id", "a", "b"], ["007", "0,5", "x;y"], ["008", "", "2"]]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("学生甲", "utf-8"), ("学生甲", "utf-8-sig"), ("学生甲", "utf-16"), ("学生甲", "gbk"), ("Élève Müller", "cp1252")],
)
def test_encodings(tmp_path, name, encoding):
    assert table(tmp_path, f"id,name\n1,{name}\n".encode(encoding))[1] == ["1", name]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ((0.818, "0.0%"), "81.8%"),
        ((0.8182, "0%"), "81.82%"),
        ((0.7, "0.00"), "0.70"),
        ((0.8182, "0.0"), "0.8182"),
        ((42, "00000"), "00042"),
        ((5, '0"%"'), "5"),
        (202301010001, "202301010001"),
        (0.1 + 0.2, "0.3"),
        (1.35e-9, "1.35e-9"),
        (datetime(2027, 9, 11), "2027-09-11"),
        ("=9/11", "=9/11"),
        ("007", "007"),
    ],
)
def test_a_workbook_cell_is_read_as_typed(tmp_path, value, text):
    assert table(tmp_path, workbook(marks=[["id", "a"], [1, value]]))[1] == ["1", text]


def test_the_sheet_that_fits_is_read(tmp_path):
    data = workbook(notes=[["Read me"]], marks=[["Week 3"], [], ["id", "a"], [1, 2]])
    assert table(tmp_path, data) == [["id", "a"], ["1", "2"]]
    assert table(tmp_path, data, sheet="notes") == [["Read me"]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "is empty"),
        ('id,a\n1,"x\n2,y\n3,"z, w"\n', "csv:2: A quotation mark"),
        ("a," * 2001, "over 2000 cells"),
        ("\n" * 3_000_001, "over 3000000 cells"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old .xls"),
        (workbook(a=[["id"]])[:500], "not a readable"),
        (workbook(a=[["id"]], b=[["id"]]), "sheets a, b"),
    ],
    ids=range(7),
)
def test_faults_are_named(tmp_path, data, cause):
    with pytest.raises(InputError, match=cause):
        table(tmp_path, data)


def test_a_row_with_shifted_cells_is_refused(tmp_path):
    with pytest.raises(InputError, match="csv:3: This row has more cells"):
        table(tmp_path, "id,a\n1,2\n2,(1,2)\n", fit=lambda cells: "id" in cells)


def test_too_many_cells_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_CELLS", 3)
    with pytest.raises(InputError, match="over 3 cells"):
        table(tmp_path, "a,b\n1,2\n")


@pytest.mark.parametrize(("cell", "value"), [("0,818", "0.818"), ("５", "5"), ("1e-3", "0.001"), ("50 %", "0.5")])
def test_numbers(cell, value):
    assert number(cell) == Decimal(value)


@pytest.mark.parametrize("cell", ["2,499", "NaN", "", "1/2", "1_0", "1e999999"])
def test_what_is_not_surely_a_number_is_refused(cell):
    with pytest.raises(InputError):
        number(cell)


def test_text_is_written_as_text_and_read_back(tmp_path):
    rows = [["id", "a", "b"], ["007", "=HYPERLINK(1)", "-x+1"]]
    assert csv_bytes(rows).decode("utf-8-sig").splitlines()[1] == "007,'=HYPERLINK(1),'-x+1"
    assert table(tmp_path, csv_bytes(rows)) == rows
    data = workbook_bytes({"marks": rows})
    assert {cell.data_type for cell in openpyxl.load_workbook(io.BytesIO(data)).active[2]} == {"s"}
    assert table(tmp_path, data) == rows


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("text", ["=1+1", "a;=1+1", "a\t@b", "p\n= 2p\n-x", 'a;"=1+1"'])
def test_no_cell_is_a_formula_whatever_the_spreadsheet_splits_at(text, separator):
    lines = csv_bytes([["7", text]]).decode("utf-8-sig").splitlines(keepends=True)
    assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(lines, delimiter=separator) for cell in row)


def test_a_damaged_workbook_is_called_one_and_a_misnamed_csv_is_read(tmp_path):
    path = tmp_path / "answers.xlsx"
    path.write_bytes(bytes(range(256)) * 4)
    with pytest.raises(InputError, match=r"not a readable \.xlsx"):
        read_table(path)
    path.write_bytes(b"id,a\n7,x\n")
    assert read_table(path).rows[0].cells == ("7", "x")


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_table_may_come_through_a_pipe():
    reader, writer = os.pipe()
    os.write(writer, b"id,a\n7,1\n")
    os.close(writer)
    assert read_table(Path(f"/dev/fd/{reader}")).rows[0].cells == ("7", "1")
    os.close(reader)
