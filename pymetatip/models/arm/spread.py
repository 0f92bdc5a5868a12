"""The between-study SDs, on coordinates that suit sampling."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ...results.measures import LOG, Scale
from ..distributions import LogNormal, LogT, SdPrior, log_shape
from ..terms import helmert
from .priors import LARGEST_SD, SUPPORT


@dataclass(frozen=True)
class Spread:
    """A coordinate for each SD; or, if they are tied, one for their size and the rest for ratios.

    The SDs are in the family's units, as is their `prior`.
    """

    prior: SdPrior
    count: int
    tie: LogNormal | LogT | None
    """The prior of the ratio of two SDs; None if they are independent or there is but one."""

    @property
    def tie_shape(self) -> tuple[float, float]:
        """Its scale and degrees of freedom; 0 for what it lacks."""
        if isinstance(self.tie, LogT):
            return self.tie.scale, self.tie.df
        return self.tie.sd if self.tie else 0.0, 0.0

    @property
    def scale(self) -> Scale:
        """The scale on which an SD is free of its prior's limits, with tails near normal."""
        if log_shape(self.prior) or self.tie:
            return LOG
        lower, upper = self.prior.limits(SUPPORT)
        return Scale(
            lambda x: lower + (upper - lower) * ndtr(x),
            lambda sd: ndtri(np.clip((sd - lower) / (upper - lower), 1e-12, 1 - 1e-12)),
            (lower, upper),
        )

    def sizes(self, x: np.ndarray) -> np.ndarray:
        """What `prior` is of, at `x`, (coordinate, ...): each SD, or their geometric mean."""
        return self._sizes(x)[0]

    def sds(self, x: np.ndarray) -> np.ndarray:
        """The SDs at those coordinates."""
        return self._tied(self.sizes(x), _ratios(x)[0]) if self.tie else self.sizes(x)

    def weighed(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With the coordinates' log density, up to a constant that is the same for any prior."""
        sizes, log_slope = self._sizes(x)
        density = (self.prior.log_density(sizes) + log_slope).sum(axis=0)
        if not self.tie:
            return sizes, density
        ratios, log_jacobian = _ratios(x)
        df, squares = self.tie_shape[1], (ratios**2).sum(axis=0)
        density -= ((df + len(x) - 1) * np.log1p(squares / df) if df else squares) / 2
        return self._tied(sizes, ratios), density + log_jacobian

    def _tied(self, sizes: np.ndarray, ratios: np.ndarray) -> np.ndarray:
        logs = self.tie_shape[0] / np.sqrt(2) * np.tensordot(helmert(self.count), ratios, axes=1)
        return np.minimum(sizes * np.exp(logs.clip(-30, 30)), 10 * LARGEST_SD)

    def _sizes(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With the log of each one's slope in its coordinate."""
        own = x[:1] if self.tie else x
        if shape := log_shape(self.prior):
            # Steps lengthen in the tails, where data that overrule the prior lie.
            grown = np.exp(0.85 * own.clip(-20, 20))  # cheaper than sinh and cosh
            wanted = shape[0] + 0.65 * shape[1] * (grown - 1 / grown)
            log_size = wanted.clip(-30, np.log(LARGEST_SD))
            log_slope = log_size + np.log(0.65 * 0.85 * shape[1] * (grown + 1 / grown))
            return np.exp(log_size), np.where(log_size == wanted, log_slope, -1e3)
        lower, upper = self.prior.limits(SUPPORT)
        sizes = np.clip(lower + (upper - lower) * ndtr(own), lower, upper)
        return sizes, np.log((upper - lower) / np.sqrt(2 * np.pi)) - 0.5 * own**2


def _ratios(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The standardised contrasts of the log SDs, and the log Jacobian up to a constant.

    They are stretched along the radius, so that a survey sees far ones, and so that a
    multivariate t, whose contrasts grow and shrink together, looks normal.
    """
    count = len(x) - 1
    radius = np.linalg.norm(x[1:], axis=0).clip(1e-9, 20)
    stretch = np.sinh(radius) / radius
    typical = 1.5 * np.sinh(0.7) * np.sqrt(count) / np.sinh(0.7 * np.sqrt(count))
    return typical * stretch * x[1:], (count - 1) * np.log(stretch) + np.log(np.cosh(radius))
