"""Bytes, delimited text and Stata files to tables, within the size limits."""

import csv
import dataclasses
import gzip
import io
import re
import statistics
import zipfile
import zlib
from pathlib import Path

import pandas as pd
from bs4 import UnicodeDammit

from ...data.cells import DecimalCommaText
from ...data.tables import Source
from ...errors import InputError
from ...files import protect_input
from .layout import Rows, is_number, table_of_rows

MOST_BYTES = 100 * 2**20
"""Of a file, and of what is unzipped from it."""
MOST_CELLS = 10_000_000

_SEPARATORS = "\t;|,"
_AS_CSV = "Save the table as CSV or .xlsx."
_NOT_READ = {
    rb"%PDF": ("a PDF file", _AS_CSV),
    rb"\$FL[23]": ("an SPSS file", _AS_CSV),
    rb"\0{12}\xc2\xea\x81|HEADER RECORD\*": ("a SAS file", _AS_CSV),
    rb"PAR1|ARROW1": ("a Parquet or Arrow file", "Read it with pandas, and pass the DataFrame."),
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|RD[AX]\d\n": (
        "an R workspace or another compressed file",
        "Save one object with saveRDS() under a name that ends in .rds, or unpack the table.",
    ),
    rb"\x89PNG|\xff\xd8\xff": ("a picture", _AS_CSV),
    rb"\{\\rtf": ("an RTF document", _AS_CSV),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|table)": ("a web page (HTML)", _AS_CSV),
    rb'\s*(\[\s*)?\{\s*"': ("a JSON file", f"{_AS_CSV} A saved result is opened with load."),
}


def read_bytes(path: Path) -> bytes:
    """The content of a file, unpacked if its name ends in ``.gz``."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error
    check_size(len(data))
    protect_input(path)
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
    check_size(size)
    try:
        with archive.open(name) as member:
            return member.read(size)
    except (zipfile.BadZipFile, RuntimeError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot unzip {name}: {error}. Download the file again.") from error


def csv_table(data: bytes) -> Source:
    """The table in delimited text."""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    source = table_of_rows(_split(io.StringIO(decoded.unicode_markup, newline=None).readlines()))
    if str(decoded.original_encoding).startswith("utf"):
        return source
    note = (
        f"The file is not UTF-8, and was read as {decoded.original_encoding}. "
        "If a label looks wrong, save it as CSV UTF-8."
    )
    return dataclasses.replace(source, notes=(*source.notes, note))


def stata_table(data: bytes) -> Source:
    """The table in a Stata file, with value labels in place of their codes."""
    try:
        table = pd.read_stata(io.BytesIO(data))
    except Exception as error:  # pandas has no error class for a damaged file
        raise InputError(f"Cannot read the Stata file ({error}). Export it as CSV.") from error
    check_cells(table.size)
    # Stata's default is single precision, in which 0.1 is 0.10000000149.
    singles = table.select_dtypes("float32")
    return Source(table.assign(**singles.astype(str).astype(float)))


def refuse_other_formats(data: bytes) -> None:
    """Name a format that is not read, rather than take its bytes for a table."""
    for signature, (name, cure) in _NOT_READ.items():
        if re.match(signature, data[:400], re.DOTALL):
            raise InputError(f"This is {name}, which is not read. {cure}")


def _split(lines: list[str]) -> Rows:
    """Cells parted by the commonest separator or, if there is none, by spaces."""
    top = [line for line in lines[:200] if line.strip()] or [""]
    usual = {s: statistics.median_high(line.count(s) for line in top) for s in _SEPARATORS + " "}
    separator = max(_SEPARATORS, key=usual.__getitem__)
    if usual[" "] and not usual[separator]:
        separator, lines = " ", [line.strip() for line in lines]
        aligned = [re.sub(" {2,}", "\t", line) for line in lines]
        gaps = {line.count("\t") for line in aligned if line}
        if len(gaps) == 1 and min(gaps) > 1:
            separator, lines = "\t", aligned
    check_cells(len(lines) + sum(line.count(separator) for line in lines))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    text = DecimalCommaText if separator == ";" else str
    try:
        rows: Rows = [list(map(text, row)) for row in reader]
    except csv.Error as error:
        raise InputError(
            f"Cannot read the file as CSV by line {reader.line_num}: {error}. "
            "Look for a stray or unclosed quotation mark."
        ) from error
    return _evenly_spaced(rows) if separator == " " else rows


def _evenly_spaced(rows: Rows) -> Rows:
    """Spaces cannot mark a blank cell, so a short row could have lost any of its cells."""
    data = {line: row for line, row in enumerate(rows, 1) if sum(map(is_number, row)) > 1}
    width = statistics.mode(map(len, data.values())) if data else 0
    for line, row in data.items():
        if len(row) != width:
            raise InputError(
                f'Row {line} ("{row[0][:60]}") has {len(row)} cells between spaces; others have '
                f"{width}. Write NA for a blank, and quote labels that hold spaces; or save as CSV."
            )
    # R's write.table puts no name above its row numbers.
    if data and len(rows[0]) == width - 1 and all(row[0].isdecimal() for row in data.values()):
        rows[0].insert(0, "")
    return rows


def check_size(size: int) -> None:
    """Refuse more bytes than the limit."""
    if size > MOST_BYTES:
        raise InputError(
            f"The file, or what it unzips to, is past the limit of {MOST_BYTES >> 20} MB. Split it."
        )


def check_cells(count: int) -> None:
    """Refuse more cells than the limit."""
    if count > MOST_CELLS:
        raise InputError(f"The table is past the limit of {MOST_CELLS:,} cells. Split it.")
