"""A rough map of the SDs' posterior over their whole range, to find every mode.

At a strong correlation that the data dislike there are often two: small SDs that explain nothing,
and large ones that explain it all. A sampler that adapted to one would never see the other.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..problem import ArmProblem
from .lattice import Lattices
from .likelihood import Evaluation
from .proposal import Mixture, Proposal, efficiency

_LOWEST, _HIGHEST = -3.6, 3.0
_CELLS = {1: 128, 2: 16}  # along each SD
_MOST_MODES = 3
_MOST_FREE_FORM = 4
_SYNTHETIC_POINTS = 512


def surveyed(sds: int) -> int:
    """How many of the SDs' coordinates are mapped. Of a network's, only their common size is."""
    return sds if sds in _CELLS else 1


def survey_grid(sds: int) -> np.ndarray:
    """The points to survey, (coordinate, point), for that many surveyed coordinates."""
    return _LOWEST + _step(sds) * _cells(sds)


@dataclass(frozen=True)
class Patch:
    """Surveyed points, `step` apart, around one mode."""

    x: np.ndarray
    step: float
    height: np.ndarray
    means: np.ndarray
    """As `Evaluation.survey`."""

    @property
    def log_mass(self) -> float:
        """The log of the posterior's integral over it."""
        return float(np.logaddexp.reduce(self.height) + len(self.x) * np.log(self.step))

    def closer(self) -> tuple[np.ndarray, float] | None:
        """A finer grid about the peak, and its step, if the posterior falls between these."""
        sds = len(self.x)
        if np.sum(self.height > self.height.max() - 3) > 2**sds:
            return None
        step = self.step * 4 / (_CELLS[sds] - 1)
        return self.x[:, [self.height.argmax()]] - 2 * self.step + step * _cells(sds), step


