"""An importance-sampling proposal that learns its shape from weighted points.

It draws one coordinate after another. Each has a centre and a log spread that are quadratic and
linear in a few leading coordinates, and a shape: free-form with exponential tails, or near normal,
which takes fewer points to learn. The centre also follows any other earlier coordinate that plainly
moves it. Being a triangular map from the unit cube, it keeps the evenness of lattice points.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

_KNOT_LOGITS = np.array([-5.0, -3.5, -2.2, -1.0, 0.0, 1.0, 2.2, 3.5, 5.0])
# Where the proposal puts the target's knots: nearer the middle, to oversample the tails, which
# is where an interval's ends are.
_KNOTS = _KNOT_LOGITS / 1.35
_BEND = 0.25
_MOST_LEADING = 3
_TYPICAL_SQUARE = 1.3  # of a levelled residual whose mean size is 1
_PLAIN = 3.5
"""Standard errors. Among many coordinates, fitting every slope would only add noise."""
_ENOUGH_POINTS = 60
"""The effective number of points below which weights are flattened before fitting."""


@dataclass(frozen=True)
class _FreeForm:
    """A broken line from a standard logistic value to the residual."""

    residuals: np.ndarray
    """At each knot."""

    @classmethod
    def fitted(cls, residual: np.ndarray, weights: np.ndarray, widening: float) -> _FreeForm:
        order = np.argsort(residual)
        cdf = np.cumsum(weights[order]) - weights[order] / 2
        return cls(widening * _guarded(np.interp(expit(_KNOT_LOGITS), cdf, residual[order])))

    def draw(self, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logistic = np.log(uniform / (1 - uniform))
        residual, slope = _piecewise(logistic, _KNOTS, self.residuals)
        return residual, _log_logistic(logistic, 1 / slope)

    def log_density(self, residual: np.ndarray) -> np.ndarray:
        return _log_logistic(*_piecewise(residual, self.residuals, _KNOTS))


@dataclass(frozen=True)
class _NearNormal:
    """``start + size * sinh(_BEND * z + skew)``, with z standard normal."""

    start: float
    size: float
    skew: float

    @classmethod
    def fitted(cls, residual: np.ndarray, weights: np.ndarray, widening: float) -> _NearNormal:
        mean = weights @ residual
        variance, third = (weights @ (residual - mean) ** power for power in (2, 3))
        skew = np.arctanh(np.clip(third / variance**1.5 / (3 * _BEND), -0.9, 0.9))
        unit_mean = np.exp(_BEND**2 / 2) * np.sinh(skew)
        unit_variance = (np.exp(2 * _BEND**2) * np.cosh(2 * skew) - 1) / 2 - unit_mean**2
        size = widening * np.sqrt(variance / unit_variance)
        return cls(mean - size * unit_mean, size, skew)

    def draw(self, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        z = ndtri(uniform)
        bent = np.sinh(_BEND * z + self.skew)
        return self.start + self.size * bent, self._log_density(z, bent)

    def log_density(self, residual: np.ndarray) -> np.ndarray:
        bent = (residual - self.start) / self.size
        return self._log_density((np.arcsinh(bent) - self.skew) / _BEND, bent)

    def _log_density(self, z: np.ndarray, bent: np.ndarray) -> np.ndarray:
        return -0.5 * (z**2 + np.log(2 * np.pi * (self.size * _BEND) ** 2 * (1 + bent**2)))


@dataclass(frozen=True)
class _Coordinate:
    centre: np.ndarray
    log_spread: np.ndarray
    slopes: np.ndarray
    """On the `_Features.others`."""
    shape: _FreeForm | _NearNormal


@dataclass(frozen=True)
class Proposal:
    """A distribution on real space."""

    coordinates: list[_Coordinate]

    @classmethod
    def fitted(cls, x: np.ndarray, log_weights: np.ndarray, free_form: np.ndarray) -> Proposal:
        """The best match to weighted points, (coordinate, point).

        The first few of the coordinates marked `free_form` are those that lead.
        """
        weights, part_way = _tempered(log_weights)
        ridge = 0.5 * np.sum(weights**2)
        features, coordinates = _Features(*x.shape), []
        for values, free in zip(x, free_form, strict=True):
            centre = _regression(features.quadratic, values, weights, ridge)
            residual = values - centre @ features.quadratic
            slopes = _plain_slopes(features.others, residual, weights)
            residual -= slopes @ features.others
            typical = weights @ abs(residual)
            log_spread = _regression(
                features.linear, abs(residual) / typical - 1, weights, 6 * ridge
            )
            log_spread[0] += np.log(typical)
            residual /= np.exp(log_spread @ features.linear)
            # A coordinate that is still on its way takes longer steps, or it would only creep.
            stride = min(np.hypot(1, 1.5 * residual.mean() / residual.std()), 2) if part_way else 1
            # Widening oversamples the tails, at a cost that adds up over the coordinates.
            shape = (
                _FreeForm.fitted(residual, weights, stride)
                if free
                else _NearNormal.fitted(residual, weights, stride + 0.9 / len(x))
            )
            coordinates.append(_Coordinate(centre, log_spread, slopes, shape))
            features.follow(shape, residual)
        return cls(coordinates)

    def draw(self, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points (coordinate, point) from uniform ones, and the log density at each."""
        return self._walk(uniform, drawing=True)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """The log density at any points."""
        return self._walk(x, drawing=False)[1]

    def _walk(self, given: np.ndarray, drawing: bool) -> tuple[np.ndarray, np.ndarray]:
        """Map uniform values to points, or take points back, a coordinate at a time."""
        x, log_density = given.copy(), np.zeros(given.shape[1])
        features = _Features(*given.shape)
        for j, coordinate in enumerate(self.coordinates):
            centre = coordinate.centre @ features.quadratic + coordinate.slopes @ features.others
            log_spread = coordinate.log_spread @ features.linear
            if drawing:
                residual, own = coordinate.shape.draw(given[j])
                x[j] = centre + np.exp(log_spread) * residual
            else:
                residual = (given[j] - centre) / np.exp(log_spread)
                own = coordinate.shape.log_density(residual)
            log_density += own - log_spread
            if j < len(x) - 1:
                features.follow(coordinate.shape, residual)
        return x, log_density


