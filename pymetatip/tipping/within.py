"""The sweep of a multivariate analysis over the within-study correlation that it assumed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import ndtri

from .. import checks
from ..borrowing import cautions
from ..borrowing.batch import Fit, Problem, fit_all
from ..data.outcome_tables import load_outcomes
from ..data.outcomes import Outcomes
from ..engine import runner
from ..results.tables import with_data_frames
from . import frames
from .assembly import Criteria, make_result
from .measures import LINEAR, Measure
from .parameter import Correlation
from .posterior import Posterior, probabilities
from .result import TippingResult
from .sweep import Efforts, Model, Original, sweep

_METHODS = ("reml", "ml", "common")


class WithinStudyModel(Model):
    """A multivariate model refitted with one within-study correlation for all studies and pairs."""

    degree = 1  # the estimates have corners where a between-study variance reaches zero

    def __init__(self, data: Outcomes, method: str, search: Any, criteria: Criteria) -> None:
        self._data, self._method, self.level = data, method, criteria.level
        most_together = max(2, int(data.reported.sum(axis=1).max()))
        self.parameter = Correlation.among("within_correlation", most_together, search)
        names = data.coefficients.names
        given = criteria.null if isinstance(criteria.null, Mapping) else {}
        others = 0 if criteria.null is None or given else criteria.null
        for name in given:
            checks.choice("null's outcome", name, names)
        self.measures = [
            Measure("estimate", LINEAR, {"outcome": name}, null=null, decides=True)
            for name in names
            for null in [checks.number("null", given.get(name, others))]
        ]

    def first_efforts(self) -> Efforts:
        return dict.fromkeys(self.parameter.to_line(self.parameter.grid()).tolist(), 0)

    def posteriors(self, efforts: Efforts) -> dict[float, Posterior]:
        values = self.parameter.from_line(np.array(list(efforts)))
        parts = runner.in_parallel(
            self._fit, np.array_split(values, min(runner.cores(), len(values)))
        )
        return dict(zip(efforts, (posterior for part in parts for posterior in part), strict=True))

    def original(self, posteriors: Mapping[float, Posterior]) -> Original:
        (fit,) = fit_all([Problem.of(self._data, self._method)])
        return Original(self._summary(fit), None, {})

    def _fit(self, values: np.ndarray) -> list[Posterior]:
        problems = [Problem.of(self._data.with_correlation(r), self._method) for r in values]
        return [self._summary(fit) for fit in fit_all(problems)]

    def _summary(self, fit: Fit) -> Posterior:
        limits = fit.estimate[:, None] + fit.se[:, None] * ndtri(probabilities(self.level))
        return Posterior(limits[None], extras=np.stack([fit.se, fit.bos]))


@with_data_frames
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
    tables["original"].update(se=se, bos=bos)
    along = swept.extras_at(model.parameter.grid())
    tables["curve"].update(se=along[:, 0].T.ravel(), bos=along[:, 1].T.ravel())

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