@dataclass(frozen=True)
class Survey:
    """The surveyed points, each assigned to the mode that lies uphill of it."""

    sds: int
    """How many coordinates were surveyed."""
    unsurveyed: int
    found: Evaluation
    basin: np.ndarray
    modes: list[int]
    open_side: np.ndarray
    """For each coefficient, the side on which only its prior bounds it: -1, 1, or 0 for neither."""
    free_form: np.ndarray
    """For each coordinate, whether the proposal must learn its whole shape."""

    @classmethod
    def of(cls, found: Evaluation, all_sds: int, problem: ArmProblem) -> Survey:
        """Keep the modes that could matter; the map's error grows with the number of studies."""
        sds = surveyed(all_sds)
        height, near = found.log_weight, _neighbours(sds)
        basin = near[np.arange(len(near)), height[near].argmax(axis=1)]
        while (basin[basin] != basin).any():
            basin = basin[basin]
        peaks = sorted(set(basin.tolist()), key=lambda peak: -height[peak])[:_MOST_MODES]
        kept = [peak for peak in peaks if height[peak] > height.max() - 9 - len(problem.n) / 5]
        open_side = np.pad(problem.open_side, (0, problem.coefficients - len(problem.treatments)))
        free_form = np.concatenate([np.arange(all_sds) < sds, open_side != 0])
        free_form |= len(free_form) <= _MOST_FREE_FORM
        return cls(sds, all_sds - sds, found, basin, sorted(kept), open_side, free_form)

    def patches(self) -> list[Patch]:
        """Each mode's part of the map."""
        own = [self.basin == mode for mode in self.modes]
        x, step = survey_grid(self.sds), _step(self.sds)
        return [
            Patch(x[:, k], step, self.found.log_weight[k], self.found.survey[:, k]) for k in own
        ]

    def first_proposal(self, patches: list[Patch], rng: np.random.Generator) -> Mixture:
        """A proposal somewhat wider than the map suggests, in which every mode has a fair part."""
        heights = np.array([patch.height.max() for patch in patches])
        shares = np.maximum(np.exp(heights - heights.max()), 0.2)
        parts = [self._around(patch, 0.7, rng) for patch in patches]
        if self.unsurveyed:
            # Near rho = 1, ordinary SDs that differ widely may explain what equal ones cannot.
            grid = survey_grid(self.sds)
            ordinary = Patch(grid, _step(self.sds), -(grid[0] ** 2) / 2, self.found.survey)
            parts.append(self._around(ordinary, 0.7 + 1.5 / np.sqrt(self.unsurveyed), rng))
            shares = np.append(shares, shares.sum() / 3)
        return Mixture(parts, shares / shares.sum())

    def refitted(self, x: np.ndarray, log_weight: np.ndarray) -> Mixture:
        """The proposal that fits weighted points, mode by mode."""
        x, log_weight = x.reshape(len(x), -1), log_weight.ravel()
        owner, total = self._owner(x), np.logaddexp.reduce(log_weight)
        parts, shares = [], []
        for mode in self.modes:
            if (own := owner == mode).sum() < 30:
                continue
            mass = np.exp(np.logaddexp.reduce(log_weight[own]) - total)
            # A mode that is badly sampled may weigh more than it seems to.
            settled = efficiency(log_weight[own]) > 0.05
            if mass > 2e-5 or not settled:
                parts.append(Proposal.fitted(x[:, own], log_weight[own], self.free_form))
                # A minor mode is oversampled, as an interval may end in it.
                shares.append(mass**0.6 if settled else max(mass, 0.15))
        return Mixture(parts, np.array(shares) / sum(shares))

    def _owner(self, x: np.ndarray) -> np.ndarray:
        """The mode that covers each point; what no kept mode claims is the highest's."""
        cell = np.rint((x[: self.sds] - _LOWEST) / _step(self.sds)).astype(int)
        shape = (_CELLS[self.sds],) * self.sds
        basin = self.basin[np.ravel_multi_index(tuple(cell), shape, mode="clip")]
        highest = max(self.modes, key=lambda peak: self.found.log_weight[peak])
        return np.where(np.isin(basin, self.modes), basin, highest)

    def _around(self, patch: Patch, off_grid_sd: float, rng: np.random.Generator) -> Proposal:
        count, weights = len(self.free_form), np.exp(0.9 * (patch.height - patch.height.max()))
        points = _SYNTHETIC_POINTS * (1 if self.free_form.all() else 4)
        uniform = Lattices.random(count + 1, 1, rng).points(0, points)[:, 0]
        chosen = np.searchsorted(np.cumsum(weights)[:-1], uniform[0] * weights.sum())
        noise, on_grid, off_grid = np.split(
            ndtri(uniform[1:]), np.cumsum([len(self.open_side), self.sds])
        )
        centre, log_spread = np.split(patch.means[:, chosen], 2)
        # An open side holds half of the prior, which the curvature at the mode does not show.
        side = self.open_side[:, None]
        missed = abs(side) * np.maximum(0.6 - np.exp(log_spread), 0)
        centre, spread = centre + side * missed, np.exp(log_spread) + missed
        x = np.vstack(
            [
                patch.x[:, chosen] + 0.35 * patch.step * on_grid,
                off_grid_sd * off_grid,
                centre + (1 + 0.2 / len(noise)) * spread * noise,
            ]
        )
        return Proposal.fitted(x, np.zeros(points), self.free_form)


def _step(sds: int) -> float:
    return (_HIGHEST - _LOWEST) / (_CELLS[sds] - 1)


@functools.cache
def _cells(sds: int) -> np.ndarray:
    return np.indices((_CELLS[sds],) * sds).reshape(sds, -1)


@functools.cache
def _neighbours(sds: int) -> np.ndarray:
    """(point, neighbour): the points close enough to share a mode, itself among them."""
    cells, reach = _cells(sds), 4 if sds == 1 else 1
    steps = np.indices((2 * reach + 1,) * sds).reshape(sds, 1, -1) - reach
    return np.ravel_multi_index(tuple(cells[:, :, None] + steps), (_CELLS[sds],) * sds, mode="clip")
