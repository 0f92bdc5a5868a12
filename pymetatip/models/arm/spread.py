"""The between-study SDs, on coordinates that suit sampling."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ...results.measures import LOG, Scale
from ..distributions import SdPrior, log_shape
from ..terms import helmert
from .priors import LARGEST_SD, SUPPORT

RATIO_STRETCH = 1.6  # so that a survey, which reaches 3, sees ratios that the prior dislikes


@dataclass(frozen=True)
class Spread:
    """A coordinate for each SD; or, if they are tied, one for their size and the rest for ratios.

    The SDs are in the family's units, as is their `prior`.
    """

    prior: SdPrior
    count: int
    tie: float
    """The prior SD of the log ratio of two SDs; 0 if they are independent or there is but one."""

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
        if not self.tie:
            return self.sizes(x)
        ratios = np.tensordot(helmert(self.count), RATIO_STRETCH * x[1:], axes=1)
        return np.minimum(self.sizes(x) * np.exp(self.tie / np.sqrt(2) * ratios), 10 * LARGEST_SD)

    def log_prior(self, x: np.ndarray) -> np.ndarray:
        """The log density of the coordinates, up to a constant that is the same for any prior."""
        sizes, log_slope = self._sizes(x)
        density = (self.prior.log_density(sizes) + log_slope).sum(axis=0)
        ratios = x[1:] if self.tie else x[:0]
        return density - 0.5 * ((RATIO_STRETCH * ratios) ** 2).sum(axis=0)

    def _sizes(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With the log of each one's slope in its coordinate."""
        own = x[:1] if self.tie else x
        if shape := log_shape(self.prior):
            # Steps lengthen in the tails, where data that overrule the prior lie.
            bent = 0.85 * own.clip(-20, 20)
            wanted = shape[0] + 1.3 * shape[1] * np.sinh(bent)
            log_size = wanted.clip(-30, np.log(LARGEST_SD))
            log_slope = log_size + np.log(1.3 * 0.85 * shape[1] * np.cosh(bent))
            return np.exp(log_size), np.where(log_size == wanted, log_slope, -1e3)
        lower, upper = self.prior.limits(SUPPORT)
        sizes = np.clip(lower + (upper - lower) * ndtr(own), lower, upper)
        return sizes, np.log((upper - lower) / np.sqrt(2 * np.pi)) - 0.5 * own**2
