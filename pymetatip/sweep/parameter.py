"""The parameter that is swept, and the line along which its curves are smooth."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from .. import checks
from ..errors import InputError

Range = tuple[float, float]

_LINE_LIMIT = 10.0  # tanh(10) is within 5e-9 of 1
_ANCHOR_SPACING = 0.85
_STEEP = -2.5  # below this, most curves bend too fast for that spacing
_USUAL = np.append(np.arange(-99, 100) / 100, (0.995, 0.999, 0.9995, 0.9999))


class Prior(Protocol):
    """What a sweep needs to know of a parameter's prior."""

    def limits(self, support: Range) -> Range:
        """The part of the parameter's support that it covers."""

    def score(self, x: np.ndarray, support: Range) -> np.ndarray:
        """The standard normal value that has the same probability below it as each of `x`."""


class _Level:
    """Uniform over the whole support."""

    def limits(self, support: Range) -> Range:
        return support

    def score(self, x: np.ndarray, support: Range) -> np.ndarray:
        return ndtri(np.clip((x - support[0]) / (support[1] - support[0]), 0, 1))


@dataclass(frozen=True, kw_only=True)
class Parameter(ABC):
    """What a sweep needs to know of a parameter."""

    name: str
    support: Range
    default_range: Range
    """A stretch that reaches an end of this counts out to the end of the support."""
    search: Range
    prior: Prior | None = None
    """None for a parameter that is assumed and has no posterior."""

    @abstractmethod
    def to_line(self, value: Any) -> Any:
        """The position of a value on the line."""

    @abstractmethod
    def from_line(self, position: Any) -> Any:
        """The value at a position on the line."""

    @abstractmethod
    def grid(self) -> np.ndarray:
        """The values at which a result tabulates its curves."""

    def prior_limits(self) -> Range:
        """The stretch of the line that the prior covers."""
        assert self.prior is not None
        lower, upper = self.prior.limits(self.support)
        return self.to_line(lower), self.to_line(upper)

    def prior_masses(self, edges: np.ndarray) -> np.ndarray:
        """The prior probability between each position on the line and the next."""
        assert self.prior is not None
        scores = self.prior.score(self._edge_values(edges), self.support)
        return np.where(scores[1:] <= 0, np.diff(ndtr(scores)), -np.diff(ndtr(-scores)))

    def under_uniform(self) -> Parameter | None:
        """The same with a uniform prior; None if its range has no end."""
        return replace(self, prior=_Level()) if np.isfinite(self.support).all() else None

    def _edge_values(self, edges: np.ndarray) -> np.ndarray:
        return self.from_line(edges)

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

    pole: float
    """The value at which the line ends below: where the largest study's covariance is singular."""

    @classmethod
    def among(
        cls,
        name: str,
        count: int,
        search: Any,
        prior: Prior | None = None,
        together: int | None = None,
        top: float = 0.99,
    ) -> Correlation:
        """The one correlation that `count` things share, at most `together` of them in a study.

        The default search runs from the least hundredth that they can share to `top`.
        """
        least = least_correlation(count)
        lowest = round(math.ceil(round(100 * least, 6) + 0.5) / 100, 2)
        default = (lowest, top)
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
        inside = (self.search[0] + 1e-9 < _USUAL) & (self.search[1] - 1e-9 > _USUAL)
        return np.concatenate([self.search[:1], _USUAL[inside], self.search[1:]])

    def anchors(self) -> list[float]:
        """Nearly evenly spaced positions that cover the default range and the search."""
        ends = self.to_line([*self.search, *self.default_range])
        even = np.linspace(min(ends), max(ends), math.ceil(np.ptp(ends) / _ANCHOR_SPACING) + 1)
        if even[0] < _STEEP:
            even = np.insert(even, 1, even[:2].mean())
        # They move onto tabulated values, which near the ends leaves few to interpolate.
        usual = self.to_line(_USUAL)
        nearest = usual[abs(usual[:, None] - even).argmin(axis=0)]
        near = (abs(nearest - even) < 0.12) & (even > even[0]) & (even < even[-1])
        return np.unique(np.where(near, nearest, even)).tolist()

    def _edge_values(self, edges: np.ndarray) -> np.ndarray:
        # A beta with a small shape has real mass beyond the ends of the line.
        return self.from_line(np.where(abs(edges) > _LINE_LIMIT - 1e-6, 100 * edges, edges))


@dataclass(frozen=True, kw_only=True)
class Heterogeneity(Parameter):
    """A between-study SD. The line is linear below `scale` and logarithmic above."""

    scale: float

    def to_line(self, value: Any) -> Any:
        return np.arcsinh(np.asarray(value) / self.scale)

    def from_line(self, position: Any) -> Any:
        return self.scale * np.sinh(position)

    def grid(self) -> np.ndarray:
        return np.linspace(*self.search, 201)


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
