"""Importance sampling at one anchor: first adapt a proposal, then extend a lattice."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from . import lattice, survey
from .arm_model import ArmProblem
from .likelihood import BLOCK, Evaluation, Points, random_offsets
from .proposal import Mixture, Proposal, efficiency

REPLICATES = 8
_PILOT_POINTS = 512
_MOST_PILOTS = 12

Steps = Generator[tuple[Points, frozenset[str]], Evaluation, None]
"""Work that pauses for Stan, so that many anchors can share each run of the program."""


@dataclass(frozen=True)
class Draws:
    """Weighted points. The last two axes are replicate and point."""

    log_weight: np.ndarray
    x: np.ndarray
    """The SDs, on the problem's `sd_scale`, then the two standardised means."""
    measures: np.ndarray
    by_study: np.ndarray


@dataclass(frozen=True)
class _ModeFit:
    proposal: Proposal | None
    log_mass: float
    efficiency: float


class AnchorSampler:
    """The growing sample at one value of rho."""

    def __init__(self, problem: ArmProblem, sds: int, position: float) -> None:
        self._problem, self._sds = problem, sds
        self._rho = float(problem.rho.from_line(position))
        # Each anchor has its own stream, so no result depends on how anchors share the cores.
        self._rng = np.random.default_rng([problem.seed, sds, round((position + 20) * 2**20)])
        self._shifts = self._rng.random((REPLICATES, sds + 4))
        self._survey: survey.Survey
        self._proposal: Mixture
        self._batches: list[Draws] = []
        self.moments: list[tuple[np.ndarray, np.ndarray]] = []
        """For each batch with moments: its blocks' log weights and means, by replicate."""
        self.effort = -1

    def draws(self) -> Draws:
        """All points so far."""
        names = ("log_weight", "x", "measures", "by_study")
        return Draws(
            *(np.concatenate([getattr(b, name) for b in self._batches], axis=-1) for name in names)
        )

    def extend(self, effort: int, wants: frozenset[str]) -> Steps:
        """Bring each replicate to `BLOCK` * 2^`effort` points."""
        if not self._batches:
            yield from self._adapt()
        elif efficiency((drawn := self.draws()).log_weight) < 0.45:
            # These points know the posterior better than the pilots did, so start again from them.
            x, log_weight = drawn.x.reshape(len(drawn.x), -1), drawn.log_weight.ravel()
            self._proposal = _mixture([self._fit(m, x, log_weight) for m in self._survey.modes])
            self._batches = []
        done = BLOCK << self.effort if self._batches else 0
        uniform = lattice.points(self._shifts, done, BLOCK << effort)
        flat = uniform.reshape(len(uniform), -1)
        x, log_density = self._proposal.draw(flat[: self._sds + 2])
        found = yield self._points(x, log_density, ndtri(flat[self._sds + 2 :])), wants

        def by_replicate(values: np.ndarray) -> np.ndarray:
            return values.reshape(*values.shape[:-1], *uniform.shape[1:])

        parts = (found.log_weight, x, found.measures, found.by_study)
        self._batches.append(Draws(*map(by_replicate, parts)))
        if "moments" in wants:
            block_weights = np.logaddexp.reduce(found.log_weight.reshape(REPLICATES, -1, BLOCK), -1)
            means = found.moments.reshape(*block_weights.shape, -1, 7)
            self.moments.append((block_weights, means))
        self.effort = effort

    def _adapt(self) -> Steps:
        """Survey the SDs, then refine a proposal for each mode by pilot samples."""
        grid = survey.grid(self._sds)
        x = np.pad(grid, [(0, 2), (0, 0)])
        found = yield self._points(x, np.zeros(x.shape[1])), frozenset({"survey"})
        self._survey = survey.Survey.of(found, self._sds, len(self._problem.n))
        fits = []
        for mode in self._survey.modes:
            fit = _ModeFit(self._survey.first_proposal(mode, self._rng), -np.inf, 0)
            for _ in range(_MOST_PILOTS):
                assert fit.proposal is not None
                uniform = lattice.points(self._rng.random((1, len(x))), 0, _PILOT_POINTS)[:, 0]
                x, log_density = fit.proposal.draw(uniform)
                found = yield self._points(x, log_density), frozenset()
                fit = self._fit(mode, x, found.log_weight)
                if fit.proposal is None or fit.efficiency > 0.3:
                    break
            fits.append(fit)
        self._proposal = _mixture(fits)

    def _fit(self, mode: int, x: np.ndarray, log_weight: np.ndarray) -> _ModeFit:
        own = self._survey.belongs(mode, x)
        if own.sum() < 30:
            return _ModeFit(None, -np.inf, 0)
        x, log_weight = x[:, own], log_weight[own]
        log_mass = np.logaddexp.reduce(log_weight)
        return _ModeFit(Proposal.fitted(x, log_weight), log_mass, efficiency(log_weight))

    def _points(
        self, x: np.ndarray, log_density: np.ndarray, new_study: np.ndarray | None = None
    ) -> Points:
        sd, means = x[: self._sds], x[self._sds :]
        return Points(
            self._rho,
            np.maximum(self._problem.sd_scale.natural(sd), 1e-8),
            means,
            # The proposal is on the SDs' probit scale, and the prior is on their own.
            log_density + 0.5 * (sd**2).sum(axis=0),
            new_study,
            random_offsets(x.shape[1], self._rng),
        )


def _mixture(fits: list[_ModeFit]) -> Mixture:
    """The modes that matter. A minor one is oversampled, as an interval may end in it."""
    log_mass = np.array([fit.log_mass for fit in fits])
    mass = np.exp(log_mass - log_mass.max())
    kept = [(fit.proposal, m**0.6) for fit, m in zip(fits, mass, strict=True) if fit.proposal and m > 2e-5]
    parts, shares = zip(*kept, strict=True)
    return Mixture(list(parts), np.array(shares) / sum(shares))
