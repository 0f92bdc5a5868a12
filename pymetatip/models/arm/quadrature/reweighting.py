"""A variation on an analysis, made by reweighting its points where that is accurate."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ....sweep.anchors import Efforts, sweep
from ....sweep.posterior import Posterior
from ..priors import SUPPORT
from ..problem import ArmProblem
from .model import QuadratureModel, weighted_posterior
from .proposal import efficiency

_LEAST_EFFICIENCY = 0.2
_MOST_LOG_RATIO = 3.0
"""Of a new prior to the old. Where the old is far thinner, there are no points to show the loss."""


class Basis:
    """The original analysis's points, with each study's likelihood at every one."""

    def __init__(self, problem: ArmProblem, equal_sds: bool) -> None:
        self.model = model = QuadratureModel(
            problem, equal_sds, ("measures", "studies")
        ).only_deciding()
        model.usual_effort = min(model.usual_effort + 1, model.most_effort)  # for what is lost
        self.draws = model.draws(sweep(model).efforts)
        self.values = {
            position: model.values(position, draws) for position, draws in self.draws.items()
        }
        self.order = {p: np.argsort(v.reshape(len(v), -1)) for p, v in self.values.items()}

    @staticmethod
    def covers(own: ArmProblem, problem: ArmProblem) -> bool:
        """Whether the points of `own` can stand for `problem`, of the same SD structure."""
        families = {(each.family.name, each.family.link) for each in (own, problem)}
        if len(families) > 1 or (problem.bounded != own.bounded).any():
            return False
        if dataclasses.replace(problem.priors, sd=own.priors.sd, rho=own.priors.rho) != own.priors:
            return False
        lower, upper = problem.priors.sd.limits(SUPPORT)
        sds = np.geomspace(max(lower, 1e-6 * upper), upper, 200)
        new, old = (each.priors.sd.log_density(sds) for each in (problem, own))
        return bool((new - old).max() < _MOST_LOG_RATIO)

    def log_weight(
        self, position: float, problem: ArmProblem, dropped: Sequence[int]
    ) -> np.ndarray:
        """The weights at one anchor under `problem`'s prior and without the `dropped` studies."""
        draws, own = self.draws[position], self.model.problem
        # A point that had no weight has no likelihoods to divide by.
        usable = draws.log_weight > draws.log_weight.max() - 1e4
        log_weight = draws.log_weight - draws.by_study[list(dropped)].sum(axis=0)
        sizes = self.model.spread.sizes(draws.x[: self.model.sds])
        new, old = (p.spread(self.model.sds).prior.log_density(sizes) for p in (problem, own))
        log_weight += (new - old).sum(axis=0)
        return np.where(usable & np.isfinite(log_weight), log_weight, -1e9)


class ReweightedModel(QuadratureModel):
    """Takes each anchor from the basis, and samples afresh only those that fail the checks."""

    def __init__(self, basis: Basis, problem: ArmProblem, dropped: Sequence[int]) -> None:
        super().__init__(problem, basis.model.sds == 1)
        self.only_deciding()
        self.tipping_effort = 0
        self._basis, self._reweighted = basis, {}
        for position in basis.draws:
            log_weight = basis.log_weight(position, problem, dropped)
            if log_weight.max() > -1e9 and efficiency(log_weight) > _LEAST_EFFICIENCY:
                self._reweighted[position] = weighted_posterior(
                    basis.values[position], log_weight, self.level, basis.order[position]
                )
        self._first = self.first_efforts()
        self._reused = self._anchors = 0

    def how_computed(self) -> str:
        """After a sweep: whether its anchors were reweighted, refitted, or some of each."""
        if self._reused in (0, self._anchors):
            return "reweighted" if self._reused else "refitted"
        return f"reweighted at {self._reused} of {self._anchors} anchors"

    def first_efforts(self) -> Efforts:
        start, end = self.parameter.to_line(self.parameter.search)
        return {p: self.usual_effort * (start - 0.7 < p < end + 0.7) for p in self._basis.draws}

    def posteriors(self, efforts: Efforts) -> dict[float, Posterior]:
        # The sweep raises an anchor's effort when it finds it too noisy.
        reused = {p: found for p, found in self._reweighted.items() if efforts[p] == self._first[p]}
        self._reused, self._anchors = len(reused), len(efforts)
        fresh = super().posteriors({p: efforts[p] for p in efforts if p not in reused})
        return reused | {p: dataclasses.replace(f, extras=np.empty(0)) for p, f in fresh.items()}
