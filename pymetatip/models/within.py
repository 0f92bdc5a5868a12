"""A linear model, whose swept parameter is the within-study correlation that it assumed."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .. import checks, engine
from ..data.linear_model import LinearModel
from ..results.measures import LINEAR, quantity
from ..sweep.anchors import Efforts, Model, Original
from ..sweep.criteria import Criteria
from ..sweep.measures import Measure
from ..sweep.parameter import Correlation
from ..sweep.posterior import Posterior
from .multivariate.batch import ModelFit, Problem, fit_all

_VALUES_A_PART = 52


class WithinStudyModel(Model):
    """A model refitted with one within-study correlation for all studies and pairs of estimates."""

    degree = 1  # the estimates have corners where a between-study variance reaches zero

    def __init__(
        self, model: LinearModel, assumed: LinearModel, method: str, search: Any, criteria: Criteria
    ) -> None:
        """`assumed` gives the original result."""
        self._model, self._method = model, method
        self.level = criteria.level
        self.parameter = Correlation.among(
            "within_correlation", int(np.bincount(model.sample).max()), search
        )
        targets = model.targets
        given = criteria.null if isinstance(criteria.null, Mapping) else {}
        for name in given:
            checks.choice("null's outcome", name, targets.names)
        self.measures = []
        for name, slope in zip(targets.names, targets.is_slope, strict=True):
            null = given.get(name) if given else criteria.null
            if null is None and (slope or quantity(model.measure).null is not None):
                null = 0
            null = None if null is None else checks.number("null", null)
            kind = "slope" if slope else "estimate"
            self.measures.append(Measure(kind, LINEAR, {"outcome": name}, null=null, decides=True))
        (self.assumed_fit,) = fit_all([Problem(assumed, method)])

    def first_efforts(self) -> Efforts:
        return dict.fromkeys(self.parameter.to_line(self.parameter.grid()).tolist(), 0)

    def posteriors(self, efforts: Efforts) -> dict[float, Posterior]:
        values = self.parameter.from_line(np.array(list(efforts)))
        # Each search continues from the last, so the parts must not depend on the cores.
        parts = engine.in_parallel(
            self._fit, np.array_split(values, -(-len(values) // _VALUES_A_PART))
        )
        return dict(zip(efforts, (posterior for part in parts for posterior in part), strict=True))

    def original(self, posteriors: Mapping[float, Posterior]) -> Original:
        return Original(self._summary(self.assumed_fit), None, {})

    def _fit(self, values: np.ndarray) -> list[Posterior]:
        fits = fit_all([Problem(self._model, self._method, correlations=values)])
        return [self._summary(fit) for fit in fits]

    def _summary(self, fit: ModelFit) -> Posterior:
        lower, upper = fit.limits(self.level)
        limits = np.column_stack([lower, fit.estimate, upper])
        return Posterior(limits[None], extras=np.stack([fit.se, fit.bos]))
