"""Excel and OpenDocument workbooks, with what only their formatting says."""

import datetime
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...data.cells import SpannedText, label
from ...data.tables import Source
from ...errors import InputError
from ...results.text import listing
from .formats import check_cells, check_size, open_zip
from .layout import Rows, holds_numbers, table_of_rows

_OLD_EXCEL, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass
class Sheet:
    """A visible sheet. Rows and columns are counted from 0."""

    rows: Rows = field(default_factory=list)
    hidden: set[int] = field(default_factory=set)
    """The rows that are hidden, filtered out or struck through."""
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    """The first row, the row after the last, and the first column of each merged cell."""


def is_workbook(data: bytes) -> bool:
    """Whether `data` is an .xlsx, .xls or .ods file, whatever it is called."""
    if not data.startswith(_ZIP):
        return data.startswith(_OLD_EXCEL)
    return bool({"xl/workbook.xml", "content.xml"} & set(open_zip(data).namelist()))


def workbook_table(data: bytes, name: str | None) -> Source:
    """The table on the sheet `name`, or on the only visible sheet that has one."""
    sheets = _sheets(data)
    chosen = [n for n, sheet in sheets.items() if holds_numbers(sheet.rows)] or list(sheets)[:1]
    if name is not None:
        chosen = [n for n in sheets if n.casefold() == name.casefold()]
    if len(chosen) != 1:
        names = chosen or list(sheets)
        raise InputError(
            f"The workbook has the sheets {listing(names, 30)}. "
            f'Choose one by adding its name to the path, as in "FILE.xlsx#{"".join(names[:1])}".'
        )
    sheet = sheets[chosen[0]]
    width = max(map(len, sheet.rows), default=0)
    check_cells(width * len(sheet.rows))
    rows = [row + [None] * (width - len(row)) for row in sheet.rows]
    for first, end, column in sheet.merged:
        if first < len(rows) and column < width:
            for row in rows[first + 1 : end]:
                row[column] = SpannedText(label(rows[first][column]))
    return table_of_rows(rows, {row + 1 for row in sheet.hidden})


def _sheets(data: bytes) -> dict[str, Sheet]:
    read = _xls_sheets
    if data.startswith(_ZIP):
        archive = open_zip(data)
        check_size(sum(member.file_size for member in archive.infolist()))
        read = _ods_sheets if "content.xml" in archive.namelist() else _xlsx_sheets
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return dict(read(data))
    except InputError:
        raise
    except Exception as error:  # the libraries have no one error class for a damaged workbook
        raise InputError(
            f"Cannot read the workbook ({error}). It may be damaged or locked by a password. Save "
            "it again as .xlsx, with no password."
        ) from error


def _raised(text: str) -> str:
    """Text in superscript, marked so that a footnote's 1 cannot join the number before it."""
    return text.translate(_RAISED) if text.strip().isdecimal() or not text.strip() else f"^{text}"


def _xlsx_sheets(data: bytes) -> Iterator[tuple[str, Sheet]]:
    import openpyxl
    from openpyxl.worksheet.cell_range import CellRange

    # openpyxl makes an object for every cell of a merged range, however vast.
    archive = open_zip(data)
    parts = (archive.read(n) for n in archive.namelist() if n.startswith("xl/worksheets/"))
    spans = (s for part in parts for s in re.findall(rb'mergeCell ref="([A-Z\d:]+)"', part))
    check_cells(
        sum(r.size["rows"] * r.size["columns"] for r in map(CellRange, map(bytes.decode, spans)))
    )
    book, computed = openpyxl.load_workbook(io.BytesIO(data), rich_text=True), None
    for source in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        check_cells(source.max_row * source.max_column)
        sheet = Sheet(
            merged=[(r.min_row - 1, r.max_row, r.min_col - 1) for r in source.merged_cells.ranges]
        )
        sheet.hidden = {row - 1 for row, shape in source.row_dimensions.items() if shape.hidden}
        for number, cells in enumerate(source.iter_rows()):
            if any(cell.value is not None and cell.font.strike for cell in cells):
                sheet.hidden.add(number)
            sheet.rows.append([_xlsx_value(cell) for cell in cells])
            for column, cell in enumerate(cells):
                if cell.data_type == "f":
                    computed = computed or openpyxl.load_workbook(io.BytesIO(data), data_only=True)
                    result = computed[source.title].cell(cell.row, cell.column)
                    # A formula never calculated keeps its text, so as not to pass for a blank.
                    if result.value is not None or result.data_type == "str":
                        sheet.rows[-1][column] = result.value
        yield source.title, sheet


