"""What each way of predicting hands to the result."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..data.cells import label
from ..errors import InputError
from ..results.tables import typed_table
from ..results.text import listing

Quantiles = Callable[[list[float]], np.ndarray]
"""From probabilities to the predictive quantiles, a row for each outcome."""

ABOUT = ("name", "trained_on", "method", "validation", "validated_by", "ranges")
"""What a result records of any model."""


def _no_plan() -> pd.DataFrame:
    text: dict[str, type] = dict.fromkeys(["action", "study", "added", "outcome"], str)
    return typed_table([], text | dict.fromkeys(["variance_reduction", "lower", "upper"], float))


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecast:
    names: list[str]
    bos: np.ndarray
    quantiles: Quantiles
    observed: np.ndarray | None
    terms: pd.DataFrame
    about: dict[str, Any]
    data: pd.DataFrame
    settings: dict[str, Any]
    notes: list[str]
    plan: pd.DataFrame = field(default_factory=_no_plan)
    unlike_training: list[str] = field(default_factory=list)
    """Differences from the training data that no range shows."""

    def outside_training(self) -> list[str]:
        """Each way in which the input lies outside what the model was trained on."""
        found = list(self.unlike_training)
        for term, (least, most) in self.about["ranges"].items():
            values = dict.fromkeys(self.terms.get(term, ()))
            found += [
                f"{term} is {value:.4g} (trained on {least:.4g} to {most:.4g})"
                for value in values
                if value < least - 1e-6 or value > most + 1e-6
            ]
        return found


def interval_around(
    predicted: np.ndarray, quantiles: Quantiles, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """The equal-tailed interval, stretched to the prediction if skew has left that outside."""
    lower, upper = quantiles([(1 - level) / 2, (1 + level) / 2]).T
    return np.minimum(lower, predicted), np.maximum(upper, predicted)


def position(argument: str, name: Any, names: list[str]) -> int:
    """Which of the outcomes an argument names."""
    folded = [outcome.casefold() for outcome in names]
    if label(name).casefold() not in folded:
        raise InputError(f'{argument} names "{name}", but the outcomes are: {listing(names)}.')
    return folded.index(label(name).casefold())
