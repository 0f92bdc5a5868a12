"""Values from R to Python, as ``r_bridge/R/wire.R`` packs them."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

_TYPES = {"d": float, "i": int, "l": bool}
_NULLABLE = {"i": "Int64", "l": "boolean"}


def unpack(packed: bytes) -> Any:
    """What R's ``pack`` was given.

    Lists become dicts or lists, and vectors arrays. A missing integer or logical takes pandas' own
    types, but in an extractor's answer is NaN, in an array of floats. A missing string is None.
    Factors become their labels.
    """
    return _Reader(packed).value(nullable=True)


class _Reader:
    def __init__(self, packed: bytes) -> None:
        count = int(np.frombuffer(packed, count=1)[0])
        numbers = np.frombuffer(packed, count=count, offset=8)
        # R's NA is a signalling NaN, on which NumPy's arithmetic warns.
        self._numbers, self._read = np.where(np.isnan(numbers), np.nan, numbers), 0
        self._texts = iter(packed[8 + numbers.nbytes :].decode(errors="replace").split("\0"))

    def value(self, nullable: bool) -> Any:
        letter, count = map(int, self._next(2).tolist())
        kind = chr(letter)
        if kind in _TYPES:
            numbers = self._next(count)
            if kind == "d" or not np.isnan(numbers).any():
                return numbers.astype(_TYPES[kind])
            return pd.array(numbers, _NULLABLE[kind]) if nullable else numbers
        if kind == "c":
            text = np.array(list(itertools.islice(self._texts, count)), object)
            text[self._next(count) > 0] = None
            return text
        names = self.value(nullable).tolist() if kind in "NF" else []
        items = [self.value(nullable and kind != "X") for _ in range(count)]
        match kind:
            case "0":
                return None
            case "1":
                return items[0].item()
            case "X":
                return items[0]
            case "N":
                return dict(zip(names, items, strict=True))
            case "F":
                if len(set(names)) == len(names):
                    return pd.DataFrame(dict(zip(names, items, strict=True)), copy=False)
                return pd.DataFrame(dict(enumerate(items))).set_axis(names, axis=1)
            case "A":
                return items[1].reshape(items[0], order="F")
        return items

    def _next(self, count: int) -> np.ndarray:
        self._read += count
        return self._numbers[self._read - count : self._read]
