"""The sweep of a multivariate analysis over the within-study correlation that it assumed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import checks
from ..borrowing import cautions
from ..models.within import WithinStudyModel
from ..sources.loading import load_outcomes
from ..sweep import frames
from ..sweep.anchors import sweep
from ..sweep.criteria import Criteria
from .assembly import make_result
from .result import TippingResult

_METHODS = ("reml", "ml", "common")


def within_study_tipping(
    source: Any,
    method: str | None = None,
    *,
    within_correlation: float | None = None,
    search: Sequence[float] | None = None,
    level: float = 0.95,
    thresholds: float | Sequence[float] = (0.15, 0.3),
    null: Mapping[str, float] | float | None = None,
    relation: str | None = None,
    measure: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> TippingResult:
    """Find where a multivariate analysis's conclusions flip as the within-study correlation moves.

    The correlation is assumed, not estimated, so the result gives no probabilities.

    Parameters
    ----------
    source, relation, measure, columns
        As for `borrowing_of_strength`.
    method
        ``"reml"``, ``"ml"`` or ``"common"``; by default a fit's own, or REML.
    within_correlation
        The guess that the original analysis made, if the source does not hold one.
    search
        The range to search; by default -0.99 to 0.99, or for K outcomes from just above -1/(K - 1).
    level
        The level of the confidence intervals.
    thresholds
        The relative changes in an estimate, up or down, beyond which it tips by magnitude.
    null
        A decision threshold in place of 0: one for all outcomes, or one for each by name.
    """
    criteria = Criteria.checked(level, thresholds, null, None)
    data = load_outcomes(source, columns, within_correlation, relation, measure)
    own = data.fit.method if data.fit and data.fit.method in _METHODS else "reml"
    method = checks.choice("method", method or own, _METHODS)
    if data.fit:
        cautions.check_reading(
            data if within_correlation is None else load_outcomes(source), data.fit
        )
    model = WithinStudyModel(data, method, search, criteria)
    swept = sweep(model)
    tables = frames.tabulate(swept, criteria.thresholds) | {"data": data.to_table()}
    se, bos = swept.original.posterior.extras
    tables["original"] = tables["original"].assign(se=se, bos=bos)
    along = swept.extras_at(model.parameter.grid())
    tables["curve"] = tables["curve"].assign(se=along[:, 0].T.ravel(), bos=along[:, 1].T.ravel())

    notes = list(data.notes)
    if data.fit and (abs(tables["original"]["median"] - data.fit.coefficients) > 0.02 * se).any():
        notes.append(
            "The original result here differs from your fit's: every fit in the sweep is made "
            f'afresh, by method="{method}" with an unstructured between-study covariance.'
        )
    pairs = data.correlation[data.together & ~np.eye(len(data.names), dtype=bool)]
    settings = {
        "model": "multivariate",
        "method": method,
        "within_correlation": list(model.parameter.search),
        "assumed": float(pairs.mean().round(9)) if len(pairs) and np.ptp(pairs) < 1e-9 else None,
    }
    return make_result(tables, model.parameter.name, criteria, settings, notes)
