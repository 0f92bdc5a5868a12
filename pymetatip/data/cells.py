"""Labels, numbers and counts from cells as people type them."""

import datetime
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..results.text import listing

MOST_PATIENTS = 10**9

_ABSENT = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "nr", ".", "-", "--", "–", "—"}
_ABSENT |= {"---", "n.r.", "n/r", "not reported", "not available", "not estimable", "missing"}
_PLAIN = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, '’]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. '’]\d{3})+(,\d*)?"),
}
# Narrower than Unicode's own folding, which would turn a footnote's raised 1 into a digit.
_ASCII_FORMS = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans("−–", "--")
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f-\x9f\u200b\ufeff\ud800-\udfff]")


class DecimalCommaText(str):
    """A cell of a file whose decimal mark is taken to be the comma, as it has semicolons."""


class SpannedText(str):
    """The value of a workbook's merged cell, in a row below the first that it spans."""


def part_of(cell: Any, text: str) -> str:
    """`text` from within `cell`, to be read with the same decimal mark."""
    return DecimalCommaText(text) if isinstance(cell, DecimalCommaText) else text


def label(cell: Any) -> str:
    """A cell as one line of text; a missing one is empty, and 3.0 is "3"."""
    if isinstance(cell, str):
        return " ".join(_UNPRINTABLE.sub("", unicodedata.normalize("NFC", cell)).split())
    if pd.isna(cell) is True:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else label(str(cell))


def is_absent(cell: Any) -> bool:
    """Whether a cell is blank, or holds one of the usual marks for "not reported"."""
    return label(cell).casefold() in _ABSENT


def one_spelling(column: pd.Series, what: str, notes: list[str]) -> list[str]:
    """A column's labels. Those that differ only in case or a full stop take the commonest form."""
    labels = [label(cell) for cell in column.tolist()]
    if "" in labels:
        raise InputError(
            f"Row {labels.index('') + 1} of the data has no {what}. Name the {what} on every "
            "row, and remove any row of totals."
        )
    commonest: dict[str, str] = {}
    spelling = {
        name: commonest.setdefault(name.translate(_ASCII_FORMS).casefold().rstrip("."), name)
        for name, _ in Counter(labels).most_common()
    }
    if changed := [f'"{typed}" as "{read}"' for typed, read in spelling.items() if typed != read]:
        notes.append(f"Read {listing(changed)}.")
    return [spelling[name] for name in labels]


