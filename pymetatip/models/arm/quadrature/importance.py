"""Importance sampling at one anchor: first adapt a proposal, then extend a lattice."""

from dataclasses import dataclass

import numpy as np

from ..problem import ArmProblem
from .driving import Steps
from .lattice import Lattices
from .likelihood import GROUP, Points, random_offsets
from .proposal import Mixture, efficiency
from .survey import Patch, Survey, survey_grid, surveyed

REPLICATES = 8
_EFFICIENCY, _LEAST_EFFICIENCY = 0.45, 0.3  # a perfect proposal has 0.7, as it oversamples tails
_UNUSUAL_EFFORT = 5
"""Needing this much means that the first, small pilot missed a tail, however efficient it looks."""


@dataclass(frozen=True)
class Draws:
    """Weighted points. The last two axes are replicate and point."""

    log_weight: np.ndarray
    x: np.ndarray
    """The coordinates of the SDs' `Spread`, then the standardised coefficients."""
    measures: np.ndarray
    by_study: np.ndarray
    moments: np.ndarray
    """(moment, replicate, group)."""


class AnchorSampler:
    """The growing sample at one value of rho."""

    def __init__(self, problem: ArmProblem, sds: int, position: float) -> None:
        self._problem, self._sds, self._spread = problem, sds, problem.spread(sds)
        self._rho = problem.correlation_at(position)
        self._rng = problem.random_stream(sds, position)
        self._survey: Survey
        self._patches: list[Patch] = []
        self._proposal: Mixture
        self._lattices: Lattices
        self._wants: frozenset[str] = frozenset()
        self._effort = -1
        self.draws: Draws

    def has(self, effort: int, wants: frozenset[str]) -> bool:
        """Whether `extend` would have nothing to do."""
        return effort <= self._effort and wants == self._wants

    def extend(self, effort: int, wants: frozenset[str]) -> Steps:
        """Bring each replicate to `GROUP` * 2^`effort` points that have what is wanted."""
        if self._effort < 0:
            yield from self.survey()
            self._proposal = self._survey.first_proposal(self._patches, self._rng)
            yield from self._draw(0, wants - {"measures", "studies"}, afresh=True)
            yield from self._improve(tries=12)
        if not self.has(effort, wants):
            # What has been drawn so far serves as a pilot, if it is poor or lacks what is wanted.
            afresh = wants != self._wants or efficiency(self.draws.log_weight) < _EFFICIENCY
            afresh |= effort >= _UNUSUAL_EFFORT
            if afresh:
                self._proposal = self._survey.refitted(self.draws.x, self.draws.log_weight)
            yield from self._draw(effort, wants, afresh)
            yield from self._improve(tries=2)

    def rough_log_evidence(self) -> float:
        """After the `survey`: Laplace's approximation to it."""
        return float(np.logaddexp.reduce([patch.log_mass for patch in self._patches]))

    def survey(self) -> Steps:
        """Map the SDs' posterior, unless that has been done."""
        if self._patches:
            return

        def request(grid: np.ndarray) -> tuple[Points, frozenset[str]]:
            x = np.pad(grid, [(0, self._sds - len(grid)), (0, 0)])
            return self._points(x, np.zeros(grid.shape[1])), frozenset({"survey"})

        found = yield request(survey_grid(surveyed(self._sds)))
        self._survey = Survey.of(found, self._sds, self._problem)
        patches = self._survey.patches()
        # Many studies make the posterior narrow, and a second survey is cheaper than more pilots.
        for index in [*range(len(patches))] * 3 * (len(self._problem.n) > 100):
            if closer := patches[index].closer():
                grid, step = closer
                found = yield request(grid)
                patches[index] = Patch(grid, step, found.log_weight, found.survey)
        self._patches = patches

    def _improve(self, tries: int) -> Steps:
        """Refit the proposal and draw again, until the sample is sound."""
        # Small misfits multiply over many dimensions.
        enough = _LEAST_EFFICIENCY * min(1, 12 / len(self.draws.x))
        for _ in range(tries):
            if efficiency(self.draws.log_weight) > enough:
                break
            self._proposal = self._survey.refitted(self.draws.x, self.draws.log_weight)
            yield from self._draw(self._effort, self._wants, afresh=True)

    def _draw(self, effort: int, wants: frozenset[str], afresh: bool) -> Steps:
        if afresh:
            dimensions = self._sds + self._problem.coefficients
            self._lattices = Lattices.random(dimensions, REPLICATES, self._rng)
        done = 0 if afresh else GROUP << self._effort
        uniform = self._lattices.points(done, GROUP << effort)
        x, log_density = self._proposal.draw(uniform.reshape(len(uniform), -1))
        found = yield self._points(x, log_density), wants

        parts = {
            "log_weight": found.log_weight,
            "x": x,
            "measures": found.measures,
            "by_study": found.by_study,
            "moments": found.moments,
        }
        for name, values in parts.items():
            new = values.reshape(*values.shape[:-1], REPLICATES, values.shape[-1] // REPLICATES)
            parts[name] = new if afresh else np.concatenate([getattr(self.draws, name), new], -1)
        self.draws, self._effort, self._wants = Draws(**parts), effort, wants

    def _points(self, x: np.ndarray, log_density: np.ndarray) -> Points:
        sd, log_prior = self._spread.weighed(x[: self._sds])
        offsets = random_offsets(x.shape[1], self._rng)
        return Points(self._rho, sd, x[self._sds :], log_density - log_prior, offsets)
