"""Making data frames of a fixed layout, and finding their rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def typed_table(rows: Any, layout: Mapping[str, type]) -> pd.DataFrame:
    """A frame with the layout's columns and types, from a list of rows or a dict of columns."""
    if not isinstance(rows, dict):
        rows = {name: [row.get(name) for row in rows] for name in layout}

    def typed(cells: Any, kind: type) -> Any:
        if kind is bool and isinstance(cells, list) and None in cells:
            return pd.array(cells, dtype="boolean")
        # pandas could not tell that an empty column of objects holds text.
        return np.array(cells, dtype=object if kind is str and len(cells) else kind)

    return pd.DataFrame({name: typed(rows.get(name, []), kind) for name, kind in layout.items()})


def where(table: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    """The rows with the `wanted` value in each of the named columns; None wants a missing one."""
    kept = np.ones(len(table), dtype=bool)
    for name, value in wanted.items():
        column = table[name].to_numpy()
        kept &= pd.isna(column) if value is None else column == value
    return table[kept]


def records(table: pd.DataFrame, **wanted: Any) -> list[dict[Any, Any]]:
    """The rows that `where` finds, one by one."""
    table = where(table, **wanted) if wanted else table
    names = list(table)
    return [dict(zip(names, row, strict=True)) for row in table.to_numpy(object).tolist()]
