import datetime as dt
import io
import zipfile

import openpyxl
import pandas as pd
import pytest

from reliability_checks.errors import DataError
from reliability_checks.sources import sheet_extent, spreadsheet
from reliability_checks.sources.source import InputFile, Request
from reliability_checks.sources.spreadsheet import open_spreadsheet
from tests.sources.reading import cells, saved

NAMES = ("item", "rater", "rating")
ROWS = [NAMES, (1, "a", 3), (1, "b", 4.5)]
TABLE = {"item": ["1", "1"], "rater": ["a", "b"], "rating": ["3", "4.5"]}


def xlsx(merged=(), hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for span in merged:
            sheet.merge_cells(span)
    book.save(content := io.BytesIO())
    return content.getvalue()


def edited(content, old, new):
    source = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(
                name, source.read(name).replace(b"<v />", b"<v></v>").replace(old, new)
            )
    return result.getvalue()


@pytest.fixture
def read(tmp_path):
    def opened(content, name="r.xlsx", **keys):
        return open_spreadsheet(
            saved(tmp_path, name, content), Request(**{"required": NAMES, **keys})
        )

    return opened


def test_titles_and_margins_are_passed_and_rows_keep_their_numbers(read):
    source = read(xlsx(s=[(), (None, "Pilot"), (), *((None, *row) for row in ROWS)]))
    assert cells(source) == TABLE
    assert source.place(1) == "row 6"


def test_ods(tmp_path):
    pd.DataFrame(ROWS[1:], columns=NAMES).to_excel(
        tmp_path / "r.ods", engine="odf", index=False, startrow=2
    )
    source = open_spreadsheet(InputFile("r.ods", tmp_path / "r.ods"), Request(NAMES))
    assert cells(source) == TABLE
    assert source.place(0) == "row 4"


def test_a_wrong_extension_does_no_harm(read):
    assert cells(read(xlsx(s=ROWS), "r.xls")) == TABLE


def test_cells_read_as_they_show(read):
    typed = [123456789012345, "007", True, dt.date(2024, 3, 1), dt.datetime(2024, 3, 1, 9), "#N/A"]
    shown = ["123456789012345", "007", "true", "2024-03-01", "2024-03-01T09:00:00", "#N/A"]
    assert cells(read(xlsx(s=[(2024,), *zip(typed)]))) == {"2024": shown}


def test_the_sheet_with_the_columns_is_chosen(read):
    source = read(xlsx(notes=[("item", "note")], empty=[], data=ROWS, old=ROWS, hidden=["old"]))
    assert cells(source) == TABLE
    assert source.place(0) == "sheet 'data', row 2"


@pytest.mark.parametrize("sheet", ["second", "SECOND ", "2"])
def test_a_sheet_is_chosen_by_name_or_number(read, sheet):
    assert cells(read(xlsx(First=ROWS[:2], Second=ROWS), sheet=sheet)) == TABLE


@pytest.mark.parametrize(
    ("sheets", "keys", "message"),
    [
        ({"a": ROWS, "b": ROWS}, {}, "several sheets .* 'a', 'b'. Choose one with `sheet`"),
        ({"a": [("x", "y")], "b": [("x", "y")]}, {}, "no sheet has the columns"),
        ({"pilot": ROWS}, {"sheet": "pilots"}, "Did you mean 'pilot'"),
        ({"a": ROWS}, {"sheet": "0"}, "no sheet '0'"),
        ({"a": []}, {}, "is empty"),
        ({"a": []}, {"sheet": "a"}, "is empty"),
        ({"a": ROWS}, {"columns": ("item", "rating")}, "3 columns, but `columns` names 2"),
    ],
)
def test_doubt_about_the_table_is_named(read, sheets, keys, message):
    with pytest.raises(DataError, match=message):
        read(xlsx(**sheets), **keys)


def test_columns_name_a_sheet_without_a_header(read):
    assert cells(read(xlsx(s=ROWS[1:]), columns=NAMES)) == TABLE


@pytest.mark.parametrize(
    ("cell", "message"),
    [("#DIV/0!", "C4 holds the error #DIV/0!"), ("=C2+1", "C4 holds a formula")],
)
def test_a_cell_without_a_value_stops_only_the_reading_of_its_column(read, cell, message):
    source = read(xlsx(s=[*ROWS, (2, "a", cell)]))
    assert cells(source, "item") == {"item": ["1", "1", "2"]}
    with pytest.raises(DataError, match=message):
        cells(source)


def test_a_formula_gives_its_stored_result_but_not_a_placeholder(read):
    content = xlsx(s=[NAMES, (1, "a", "=1+1")])
    assert cells(read(edited(content, b"<v></v>", b"<v>2</v>")))["rating"] == ["2"]
    zero = edited(content, b"<v></v>", b"<v>0</v>")
    with pytest.raises(DataError, match="never been calculated"):
        cells(read(zero))
    assert cells(read(edited(zero, b'fullCalcOnLoad="1"', b"")))["rating"] == ["0"]


def test_a_merged_item_names_each_of_its_rows(read):
    assert cells(read(xlsx(s=ROWS, merged=["A2:A3"]), holds_ratings="rating".__eq__)) == TABLE


def test_a_merged_rating_never_becomes_agreement(read):
    with pytest.raises(DataError, match="C2 is one rating merged over 2 rows"):
        cells(read(xlsx(s=ROWS, merged=["C2:C3"]), holds_ratings="rating".__eq__))
    across = read(xlsx(s=[("item", "a", "b"), (1, 3, 3)], merged=["B2:C2"]))
    assert cells(across) == {"item": ["1"], "a": ["3"], "b": [None]}


def test_a_header_of_two_rows(read):
    content = xlsx(s=[("item", "Raters"), (None, "a", "b"), (1, 3, 4)], merged=["A1:A2", "B1:C1"])
    assert cells(read(content, required=("item",))) == {"item": ["1"], "a": ["3"], "b": ["4"]}


@pytest.mark.parametrize(
    "content",
    [b"", b"item,rater\n1,a\n", xlsx(s=ROWS)[:-200], edited(xlsx(s=ROWS), b"</sheetData>", b"<")],
    ids=["empty", "text", "cut short", "broken sheet"],
)
def test_damage_is_refused(read, content):
    with pytest.raises(DataError, match="cannot be read as a spreadsheet"):
        read(content)


def test_a_changed_byte_is_noticed(read):
    stored = edited(xlsx(s=ROWS), b"rater", b"rater")
    with pytest.raises(DataError, match="wrong checksum"):
        read(stored.replace(b">rater<", b">later<"))


@pytest.mark.parametrize("searched_bytes", [0, 10**6])
def test_a_far_cell_is_refused_unless_it_is_only_formatted(read, monkeypatch, searched_bytes):
    monkeypatch.setattr(sheet_extent, "_ALWAYS_SEARCHED_BYTES", searched_bytes)

    def with_far_cell(value):
        book = openpyxl.load_workbook(io.BytesIO(xlsx(s=ROWS)))
        book["s"].cell(1_000_000, 95, value).number_format = "0.00"
        book.save(content := io.BytesIO())
        return content.getvalue()

    assert cells(read(with_far_cell(None))) == TABLE
    with pytest.raises(DataError, match=r"sheet 's' .* row 1,000,000 and column 95, past the"):
        read(with_far_cell("x"))


def test_a_far_cell_in_ods_is_refused_unless_it_is_empty(read, tmp_path):
    pd.DataFrame(ROWS[1:], columns=NAMES).to_excel(tmp_path / "r.ods", engine="odf", index=False)

    def with_far_cell(attributes):
        rows = (
            '<table:table-row table:number-rows-repeated="999997">'
            '<table:table-cell table:number-columns-repeated="94"/>'
            f"<table:table-cell {attributes}/></table:table-row></table:table>"
        )
        return edited((tmp_path / "r.ods").read_bytes(), b"</table:table>", rows.encode())

    assert cells(read(with_far_cell(""), "far.ods")) == TABLE
    with pytest.raises(DataError, match="row 1,000,000 and column 95, past the"):
        read(with_far_cell('office:value-type="float" office:value="1"'), "far.ods")


def test_size_limits(read, monkeypatch):
    far = edited(edited(xlsx(s=ROWS), b'"C3"', b'"XFD1048576"'), b"A1:C3", b"A1")
    with pytest.raises(DataError, match="stray cells"):
        read(far)
    monkeypatch.setattr(spreadsheet, "MAX_UNPACKED_BYTES", 10_000)
    with pytest.raises(DataError, match="limit of 10,000 bytes"):
        read(xlsx(s=ROWS * 100))
