"""A data frame from whatever the user passed: a frame, or a CSV or Excel file."""

import csv
import io
import os
import re
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import InputError
from ..r.sources import is_r_source
from .cells import is_absent, label

Rows = list[list[Any]]
_STARTS_AS_NUMBER = re.compile(r"[-+−]?[.,]?\d[^a-df-zA-DF-Z]*$")


def read_table(source: Any) -> pd.DataFrame:
    """The table in `source`, with tidy column names and its cells as they were typed."""
    if isinstance(source, pd.DataFrame):
        return source.rename(columns=label)
    if is_r_source(source):
        from ..r.readers import r_table

        return read_table(r_table(source))
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"Cannot read data from a {type(source).__name__}. Pass a pandas DataFrame, an R "
            "object, or the path of a CSV, Excel or .rds file."
        )
    path = Path(source).expanduser()
    try:
        if path.suffix.lower() == ".xlsx":
            return _table(
                pd.read_excel(path, header=None, dtype=object, na_filter=False).values.tolist()
            )
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    separator = max(",;\t", key=text.count)
    table = _table(list(csv.reader(io.StringIO(text), delimiter=separator)))
    table.attrs["decimal"] = "," if separator == ";" else "."
    return table


def _table(rows: Rows) -> pd.DataFrame:
    rows = [row for row in rows if not all(map(is_absent, row))]
    return pd.DataFrame(rows[1:], columns=[label(c) for c in rows[0]], dtype=object)
