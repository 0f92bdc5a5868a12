"""An importance-sampling proposal that learns its shape from weighted points.

It draws one coordinate after another. Each has a centre and a log spread that are quadratic and
linear in the coordinates before it, and a free-form shape with exponential tails. Being a
triangular map from the unit cube, it keeps the evenness of lattice points.
"""

from dataclasses import dataclass

import numpy as np

_KNOT_LOGITS = np.array([-5.0, -3.5, -2.2, -1.0, 0.0, 1.0, 2.2, 3.5, 5.0])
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
            order = np.argsort(residual)
            cdf = np.cumsum(weights[order]) - weights[order] / 2
            shape = np.interp(1 / (1 + np.exp(-_KNOT_LOGITS)), cdf, residual[order])
            coordinates.append(_Coordinate(centre, log_spread, _guarded(shape)))
            if j < len(x) - 1:
                features.append(_bounded(residual))
        return cls(coordinates)

    def draw(self, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Points (coordinate, point) from uniform ones, and the log density at each."""
        return self._walk(np.log(uniform / (1 - uniform)), drawing=True)

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """The log density at any points."""
        return self._walk(x, drawing=False)[1]

    def _walk(self, given: np.ndarray, drawing: bool) -> tuple[np.ndarray, np.ndarray]:
        """Map standard logistic values to points, or take points back, a coordinate at a time."""
        x, log_density = given.copy(), np.zeros(given.shape[1])
        features = [np.ones(given.shape[1])]
        for j, coordinate in enumerate(self.coordinates):
            centre = coordinate.centre @ _quadratic(features)
            log_spread = coordinate.log_spread @ np.array(features)
            if drawing:
                logistic = given[j]
                residual, slope = _piecewise(logistic, _KNOTS, coordinate.shape)
                x[j] = centre + np.exp(log_spread) * residual
            else:
                residual = (given[j] - centre) / np.exp(log_spread)
                logistic, inverse_slope = _piecewise(residual, coordinate.shape, _KNOTS)
                slope = 1 / inverse_slope
            tail = abs(logistic)
            log_density -= log_spread + tail + np.log(slope * (1 + np.exp(-tail)) ** 2)
            features.append(_bounded(residual))
        return x, log_density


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


def _tempered(log_weights: np.ndarray) -> np.ndarray:
    """Normalised weights, flattened until enough points count; the fit then goes part way."""
    flattened = log_weights - log_weights.max()
    enough = min(_ENOUGH_POINTS / len(flattened), 0.5)
    while efficiency(flattened) < enough:
        flattened = flattened * 0.7
    weights = np.exp(flattened)
    return weights / weights.sum()


def _piecewise(
    x: np.ndarray, knots: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A broken line that runs on past its ends, and its slope."""
    piece = np.searchsorted(knots[1:-1], x)
    slope = (np.diff(values) / np.diff(knots))[piece]
    return values[piece] + slope * (x - knots[piece]), slope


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
    widths = np.maximum(widths, 0.3 * np.sort(widths)[len(widths) // 2] + 1e-6)
    for outer, inner in ((1, 2), (0, 1), (-2, -3), (-1, -2)):
        widths[outer] = max(widths[outer], 0.7 * widths[inner])
    knots = np.append(0, np.cumsum(widths))
    middle = len(shape) // 2
    return knots - knots[middle] + shape[middle]
