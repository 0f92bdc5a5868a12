"""Values from R to Python, as ``r_bridge/R/wire.R`` packs them."""

import io
import struct
from typing import Any

import numpy as np
import pandas as pd

_HEAD, _SIZE = struct.Struct("=c3xi"), struct.Struct("=i")
_TYPES = {b"d": float, b"i": int, b"l": bool}
_NULLABLE = {b"i": "Int64", b"l": "boolean"}


def unpack(packed: bytes, nullable: bool = False) -> Any:
    """What R's ``pack`` was given.

    Lists become dicts or lists, and vectors arrays. A missing number or logical is NaN, in an
    array of floats, unless `nullable` asks for pandas' own types. A missing string is None.
    Factors become their labels.
    """
    return _read(io.BytesIO(packed), nullable)


def _read(stream: io.BytesIO, nullable: bool) -> Any:
    kind, count = _HEAD.unpack(stream.read(_HEAD.size))
    if kind in _TYPES:
        numbers = np.frombuffer(stream.read(8 * count))
        missing = np.isnan(numbers)
        if not missing.any():
            return numbers.astype(_TYPES[kind])
        # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
        numbers = np.where(missing, np.nan, numbers)
        return pd.array(numbers, _NULLABLE[kind]) if nullable and kind != b"d" else numbers
    if kind == b"r":
        return stream.read(count)
    if kind == b"c":
        [size] = _SIZE.unpack(stream.read(_SIZE.size))
        missing = np.frombuffer(stream.read(_SIZE.size * count), np.int32) > 0
        text = np.array(stream.read(size).decode(errors="replace").split("\0")[:-1], object)
        text[missing] = None
        return text
    names = _read(stream, nullable).tolist() if kind in b"NF" else []
    items = [_read(stream, nullable) for _ in range(count)]
    match kind:
        case b"0":
            return None
        case b"1":
            return items[0].item()
        case b"N":
            return dict(zip(names, items, strict=True))
        case b"F":
            if len(set(names)) == len(names):
                return pd.DataFrame(dict(zip(names, items, strict=True)), copy=False)
            return pd.DataFrame(dict(enumerate(items))).set_axis(names, axis=1)
        case b"A":
            return items[1].reshape(items[0], order="F")
    return items
