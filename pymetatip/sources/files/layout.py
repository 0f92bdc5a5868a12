"""Finds the table among a sheet's titles, empty rows and footnotes."""

import re
import statistics
from collections.abc import Collection
from typing import Any

import pandas as pd

from ...data.cells import is_absent, label
from ...data.tables import Source
from ...errors import InputError
from ...results.text import listing

Rows = list[list[Any]]

MOST_COLUMNS = 20_000
_ROWS_SEARCHED = 100
_NUMERIC = re.compile(
    r"[-+−]?[.,]?\d[\d\s.,'/eE+-]*((out )?of [\d\s.,]+)?([(\[][\d\s.,;%to−–-]+[)\]])?%?"
)


def holds_numbers(rows: Rows) -> bool:
    """Whether two rows or more could be studies."""
    return sum(_tally(row)[0] >= 1 and sum(_tally(row)) >= 3 for row in rows[:_ROWS_SEARCHED]) >= 2


def is_number(cell: Any) -> bool:
    """Whether a cell looks like a number, or like 12/50."""
    return bool(_NUMERIC.fullmatch(label(cell)))


def table_of_rows(rows: Rows, hidden: Collection[int] = ()) -> Source:
    """The rows under the header, with notes on what else was left out.

    `hidden` numbers, from 1, the rows that a workbook hides or strikes out.
    """
    if max(map(len, rows), default=0) > MOST_COLUMNS:
        raise InputError(f"The table is past the limit of {MOST_COLUMNS:,} columns.")
    filled = {line: row for line, row in enumerate(rows, 1) if not all(map(is_absent, row))}
    lines, rows = list(filled), list(filled.values())
    if len(rows) < 2:
        raise InputError("The file has no data rows. It needs a header, then a row for each study.")
    top, end = _header_position(rows), len(rows)
    _refuse_data_above(rows, lines, top)
    names = _names(rows[top], rows[top - 1] if top else [])
    while len(names) > 1 and end > top + 1 and _tally(rows[end - 1]) == (0, 1):
        end -= 1
    if end == top + 1:
        raise InputError(f"There are no data rows under the header: {listing(names, 30)}.")
    body = {line: filled[line] for line in lines[top + 1 : end]}
    if unseen := [line for line, row in body.items() if line in hidden and _tally(row)[0]]:
        first = [f'{line} ("{next(filter(None, map(label, body[line])))[:60]}")' for line in unseen]
        raise InputError(
            f"These rows are hidden, filtered out or struck through: {listing(first)}. Delete them "
            "if they are not wanted, or show them plainly if they are."
        )
    notes = _check_widths(body, len(names))
    header = list(map(label, rows[top]))
    if again := [
        n
        for n, row in body.items()
        if row[-1:] == rows[top][-1:] and list(map(label, row))[1:] == header[1:] != []
    ]:
        raise InputError(
            f"Row {again[0]} repeats the header, as if another table began there. Keep one table "
            "or, if they are one meta-analysis, remove that row."
        )
    if below := ["".join(label(c) for c in row if not is_absent(c)) for row in rows[end:]]:
        notes.append(f"Left out, having no numbers: {listing(below, 50)}.")
    padded = [row[: len(names)] + [None] * (len(names) - len(row)) for row in body.values()]
    return Source(pd.DataFrame(padded, columns=names, dtype=object), notes=tuple(notes))


def _tally(row: list[Any]) -> tuple[int, int]:
    """How many cells hold numbers, and how many hold words."""
    cells = [label(cell) for cell in row if not is_absent(cell)]
    numeric = sum(bool(_NUMERIC.fullmatch(cell)) for cell in cells)
    return numeric, len(cells) - numeric


def _header_position(rows: Rows) -> int:
    """The header is the row with a word over the most columns; of two in a row, the lower."""
    tallies = [_tally(row) for row in rows[:_ROWS_SEARCHED]]
    width = max((numeric + words for numeric, words in tallies if numeric), default=0)
    if not width:
        return 0
    scores = [min(words, width) for _, words in tallies]
    top = scores.index(max(scores))
    while top + 1 < len(scores) and scores[top + 1] == scores[top] and not tallies[top + 1][0]:
        top += 1
    return top


def _refuse_data_above(rows: Rows, lines: list[int], top: int) -> None:
    """Titles above the header are passed over, so none of them may be a row of data."""
    usual = statistics.median(_tally(row)[0] for row in rows[top:][:_ROWS_SEARCHED])
    for line, row in zip(lines, rows[:top], strict=False):
        if _tally(row)[0] >= max(usual, 3):
            raise InputError(
                f'Row {line} ("{label(row[0])[:60]}") holds numbers but has no header above it. '
                "Start the table with a row that names its columns, and keep one table a sheet."
            )


def _names(header: list[Any], above: list[Any]) -> list[str]:
    """Column names. Repeated ones, such as Events and Total, take the heading that spans them."""
    names = [label(cell) for cell in header]
    repeated = pd.Series(names).duplicated(keep=False).tolist()
    if not any(name and again for name, again in zip(names, repeated, strict=True)):
        return names
    heading = ""
    for position, cell in enumerate([*above, *[None] * len(names)][: len(names)]):
        heading = label(cell) or heading
        if names[position] and repeated[position]:
            names[position] = f"{heading} {names[position]}".strip()
        elif not names[position]:
            names[position] = label(cell)
    return names


def _check_widths(body: dict[int, list[Any]], width: int) -> list[str]:
    for line, row in body.items():
        if any(map(label, row[width:])):
            raise InputError(
                f'Row {line} ("{label(row[0])[:60]}") has {len(row)} cells under {width} column '
                "names. Put quotation marks round any label or number that holds the separator."
            )
    short = [line for line, row in body.items() if len(row) < width]
    note = f"Cells missing from the end of rows {listing(short)} were read as blank."
    return [note] if short else []
