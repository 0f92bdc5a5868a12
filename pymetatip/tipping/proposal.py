"""An importance-sampling proposal that learns its shape from weighted points.

It draws one coordinate after another. Each has a centre and a log spread that are quadratic and
linear in the coordinates before it, and a free-form shape with exponential tails. Being a
triangular map from the unit cube, it keeps the evenness of lattice points.
"""

from dataclasses import dataclass

import numpy as np

from .posterior import weighted_quantiles

_KNOT_LOGITS = np.array([-3.6, -2.2, -1.0, 0.0, 1.0, 2.2, 3.6])
# Where the proposal puts the target's knots: nearer the middle, to oversample the tails, which
# is where an interval's ends are.
_KNOTS = _KNOT_LOGITS / 1.35
_ENOUGH_POINTS = 60
"""The effective number of points below which weights are flattened before fitting."""


@dataclass(frozen=True)
class _Coordinate:
    centre: np.ndarray
    log_spread: np.ndarray
    shape: np.ndarray
    """The standardised residual at each knot."""


@dataclass(frozen=True)
class Proposal:
    """A distribution on real space."""

    coordinates: list[_Coordinate]

    @classmethod
    def around(cls, centres: list[float], spreads: list[float]) -> "Proposal":
        """Independent logistic coordinates."""
        coordinates = []
        for j, (centre, spread) in enumerate(zip(centres, spreads, strict=True)):
            constant = np.eye(_terms(j))[0]
            coordinates.append(
                _Coordinate(centre * constant, np.log(spread) * constant[: j + 1], _KNOTS)
            )
        return cls(coordinates)

    @classmethod
    def fitted(cls, x: np.ndarray, log_weights: np.ndarray) -> "Proposal":
        """The proposal that best matches weighted points, (coordinate, point)."""
        weights = _tempered(log_weights)
        ridge = 0.5 * np.sum(weights**2)
        features = [np.ones(x.shape[1])]
        coordinates = []
        for j, values in enumerate(x):
            quadratic, linear = _quadratic(features), np.array(features)
            centre = _regression(quadratic, values, weights, ridge)
            residual = values - centre @ quadratic
            typical = weights @ abs(residual)
            log_spread = _regression(linear, abs(residual) / typical - 1, weights, 6 * ridge)
            log_spread[0] += np.log(typical)
            residual /= np.exp(log_spread @ linear)
            shape = weighted_quantiles(residual[None], weights, 1 / (1 + np.exp(-_KNOT_LOGITS)))[0]
            coordinates.append(_Coordinate(centre, log_spread, _guarded(shape)))
            if j < len(x) - 1:
                features.append(_bounded(residual))
        return cls(coordinates)

    def draw(self, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points (coordinate, point) from uniform ones, and the log density at each."""
        x = np.empty_like(uniform)
        log_density = np.log(uniform * (1 - uniform)).sum(axis=0)
        features = [np.ones(uniform.shape[1])]
        for j, coordinate in enumerate(self.coordinates):
            logistic = np.log(uniform[j] / (1 - uniform[j]))
            piece = np.searchsorted(_KNOTS[1:-1], logistic)
            slopes = np.diff(coordinate.shape) / np.diff(_KNOTS)
            residual = coordinate.shape[piece] + slopes[piece] * (logistic - _KNOTS[piece])
            log_spread = coordinate.log_spread @ np.array(features)
            x[j] = coordinate.centre @ _quadratic(features) + np.exp(log_spread) * residual
            log_density -= log_spread + np.log(slopes)[piece]
            features.append(_bounded(residual))
        return x, log_density


def efficiency(log_weights: np.ndarray) -> float:
    """The effective number of points, as a share of their number."""
    weights = np.exp(log_weights - log_weights.max())
    return float(weights.sum() ** 2 / np.sum(weights**2) / weights.size)


def _tempered(log_weights: np.ndarray) -> np.ndarray:
    """Normalised weights, flattened until enough points count; the fit then goes part way."""
    flattened = log_weights - log_weights.max()
    while efficiency(flattened) * len(flattened) < _ENOUGH_POINTS and flattened.min() < -1:
        flattened = flattened * 0.7
    weights = np.exp(flattened)
    return weights / weights.sum()


def _terms(earlier: int) -> int:
    return (earlier + 1) * (earlier + 2) // 2


def _quadratic(features: list[np.ndarray]) -> np.ndarray:
    return np.array([a * b for i, a in enumerate(features) for b in features[: i + 1]])


def _bounded(residual: np.ndarray) -> np.ndarray:
    """Levels off in the tails, so that no regression is extrapolated."""
    return residual / np.sqrt(1 + residual**2 / 20)


def _regression(terms: np.ndarray, y: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    weighted = terms * weights
    penalty = np.diag(np.where(np.arange(len(terms)) > 0, ridge, 0))
    return np.linalg.solve(weighted @ terms.T + penalty, weighted @ y)


def _guarded(shape: np.ndarray) -> np.ndarray:
    """No piece far narrower than the rest, as the outer ones rest on few points."""
    widths = np.diff(shape)
    widths = np.maximum(widths, 0.3 * np.median(widths) + 1e-6)
    widths[[0, -1]] = np.maximum(widths[[0, -1]], 0.75 * widths[[1, -2]])
    knots = np.append(0, np.cumsum(widths))
    middle = len(shape) // 2
    return knots - knots[middle] + shape[middle]
