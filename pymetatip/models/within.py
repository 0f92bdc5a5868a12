"""A multivariate model, whose swept parameter is the within-study correlation that it assumed."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import ndtri

from .. import checks, engine
from ..data.outcomes import Outcomes
from ..sweep.anchors import Efforts, Model, Original
from ..sweep.criteria import Criteria
from ..sweep.measures import LINEAR, Measure
from ..sweep.parameter import Correlation
from ..sweep.posterior import Posterior, probabilities
from .multivariate.batch import Fit, Problem, fit_all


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
        parts = engine.in_parallel(
            self._fit, np.array_split(values, min(engine.cores(), len(values)))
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
