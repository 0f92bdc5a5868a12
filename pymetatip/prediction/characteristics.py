"""What a regression may know of a review, seen from each of its two outcomes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.linear_model import LinearModel
from ..data.outcomes import Outcomes, correlation_matrices
from ..models.multivariate.batch import Problem, fit_all

SEVEN = (
    "percent_missing_outcome",
    "percent_missing_any",
    "studies",
    "studies_only_outcome",
    "studies_both",
    "mean_correlation",
    "largest_correlation",
)
"""The characteristics of Hattle et al."""
TERMS = (
    *SEVEN,
    "studies_with_outcome",
    "subset",
    "equal_size_bos",
    "equal_size_bos_largest",
    "subset_x_equal_size_bos",
    "subset_x_equal_size_bos_largest",
)
"""Everything that a model may have a coefficient for."""


class Knowledge(NamedTuple):
    """What a reviewer can know of two outcomes early on. The correlations are absolute values."""

    reporting: tuple[int, int]
    both: int
    mean_correlation: float
    largest_correlation: float = np.nan
    subset: int | None = None
    """The position of the outcome that is a subset of the other, if known."""

    @classmethod
    def of(cls, data: Outcomes, subset: int | None = None) -> Knowledge:
        first, second = data.reported.sum(axis=0)
        r = abs(data.correlation[data.reported.all(axis=1), 0, 1])
        return cls((first, second), len(r), r.sum() / max(1, len(r)), r.max(initial=0), subset)


def characteristics(reviews: Sequence[Knowledge]) -> pd.DataFrame:
    """Two rows a review, with the terms that are plain arithmetic; NaN where unknown."""
    rows = [(own, sum(k.reporting) - k.both, *k[1:4]) for k in reviews for own in k.reporting]
    own, studies, both, mean, largest = np.array(rows, dtype=float).reshape(-1, 5).T
    seven = (100 * (1 - own / studies), 100 * (1 - both / studies), studies, own - both, both)
    subset = [np.nan if k.subset is None else float(k.subset == r) for k in reviews for r in (0, 1)]
    return pd.DataFrame(
        dict(zip(SEVEN, (*seven, mean, largest), strict=True))
        | {"studies_with_outcome": own, "subset": np.array(subset)}
    )


def all_terms(reviews: Sequence[Knowledge]) -> pd.DataFrame:
    """`characteristics`, and the exact BoS that each review would have with equal-sized studies."""
    table = characteristics(reviews)
    problems = [_equal_sized(review, uneven) for uneven in (False, True) for review in reviews]
    even, uneven = np.array([fit.bos for fit in fit_all(problems)]).reshape(2, -1)
    table["equal_size_bos"] = even
    table["equal_size_bos_largest"] = np.where(
        np.isnan(table["largest_correlation"]), np.nan, uneven
    )
    for name in ("equal_size_bos", "equal_size_bos_largest"):
        table[f"subset_x_{name}"] = table["subset"] * table[name]
    return table


def known_terms(terms: pd.DataFrame) -> pd.DataFrame:
    """The terms that have a value in every row."""
    return pd.DataFrame(
        {name: values for name, values in terms.items() if not np.isnan(values).any()}
    )


def ceiling(terms: pd.DataFrame) -> np.ndarray:
    """Under a common effect, BoS cannot exceed the square of the largest correlation."""
    both, largest = terms["studies_both"], terms["largest_correlation"]
    largest = np.where(np.isnan(largest), both * terms["mean_correlation"], largest)
    return np.where(both > 0, 100 * np.minimum(largest, 1) ** 2, 0)


def _equal_sized(review: Knowledge, uneven: bool) -> Problem:
    """If `uneven`, one study has the largest correlation and the rest keep up the mean."""
    (first, second), both, mean, largest, _ = review
    variance = np.repeat([[1, 1], [1, np.nan], [np.nan, 1]], [both, first - both, second - both], 0)
    correlation = np.full(len(variance), mean)
    if uneven and both > 1 and largest > mean:
        correlation[:] = max(0, (both * mean - largest) / (both - 1))
        correlation[0] = largest
    matrices = correlation_matrices(correlation, 2)
    data = Outcomes([""] * len(variance), ["", ""], 0 * variance, variance, matrices)
    return Problem(LinearModel.of(data), "common")
