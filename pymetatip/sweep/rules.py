"""The paper's rules, which both the analysis and its wording need."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

VERDICTS = ("fragile", "tips", "borderline", "tips_outside", "robust", "no_null")
"""The most worrying first."""
DIC_THRESHOLD = 3.0
"""Unequal SDs must lower the DIC by more than this."""


def conclusion(lower: float, upper: float, null: float) -> str:
    """Where an interval lies with respect to the null."""
    return "below" if upper < null else "above" if lower > null else "across"


def worry(row: Mapping[str, Any]) -> tuple[int, float]:
    """Sorts rows by verdict and then tipping probability, the most worrying first."""
    probability = row["probability"]
    return VERDICTS.index(row["verdict"]), 0 if math.isnan(probability) else -probability


def alarming(before: Mapping[str, Any], after: Mapping[str, Any]) -> bool:
    """Whether a variation changes the conclusion, or moves it into or out of fragile."""
    fragile = [row["verdict"] == "fragile" for row in (before, after)]
    return before["conclusion"] != after["conclusion"] or fragile[0] != fragile[1]


def margins(limits: np.ndarray, original: str) -> dict[str, np.ndarray]:
    """For each conclusion but the `original`, a smooth number that is positive where it holds.

    The last axis of `limits` runs from the lower to the upper, each less the null.
    """
    lower, upper = limits[..., 0], limits[..., -1]
    each = {"below": -upper, "across": np.minimum(upper, -lower), "above": lower}
    return {side: margin for side, margin in each.items() if side != original}
