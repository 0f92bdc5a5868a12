"""Bytes, CSV and Excel to rows of cells, within the size limits."""

import csv
import dataclasses
import gzip
import io
import statistics
import warnings
import zipfile
import zlib
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from ...data.cells import DecimalCommaText
from ...data.tables import Source
from ...errors import InputError
from ...results.text import listing
from .layout import Rows, holds_numbers, table_of_rows

MOST_BYTES = 100 * 2**20
"""Of a file, and of what is unzipped from it."""
MOST_CELLS = 10_000_000

_SEPARATORS = "\t;|,"


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if its name ends in ``.gz``."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error
    _check_size(len(data))
    if not data.strip():
        raise InputError(f"The file {path} is empty.")
    return data


def open_zip(data: bytes) -> zipfile.ZipFile:
    """An archive in memory. Nothing is ever unpacked to disk."""
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile as error:
        raise InputError(f"The file is damaged ({error}). Save or download it again.") from error


def unzip(archive: zipfile.ZipFile, name: str) -> bytes:
    """One member of an archive."""
    size = archive.getinfo(name).file_size
    _check_size(size)
    try:
        with archive.open(name) as member:
            return member.read(size)
    except (zipfile.BadZipFile, RuntimeError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot unzip {name}: {error}. Download the file again.") from error


def csv_table(data: bytes) -> Source:
    """The table in delimited text."""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    lines = io.StringIO(decoded.unicode_markup, newline=None).readlines()
    top = [line for line in lines[:200] if line.strip()] or [""]
    separator = max(_SEPARATORS, key=lambda s: statistics.median_high(x.count(s) for x in top))
    _check_cells(len(lines) + data.count(separator.encode()))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    text = DecimalCommaText if separator == ";" else str
    try:
        source = table_of_rows([list(map(text, row)) for row in reader])
    except csv.Error as error:
        raise InputError(
            f"Cannot read the file as CSV by line {reader.line_num}: {error}. "
            "Look for a stray or unclosed quotation mark."
        ) from error
    if str(decoded.original_encoding).startswith("utf"):
        return source
    note = (
        f"The file is not UTF-8, and was read as {decoded.original_encoding}. "
        "If a label looks wrong, save it as CSV UTF-8."
    )
    return dataclasses.replace(source, notes=(*source.notes, note))


def excel_table(data: bytes, sheet: str | None) -> Source:
    """The table on `sheet`, or on the only visible sheet that has one."""
    _check_size(sum(member.file_size for member in open_zip(data).infolist()))
    sheets = _sheets(data, formulas=False)
    chosen = [name for name, rows in sheets.items() if holds_numbers(rows)] or list(sheets)[:1]
    if sheet is not None:
        chosen = [name for name in sheets if name.casefold() == sheet.casefold()]
    if len(chosen) != 1:
        names = chosen or list(sheets)
        raise InputError(
            f"The workbook has the sheets {listing(names, 30)}. "
            f'Choose one by adding its name to the path, as in "FILE.xlsx#{"".join(names[:1])}".'
        )
    # A formula that was never calculated has no value, and must not pass for a blank cell.
    rows = [
        [formula if value is None else value for value, formula in zip(*pair, strict=True)]
        for pair in zip(sheets[chosen[0]], _sheets(data, formulas=True)[chosen[0]], strict=True)
    ]
    width = max(map(len, rows), default=0)
    _check_cells(width * len(rows))
    return table_of_rows([row + [None] * (width - len(row)) for row in rows])


def _sheets(data: bytes, formulas: bool) -> dict[str, Rows]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=not formulas)
            return {s.title: _rows(s) for s in book.worksheets if s.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # openpyxl has no error class for a damaged workbook
        raise InputError(f"Cannot read the workbook ({error}). Save it again as .xlsx.") from error


def _rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # some programs record a wrong size, which would cut the table short
    rows, cells = [], 0
    for row in sheet.iter_rows():
        cells += len(row) + 1
        _check_cells(cells)
        # A formula whose result is empty text is a blank on purpose.
        rows.append(["" if c.value is None and c.data_type == "str" else c.value for c in row])
    return rows


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"The file, or what it unzips to, is past the limit of {MOST_BYTES >> 20} MB. Split it."
        )


def _check_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(f"The table is past the limit of {MOST_CELLS:,} cells. Split it.")
