"""Splits a review or a long table into its meta-analyses."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..data.cells import label, one_spelling
from ..data.columns import Columns, find_column, require_column
from ..data.tables import Analysis, Source
from ..errors import InputError
from ..results.text import listing
from ..sources.reading import read_source
from ..sources.tables.effects import require_columns
from ..sources.tables.other_columns import GROUPING_NAMES

MOST_ANALYSES = 100_000


def split_analyses(
    source: Any, by: str | Sequence[str] | None, columns: Columns | None, contrast: bool
) -> tuple[list[Analysis], list[str]]:
    """The analyses in the source's order, and notes on reading it."""
    content = read_source(source)
    if isinstance(content, list):
        if by or columns:
            raise InputError("A RevMan file defines its own analyses. Leave out by= and columns=.")
        _check_count(len(content))
        return content, []
    notes = list(content.notes)
    names = _grouping_columns(content.table, by, notes)
    labels = [one_spelling(content.table[name], name, notes) for name in names]
    table = content.table.drop(columns=names)
    require_columns(table, columns)  # one error, not one an analysis
    rows: dict[tuple[str, ...], list[int]] = {}
    for row, group in enumerate(zip(*labels, strict=True)):
        rows.setdefault(group, []).append(row)
    _check_count(len(rows))
    return [
        Analysis(dict(zip(names, g, strict=True)), Source(table.iloc[r], content.reference))
        for g, r in rows.items()
    ], notes


def _grouping_columns(
    table: pd.DataFrame, by: str | Sequence[str] | None, notes: list[str]
) -> list[str]:
    if by:
        asked = [by] if isinstance(by, str) else by
        if isinstance(by, str) and find_column(table, by) is None:
            asked = by.split(",")
        return list(dict.fromkeys(require_column(table, label(name), "by=") for name in asked))
    names = [name for usual in GROUPING_NAMES if (name := find_column(table, usual))]
    if not names:
        raise InputError(
            "Which columns tell the meta-analyses apart? Name them with by= (--by in a shell). "
            f"The columns are: {listing(table.columns, 30)}."
        )
    notes.append(f"The analyses were told apart by the columns: {listing(names)}.")
    return names


def _check_count(count: int) -> None:
    if not count:
        raise InputError("The table has no rows.")
    if count > MOST_ANALYSES:
        raise InputError(f"{count:,} analyses are past the limit of {MOST_ANALYSES:,}. Check by=.")
