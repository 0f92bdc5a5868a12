"""How values cross between R and Python; ``r_bridge/R/wire.R`` is the other half."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

Node = list[Any]
"""``[kind, parts...]``, where each part is bytes, a node or a list of nodes."""

_R_TYPES = {"f": "double", "i": "integer", "u": "integer", "b": "logical"}
_NUMPY_TYPES = {"double": float, "integer": int, "logical": bool}


def pack(value: Any) -> Node:
    """`value` as R's ``unpack`` reads it. Whatever is missing becomes NA."""
    if value is None:
        return [bytearray(b"null")]
    if isinstance(value, pd.DataFrame | Mapping):
        kind = b"frame" if isinstance(value, pd.DataFrame) else b"record"
        names = _pack_vector(pd.Series(list(value), dtype=object))
        return [bytearray(kind), names, [pack(item) for _, item in value.items()]]
    if isinstance(value, list | tuple):
        if not all(map(np.isscalar, value)):
            return [bytearray(b"list"), [pack(item) for item in value]]
        return _pack_vector(pd.Series(value))
    if isinstance(value, np.ndarray) and value.ndim > 1:
        return [bytearray(b"array"), pack(value.shape), pack(value.ravel(order="F"))]
    if isinstance(value, pd.Series | np.ndarray):
        return _pack_vector(pd.Series(value))
    return [bytearray(b"one"), _pack_vector(pd.Series([value]))]


def unpack(node: Node) -> Any:
    """What R's ``pack`` was given.

    Lists become dicts or lists, and vectors arrays. A missing number or logical is NaN, in an
    array of floats; a missing string is None. Factors become their labels.
    """
    tag, *parts = node
    match _bytes(tag).decode():
        case "null":
            return None
        case "one":
            return unpack(parts[0]).item()
        case "list":
            return [unpack(item) for item in parts[0]]
        case "record":
            return dict(zip(unpack(parts[0]), map(unpack, parts[1]), strict=True))
        case "frame":
            columns = dict(enumerate(map(unpack, parts[1])))
            return pd.DataFrame(columns).set_axis(list(unpack(parts[0])), axis="columns")
        case "array":
            return unpack(parts[1]).reshape(unpack(parts[0]), order="F")
        case "character":
            text = np.array(_bytes(parts[0]).decode(errors="replace").split("\0")[:-1], object)
            text[np.frombuffer(_bytes(parts[1]), bool)] = None
            return text
        case r_type:
            numbers = np.frombuffer(_bytes(parts[0]))
            missing = np.isnan(numbers)
            # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
            numbers = np.where(missing, np.nan, numbers)
            return numbers if missing.any() else numbers.astype(_NUMPY_TYPES[r_type])


def _pack_vector(values: pd.Series) -> Node:
    r_type = _R_TYPES.get(values.dtype.kind)
    if r_type is None:
        text = "".join(f"{value}\0" for value in values.tolist())
        missing = values.isna().to_numpy().tobytes()
        return [bytearray(b"character"), bytearray(text, "utf-8", "replace"), bytearray(missing)]
    numbers = values.to_numpy(dtype=float, na_value=np.nan)
    if r_type == "integer" and (np.abs(numbers) >= 2**31).any():
        r_type = "double"
    return [bytearray(r_type, "ascii"), bytearray(numbers.tobytes())]


def _bytes(raw: Any) -> bytes:
    """reticulate gives a raw vector as a bytearray, and rpy2 as an object of its own."""
    return np.asarray(raw).tobytes()
