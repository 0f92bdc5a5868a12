"""Importance sampling at one anchor: first adapt a proposal, then extend a lattice."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from . import lattice
from .arm_model import ArmProblem
from .likelihood import BLOCK, Evaluation, Points, random_offsets
from .proposal import Proposal, efficiency

REPLICATES = 8
_PILOT_POINTS = 512
_MOST_PILOTS = 30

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


class AnchorSampler:
    """The growing sample at one value of rho."""

    def __init__(self, problem: ArmProblem, sds: int, position: float) -> None:
        self._problem, self._sds = problem, sds
        self._rho = float(problem.rho.from_line(position))
        # Each anchor has its own stream, so no result depends on how anchors share the cores.
        self._rng = np.random.default_rng([problem.seed, sds, round((position + 20) * 2**20)])
        self._shifts = self._rng.random((REPLICATES, sds + 4))
        self._proposal: Proposal | None = None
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
        if self._proposal is None:
            yield from self._adapt()
        elif efficiency((drawn := self.draws()).log_weight) < 0.45:
            # These points know the posterior better than the pilot did, so start again from them.
            self._proposal = Proposal.fitted(
                drawn.x.reshape(len(drawn.x), -1), drawn.log_weight.ravel()
            )
            self._batches = []
        done = BLOCK << self.effort if self._batches else 0
        uniform = lattice.points(self._shifts, done, BLOCK << effort)
        x, points = self._points(uniform.reshape(len(uniform), -1))
        found = yield points, wants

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
        self._proposal = _first_proposal(self._problem, self._sds)
        for _ in range(_MOST_PILOTS):
            shift = self._rng.random((1, self._sds + 2))
            x, points = self._points(lattice.points(shift, 0, _PILOT_POINTS)[:, 0])
            found = yield points, frozenset()
            self._proposal = Proposal.fitted(x, found.log_weight)
            if efficiency(found.log_weight) > 0.3:
                break

    def _points(self, uniform: np.ndarray) -> tuple[np.ndarray, Points]:
        assert self._proposal is not None
        sds = self._sds
        x, log_density = self._proposal.draw(uniform[: sds + 2])
        # The proposal is on the SDs' probit scale, and the prior is on their own.
        log_jacobian = -0.5 * (x[:sds] ** 2).sum(axis=0)
        return x, Points(
            self._rho,
            np.maximum(self._problem.sd_scale.natural(x[:sds]), 1e-8),
            x[sds:],
            log_density - log_jacobian,
            ndtri(uniform[sds + 2 :]),
            random_offsets(x.shape[1], self._rng),
        )


def _first_proposal(problem: ArmProblem, sds: int) -> Proposal:
    """A wide guess: an SD somewhat above the spread of the arms' logits."""
    logits = np.log((problem.events + 0.5) / (problem.n - problem.events + 0.5))
    spread = np.mean([np.std(logits[problem.n[:, k] > 0, k]) for k in range(2)])
    prior, studies = problem.priors.sd, len(problem.n)
    share = (spread * 1.3 + 4 / studies - prior.lower) / (prior.upper - prior.lower)
    share = min(max(share, 0.01), 0.6)
    width = 0.1 + 0.6 / np.sqrt(studies)
    return Proposal.around([ndtri(share)] * sds + [0, 0], [width] * sds + [0.9, 0.9])
