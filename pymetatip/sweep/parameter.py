"""The parameter that is swept, and the line along which its curves are smooth."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..errors import InputError
from ..models.priors import Beta, HalfNormal, Uniform

Range = tuple[float, float]

_LINE_LIMIT = 10.0  # tanh(10) is within 5e-9 of 1
_ANCHOR_SPACING = 0.67


@dataclass(frozen=True, kw_only=True)
class Parameter(ABC):
    """What a sweep needs to know of a parameter."""

    name: str
    support: Range
    default_range: Range
    """A stretch that reaches an end of this counts out to the end of the support."""
    search: Range

    @abstractmethod
    def to_line(self, value: Any) -> Any:
        """The position of a value on the line."""

    @abstractmethod
    def from_line(self, position: Any) -> Any:
        """The value at a position on the line."""

    @abstractmethod
    def grid(self) -> np.ndarray:
        """The values at which a result tabulates its curves."""

    @abstractmethod
    def prior_limits(self) -> Range:
        """The stretch of the line that the prior covers."""

    @abstractmethod
    def prior_cdf(self, position: np.ndarray) -> np.ndarray:
        """The prior's distribution function along the line, up to an added constant."""

    def split(self, left: float, right: float, narrowest: float) -> list[float]:
        """A new anchor for a gap, if it is wider than `narrowest` or holds a tabulated value.

        Tabulated values are preferred: where the posterior jumps between modes no curve is smooth,
        and splitting ends only when each of them there is an anchor.
        """
        tabulated = self.to_line(self.grid())
        middle, width = (left + right) / 2, right - left
        nearest = float(tabulated[abs(tabulated - middle).argmin()])
        if width > narrowest and abs(nearest - middle) > width / 4:
            return [middle]
        return [nearest] if abs(nearest - middle) < width / 2 - 0.003 else []


@dataclass(frozen=True, kw_only=True)
class Correlation(Parameter):
    """A correlation, on the line by Fisher's transformation of its range."""

    prior: Uniform | Beta | None
    """None for a correlation that is assumed and has no posterior."""
    pole: float
    """The value at which the line ends below: where the largest study's covariance is singular."""

    @classmethod
    def among(
        cls,
        name: str,
        count: int,
        search: Any,
        prior: Uniform | Beta | None = None,
        together: int | None = None,
    ) -> "Correlation":
        """The one correlation that `count` things share, at most `together` of them in a study."""
        least = least_correlation(count)
        default = (round(math.ceil(round(100 * least, 6) + 0.5) / 100, 2), 0.99)
        chosen = default if search is None else checked_range(name, search, least, 1)
        if chosen[0] < least + 1e-6 or chosen[1] > 1 - 1e-6:
            raise InputError(f"The range of {name} must stay 1e-6 inside {least:.4g} to 1.")
        pole = least_correlation(max(2, together or count))
        return cls(
            pole=pole,
            name=name,
            support=(least, 1),
            default_range=default,
            search=chosen,
            prior=prior,
        )

    def to_line(self, value: Any) -> Any:
        share = (np.asarray(value) - self.pole) / (1 - self.pole)
        limit = math.tanh(_LINE_LIMIT)
        return np.arctanh(np.clip(2 * share - 1, -limit, limit))

    def from_line(self, position: Any) -> Any:
        return self.pole + (1 - self.pole) * (1 + np.tanh(position)) / 2

    def grid(self) -> np.ndarray:
        hundredths = np.arange(-100, 101) / 100
        inside = (hundredths > self.search[0] + 1e-9) & (hundredths < self.search[1] - 1e-9)
        return np.concatenate([self.search[:1], hundredths[inside], self.search[1:]])

    def anchors(self) -> list[float]:
        """Nearly evenly spaced positions that cover the default range and the search."""
        ends = self.to_line([*self.search, *self.default_range])
        even = np.linspace(min(ends), max(ends), math.ceil(np.ptp(ends) / _ANCHOR_SPACING) + 1)
        # Those near a hundredth move onto it, so that later anchors there are never very close.
        rounded = self.to_line(self.from_line(even).round(2))
        near = (abs(rounded - even) < 0.1) & (even > even[0]) & (even < even[-1])
        return np.where(near, rounded, even).tolist()

    def prior_limits(self) -> Range:
        prior = self.prior
        ends = (prior.lower, prior.upper) if isinstance(prior, Uniform) else self.support
        return self.to_line(ends[0]), self.to_line(ends[1])

    def prior_cdf(self, position: np.ndarray) -> np.ndarray:
        assert self.prior is not None
        if isinstance(self.prior, Uniform):
            return self.prior.cdf(self.from_line(position))
        # A beta with a small shape has real mass beyond the ends of the line.
        share = ((self.from_line(position) - self.support[0]) / (1 - self.support[0])).clip(0, 1)
        return self.prior.cdf(np.where(abs(position) > _LINE_LIMIT - 1e-6, share.round(), share))


@dataclass(frozen=True, kw_only=True)
class Heterogeneity(Parameter):
    """A between-study SD. The line is linear below `scale` and logarithmic above."""

    prior: Uniform | HalfNormal
    scale: float

    def to_line(self, value: Any) -> Any:
        return np.arcsinh(np.asarray(value) / self.scale)

    def from_line(self, position: Any) -> Any:
        return self.scale * np.sinh(position)

    def grid(self) -> np.ndarray:
        return np.linspace(*self.search, 201)

    def prior_limits(self) -> Range:
        return self.to_line(self.prior.lower), self.to_line(self.prior.upper)

    def prior_cdf(self, position: np.ndarray) -> np.ndarray:
        return self.prior.cdf(self.from_line(position))


def least_correlation(count: int) -> float:
    """The lowest correlation that `count` things can share."""
    return -1 / (count - 1)


def checked_range(name: str, ends: Any, least: float, most: float) -> Range:
    """Two increasing numbers from `least` to `most`."""
    if np.ndim(ends) != 1 or len(ends) != 2:
        raise InputError(f"{name} must be the two ends of the range to search; got {ends!r}.")
    start, end = (checks.number(f"Each end of {name}", value) for value in ends)
    if not least <= start < end <= most:
        raise InputError(
            f"The range of {name}, {start:g} to {end:g}, must increase and lie within "
            f"{least:.4g} to {most:.4g}."
        )
    return start, end
