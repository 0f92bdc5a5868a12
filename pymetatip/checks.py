"""Checks of the arguments that several analyses share."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any

from .errors import InputError


def choice(name: str, value: Any, allowed: Collection[str]) -> str:
    """Return `value` if it is one of `allowed`."""
    if not isinstance(value, str) or value not in allowed:
        raise InputError(f"{name}={value!r} is not known. Use one of: {', '.join(allowed)}.")
    return value


def number(name: str, value: Any, above: float = -math.inf, below: float = math.inf) -> float:
    """Return `value` as a float if it is finite and strictly between the bounds."""
    if isinstance(value, bool) or not isinstance(value, Real) or not above < float(value) < below:
        bounds = {"above": above, "below": below}
        limits = [f"{side} {bound:g}" for side, bound in bounds.items() if math.isfinite(bound)]
        wanted = " ".join(["a finite number", " and ".join(limits)]).strip()
        raise InputError(f"{name} must be {wanted}; got {value!r}.")
    return float(value)


def whole_number(name: str, value: Any, least: int = 0, most: int = 2**31 - 1) -> int:
    """Return `value` as an int. R sends 4 as 4.0, so whole floats are accepted."""
    as_float = number(name, value)
    if not as_float.is_integer() or not least <= as_float <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}; got {value!r}.")
    return int(as_float)


def level(value: Any) -> float:
    """Return the level of an interval, given as a proportion."""
    return number("level (a proportion, such as 0.95)", value, above=0, below=1)