class _Features:
    """The functions of earlier coordinates on which later ones are regressed."""

    def __init__(self, coordinates: int, points: int) -> None:
        self.linear = self.quadratic = np.ones((1, points))
        self._room = np.empty((2 * coordinates, points))
        self.others = self._room[:0]
        """Of each coordinate that does not lead, its residual and that's centred square."""

    def follow(self, shape: _FreeForm | _NearNormal, residual: np.ndarray) -> None:
        # It levels off in the tails, so that no regression is extrapolated.
        level = residual / np.sqrt(1 + residual**2 / 20)
        if isinstance(shape, _FreeForm) and len(self.linear) <= _MOST_LEADING:
            self.linear = np.vstack([self.linear, level])
            self.quadratic = np.vstack([self.quadratic, level * self.linear])
        else:
            self.others = self._room[: len(self.others) + 2]
            self.others[-2:] = level, level**2 - _TYPICAL_SQUARE


@dataclass(frozen=True)
class Mixture:
    """A proposal for each mode of the target."""

    parts: list[Proposal]
    shares: np.ndarray

    def draw(self, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `Proposal.draw`. The first coordinate chooses the part, and is then used again."""
        if len(self.parts) == 1:
            return self.parts[0].draw(uniform)
        edges = np.append(0, np.cumsum(self.shares))
        chosen = np.searchsorted(edges[1:-1], uniform[0])
        first = np.clip((uniform[0] - edges[chosen]) / self.shares[chosen], 1e-12, 1 - 1e-12)
        x = np.vstack([first, uniform[1:]])
        for k, part in enumerate(self.parts):
            x[:, chosen == k] = part.draw(x[:, chosen == k])[0]
        each = np.array([part.log_density(x) for part in self.parts])
        return x, np.logaddexp.reduce(each + np.log(self.shares)[:, None])


def efficiency(log_weights: np.ndarray) -> float:
    """The effective number of points, as a share of their number."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / np.sum(weights**2) / weights.size)


def _tempered(log_weights: np.ndarray) -> tuple[np.ndarray, bool]:
    """Normalised weights, flattened until enough points count; and whether they had to be."""
    flattened, part_way = log_weights - log_weights.max(), False
    enough = min(_ENOUGH_POINTS / len(flattened), 0.5)
    while efficiency(flattened) < enough:
        flattened, part_way = flattened * 0.7, True
    weights = np.exp(flattened)
    return weights / weights.sum(), part_way


def _piecewise(
    x: np.ndarray, knots: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A broken line that runs on past its ends, and its slope."""
    piece = np.searchsorted(knots[1:-1], x)
    slope = (np.diff(values) / np.diff(knots))[piece]
    return values[piece] + slope * (x - knots[piece]), slope


def _log_logistic(logistic: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The log density of a value in which `logistic` has that slope."""
    tail = abs(logistic)
    return np.log(slope / (1 + np.exp(-tail)) ** 2) - tail


def _regression(terms: np.ndarray, y: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    weighted = terms * weights
    penalty = np.diag(np.where(np.arange(len(terms)) > 0, ridge, 0))
    return np.linalg.solve(weighted @ terms.T + penalty, weighted @ y)


def _plain_slopes(terms: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The regression on those of the nearly uncorrelated `terms` that plainly matter."""
    products = terms * (weights * y)
    plain = products.sum(axis=1) ** 2 > _PLAIN**2 * (products**2).sum(axis=1)
    slopes = np.zeros(len(terms))
    if plain.any():
        slopes[plain] = _regression(terms[plain], y, weights, 0.5 * np.sum(weights**2))
    return slopes


def _guarded(shape: np.ndarray) -> np.ndarray:
    """No piece far narrower than the rest, as the outer ones rest on few points."""
    widths = np.diff(shape)
    widths = np.maximum(widths, 0.3 * np.sort(widths)[len(widths) // 2] + 1e-6)
    for outer, inner in ((1, 2), (0, 1), (-2, -3), (-1, -2)):
        widths[outer] = max(widths[outer], 0.7 * widths[inner])
    knots = np.append(0, np.cumsum(widths))
    middle = len(shape) // 2
    return knots - knots[middle] + shape[middle]
