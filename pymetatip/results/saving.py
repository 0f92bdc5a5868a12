"""The JSON format of saved results."""

import json
import math
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

FORMAT_VERSION = 2
_DTYPES = {"number": "float64", "integer": "int64", "logical": "bool", "text": "str"}
_NULLABLE = {"number": "float64", "integer": "Int64", "logical": "boolean", "text": None}
_TYPE_OF_KIND = {"f": "number", "i": "integer", "u": "integer", "b": "logical"}
_INFINITIES = {math.inf: "Infinity", -math.inf: "-Infinity"}


def to_json(kind: str, fields: dict[str, Any]) -> str:
    """Write each data frame as a list of rows under its name, and its column types apart."""
    frames = {name: value for name, value in fields.items() if isinstance(value, pd.DataFrame)}
    document = {
        "format": "pymetatip",
        "format_version": FORMAT_VERSION,
        "kind": kind,
        **{name: _rows(v) if name in frames else _plain(v) for name, v in fields.items()},
        "column_types": {
            name: {c: _TYPE_OF_KIND.get(dtype.kind, "text") for c, dtype in frame.dtypes.items()}
            for name, frame in frames.items()
        },
    }
    return json.dumps(document, allow_nan=False)


def from_json(text: str) -> tuple[str, int, dict[str, Any]]:
    """The kind, the format's version and the fields of a saved result."""
    try:
        document = json.loads(text)
    except ValueError as error:
        raise InputError(f"This is not a whole saved result: {error}.") from error
    if not isinstance(document, dict) or document.pop("format", None) != "pymetatip":
        raise InputError("This JSON is not a pymetatip result. Save one with .to_json(path).")
    version = document.pop("format_version", None)
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"This result has format version {version}, and this pymetatip reads versions up to "
            f"{FORMAT_VERSION}. Upgrade pymetatip."
        )
    for name, types in document.pop("column_types").items():
        rows = document[name]
        document[name] = pd.DataFrame(
            {column: _column([row[column] for row in rows], t) for column, t in types.items()}
        )
    return document.pop("kind"), int(version), document


def _rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    columns = [_cells(column) for _, column in frame.items()]
    names = list(frame)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _cells(column: pd.Series) -> list[Any]:
    values = column.tolist()
    if column.dtype == float:
        odd = ~np.isfinite(column.to_numpy())
    elif column.dtype.kind == "f" or column.dtype == object:
        odd = (column.isna() | column.isin(_INFINITIES)).to_numpy()
    else:
        odd = np.asarray(column.array.isna())
    for place in np.flatnonzero(odd):
        values[place] = _cell(values[place])
    return values


def _cell(value: Any) -> Any:
    if value is pd.NA or value != value:
        return None
    return _INFINITIES.get(value, value)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    return _cell(value.item() if isinstance(value, np.generic) else value)


def _column(values: list[Any], column_type: str) -> pd.Series:
    if column_type == "number":
        values = [math.nan if value is None else float(value) for value in values]
    return pd.Series(values, dtype=(_NULLABLE if None in values else _DTYPES)[column_type])