def numbers(column: pd.Series, studies: Sequence[str]) -> np.ndarray:
    """A column as finite floats, NaN where absent. `studies` labels its rows, for messages."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        cells = _tidied(column, studies)
        values = _parsed(cells, _decimal_mark(cells, column, studies), column, studies)
    refuse(np.isinf(values), column, studies, "is not a finite number. Correct it.")
    return values


def number_parts(
    column: pd.Series, pattern: re.Pattern[str], studies: list[str]
) -> list[np.ndarray]:
    """The numbers that `pattern` finds in each cell. Any other cell is just the first of them."""
    cells = column.tolist()
    found = [
        pattern.fullmatch(label(c)) if isinstance(c, str) and len(c) < 80 else None for c in cells
    ]
    parts = [
        [part_of(cell, text.replace(" ", "")) for text in match.groups()]
        if match
        else [cell, *[None] * (pattern.groups - 1)]
        for cell, match in zip(cells, found, strict=True)
    ]
    return [
        numbers(pd.Series([row[i] for row in parts], name=column.name, dtype=object), studies)
        for i in range(pattern.groups)
    ]


def counts(column: pd.Series, studies: Sequence[str]) -> np.ndarray:
    """A column of whole numbers from 0 up, as floats so that absent ones can be NaN."""
    if column.dtype.kind in "iuf":
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        cells = _tidied(column, studies)
        problem = "is a percentage. Give the count itself."
        refuse([str(cell).endswith("%") for cell in cells], column, studies, problem)
        mark = _evident_mark(cells) or _usual_mark(column)
        unclear = [
            isinstance(c, str) and mark in c and bool(_EITHER_WAY.fullmatch(c)) for c in cells
        ]
        # 12.000 is twelve only where the whole column is written to three decimals.
        if not all(str(c).endswith((f"{mark}000", "nan")) for c in cells):
            problem = "could hold a decimal mark or a thousands separator. Write it without."
            refuse(unclear, column, studies, problem)
        values = _parsed(cells, mark, column, studies)
    refuse(values < 0, column, studies, "is negative. Leave an absent arm blank.")
    refuse(values > MOST_PATIENTS, column, studies, f"is past the limit of {MOST_PATIENTS:,}.")
    whole = values.round()
    problem = "is not a whole number. Give the count, with no percentage or continuity correction."
    refuse(abs(values - whole) > 1e-6, column, studies, problem)
    return whole


def rounding(*columns: np.ndarray) -> float:
    """Half a unit in the last decimal place that the numbers have."""
    values = np.concatenate([np.ravel(column) for column in columns])
    values = values[~np.isnan(values)]
    return 0.5 * 10.0 ** -next((p for p in range(6) if (values.round(p) == values).all()), 6)


def refuse(faulty: Any, column: pd.Series, studies: Sequence[str], problem: str) -> None:
    """Raise for the first row that `faulty` marks; `problem` follows the cell's value."""
    rows = np.flatnonzero(faulty)
    if rows.size:
        others = f" The same goes for {rows.size - 1} more." if rows.size > 1 else ""
        study, value = list(studies)[rows[0]], label(column.iloc[rows[0]])[:60]
        raise InputError(f'Study "{study}", column "{column.name}": "{value}" {problem}{others}')


def _tidied(column: pd.Series, studies: Sequence[str]) -> list[str | float]:
    cells = column.tolist()
    problem = "is a date, as Excel makes of 3/12. Format the column as text and type it again."
    refuse([isinstance(c, datetime.date) for c in cells], column, studies, problem)
    return [_tidy(cell) for cell in cells]


def _tidy(cell: Any) -> str | float:
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return float(cell)
    text = label(cell)
    if text.casefold() in _ABSENT:
        return math.nan
    return text.translate(_ASCII_FORMS)


def _evident_mark(cells: list[str | float]) -> str | None:
    """The decimal mark of the first number that can be read only one way."""
    for text in (cell for cell in cells if isinstance(cell, str)):
        marks = [mark for mark in ".," if _value(text, mark) is not None]
        if len(marks) == 1:
            return marks[0]
    return None


def _usual_mark(column: pd.Series) -> str:
    return "," if any(isinstance(cell, DecimalCommaText) for cell in column.tolist()) else "."


def _decimal_mark(cells: list[str | float], column: pd.Series, studies: Sequence[str]) -> str:
    if mark := _evident_mark(cells):
        return mark
    if not any("," in str(cell) for cell in cells):
        return "."
    if _usual_mark(column) != ",":
        unclear = [isinstance(c, str) and bool(_EITHER_WAY.fullmatch(c)) for c in cells]
        problem = "could hold a decimal comma or a thousands separator. Use a decimal point."
        refuse(unclear, column, studies, problem)
    return ","


def _parsed(
    cells: list[str | float], mark: str, column: pd.Series, studies: Sequence[str]
) -> np.ndarray:
    values = [_value(cell, mark) if isinstance(cell, str) else cell for cell in cells]
    problem = (
        f'is not a number with "{mark}" as its decimal mark. '
        "Give the number alone, or leave the cell blank if it was not reported."
    )
    refuse([value is None for value in values], column, studies, problem)
    return np.array(values, dtype=float)


def _value(text: str, mark: str) -> float | None:
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^\d{mark}+-]", "", text)
    elif mark == "," and "." in text:
        return None
    text = text.replace(mark, ".")
    return float(text) if _PLAIN.fullmatch(text) else None
