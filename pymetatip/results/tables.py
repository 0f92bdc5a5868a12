"""Tables as plain columns, from which Python and R each make their own data frames.

pandas takes longer to build a result's frames, and then to take them apart for R, than a quick
analysis takes in Stan.
"""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made")


class Table(dict[str, Any]):
    """Arrays of one length, by name. Text is held as objects, and None is missing."""

    @property
    def empty(self) -> bool:
        """Whether it has no rows, as a data frame would say."""
        return not any(map(len, self.values()))

    def to_frame(self) -> pd.DataFrame:
        """The same in pandas, which could not tell that an empty column holds text."""
        no_text = {k: pd.array([], dtype=str) for k, v in self.items() if _is_empty_text(v)}
        return pd.DataFrame(self | no_text)


def typed_table(rows: Any, layout: Mapping[str, type]) -> Table:
    """A table with the layout's columns and types, from a list of rows or a dict of columns."""
    if not isinstance(rows, dict):
        rows = {name: [row.get(name) for row in rows] for name in layout}

    def typed(cells: Any, kind: type) -> Any:
        if kind is bool and isinstance(cells, list) and None in cells:
            return pd.array(cells, dtype="boolean")
        return np.array(cells, dtype=object if kind is str else kind)

    return Table({name: typed(rows.get(name, []), kind) for name, kind in layout.items()})


def where(table: Table | pd.DataFrame, **wanted: Any) -> Table:
    """The rows with the `wanted` value in each of the named columns; None wants a missing one."""
    columns = Table({name: np.asarray(table[name]) for name in table})
    for name, value in wanted.items():
        kept = pd.isna(columns[name]) if value is None else columns[name] == value
        columns = Table({name: column[kept] for name, column in columns.items()})
    return columns


def records(table: Table | pd.DataFrame, **wanted: Any) -> list[dict[str, Any]]:
    """The rows that `where` finds, one by one."""
    columns = [column.tolist() for column in where(table, **wanted).values()]
    return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]


def named_rows(table: Table | pd.DataFrame) -> list[Any]:
    """The rows with their cells as attributes, like ``itertuples`` but several times as fast."""
    return [SimpleNamespace(**row) for row in records(table)]


def text_column(labels: Sequence[str]) -> np.ndarray:
    """Labels as a `Table` holds them."""
    return np.array(labels, dtype=object)


def with_data_frames(analysis: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """The Python face of an `analysis` whose result holds `Table`s.

    R calls the analysis itself, as ``.bare``, so the result's ``__str__`` must read either kind.
    """

    @functools.wraps(analysis)
    def framed(*arguments: Arguments.args, **options: Arguments.kwargs) -> Made:
        result: Any = analysis(*arguments, **options)
        frames = {k: v.to_frame() for k, v in vars(result).items() if isinstance(v, Table)}
        return dataclasses.replace(result, **frames)

    vars(framed)["bare"] = analysis
    return framed


def _is_empty_text(column: np.ndarray) -> bool:
    return not len(column) and column.dtype == object
