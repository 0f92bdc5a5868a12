"""Writes a table for a spreadsheet, in which no label can run as a formula."""

import re
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd

from .. import checks
from ..data.cells import label
from ..errors import InputError
from ..files import PathLike, atomic_path

_FORMULA = re.compile(
    r"[=@]|[+-](?![\d.]+(?: to [-\d.]+(?:; [-\d.]+)?)*$)"
)  # not a number or a range


def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write CSV or Excel, by the ending of `path`."""
    ending = checks.choice("the table's ending", Path(path).suffix.lower(), (".csv", ".xlsx"))
    _refuse_to_replace_data(Path(path).expanduser(), ending)
    with atomic_path(path) as scratch:
        if ending == ".csv":
            table.map(_quoted).rename(columns=_quoted).to_csv(scratch, index=False)
        else:
            _write_workbook(table, scratch)


def _refuse_to_replace_data(path: Path, ending: str) -> None:
    """Data are tables too, and may have reached us as a frame. So only a summary is replaced."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        header = (pd.read_csv if ending == ".csv" else pd.read_excel)(path, nrows=0).columns
    except OSError, ValueError, BadZipFile:
        header = []
    if "verdict" not in header:
        raise InputError(
            f"{path} is not an earlier summary, and would be overwritten. Choose another name, or "
            "delete it first."
        )


def _quoted(cell: Any) -> Any:
    """CSV has no types, so text that would run is marked by an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        one_line = table.map(lambda cell: label(cell) if isinstance(cell, str) else cell)
        one_line.to_excel(writer, sheet_name="summary", index=False, freeze_panes=(1, 0))
        sheet = writer.sheets["summary"]
        sheet.auto_filter.ref = sheet.dimensions
        for column in sheet.columns:
            texts = [cell for cell in column if isinstance(cell.value, str)]
            for cell in texts:
                cell.data_type = "s"
            width = min(max(len(cell.value) for cell in texts) + 4, 50)
            sheet.column_dimensions[column[0].column_letter].width = width