def _xlsx_value(cell: Any) -> Any:
    if not isinstance(cell.value, list):
        return cell.value
    runs = (
        (str(run), getattr(getattr(run, "font", None), "vertAlign", None)) for run in cell.value
    )
    return "".join(_raised(text) if place == "superscript" else text for text, place in runs)


def _xls_sheets(data: bytes) -> Iterator[tuple[str, Sheet]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())

    def value(source: Any, row: int, column: int) -> Any:
        cell = source.cell(row, column)
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        text = cell.value
        runs = source.rich_text_runlist_map.get((row, column), [])
        for (start, font), (end, _) in reversed(
            list(zip(runs, [*runs[1:], (None, 0)], strict=False))
        ):
            if book.font_list[font].escapement == 1:
                text = text[:start] + _raised(text[start:end]) + (text[end:] if end else "")
        return text

    def is_struck(cell: Any) -> bool:
        return (
            cell.value != "" and book.font_list[book.xf_list[cell.xf_index].font_index].struck_out
        )

    for source in (sheet for sheet in book.sheets() if not sheet.visibility):
        check_cells(source.nrows * source.ncols)
        rows = [[value(source, r, c) for c in range(source.ncols)] for r in range(source.nrows)]
        hidden = {row for row, shape in source.rowinfo_map.items() if shape.hidden}
        hidden |= {row for row in range(source.nrows) if any(map(is_struck, source.row(row)))}
        yield source.name, Sheet(rows, hidden, [span[:3] for span in source.merged_cells])


def _ods_sheets(data: bytes) -> Iterator[tuple[str, Sheet]]:
    from odf import opendocument, style, table

    book = opendocument.load(io.BytesIO(data))
    looks = {
        found.getAttribute("name"): {
            name: value for part in found.childNodes for name, value in _attributes(part).items()
        }
        for found in book.automaticstyles.getElementsByType(style.Style)
    }
    if not hasattr(book, "spreadsheet"):
        raise InputError("This is a document, not a spreadsheet. Save the table as CSV or .xlsx.")
    for source in book.spreadsheet.getElementsByType(table.Table):
        if looks.get(source.getAttribute("stylename"), {}).get("display") == "false":
            continue
        sheet, number, size = Sheet(), 0, 0
        for row in source.getElementsByType(table.TableRow):
            cells, struck = _ods_row(row, number, sheet, looks)
            repeats = int(row.getAttribute("numberrowsrepeated") or 1)
            if cells:  # blank rows and cells are repeated to the edge of the sheet
                check_cells(size := size + len(cells) * repeats + number - len(sheet.rows))
                sheet.rows += [[]] * (number - len(sheet.rows)) + [cells] * repeats
                if struck or row.getAttribute("visibility") in ("collapse", "filter"):
                    sheet.hidden.update(range(number, number + repeats))
            number += repeats
        yield source.getAttribute("name"), sheet


def _attributes(node: Any) -> dict[str, str]:
    return {name: value for (_, name), value in (getattr(node, "attributes", None) or {}).items()}


def _ods_row(row: Any, number: int, sheet: Sheet, looks: dict) -> tuple[list[Any], bool]:
    """A row's values, and whether any is struck through. Its merged cells are added to `sheet`."""

    values: list[Any] = []
    column, struck = 0, False
    for cell in (node for node in row.childNodes if node.tagName.endswith("table-cell")):
        about = _attributes(cell)
        repeats = int(about.get("number-columns-repeated", 1))
        value: Any = " ".join(_ods_text(p, looks) for p in cell.childNodes if p.tagName == "text:p")
        if "value" in about and not value.startswith(("#", "Err:")):
            value = float(about["value"])
        elif "date-value" in about:
            value = datetime.date.fromisoformat(about["date-value"][:10])
        if value != "" and "covered" not in cell.tagName:
            check_cells(column + repeats)
            values += [None] * (column - len(values)) + [value] * repeats
            look = looks.get(about.get("style-name"), {})
            struck |= look.get("text-line-through-style", "none") != "none"
            if (span := int(about.get("number-rows-spanned", 1))) > 1:
                sheet.merged.append((number, number + span, column))
        column += repeats
    return values, struck


def _ods_text(node: Any, looks: dict) -> str:
    if node.nodeType == node.TEXT_NODE:
        return node.data
    text = (
        "".join(_ods_text(child, looks) for child in node.childNodes)
        if node.tagName != "text:s"
        else " "
    )
    place = looks.get(_attributes(node).get("style-name"), {}).get("text-position", "0")
    return _raised(text) if re.match("super|[1-9]", place) else text
