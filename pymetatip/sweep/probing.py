"""Where to call a costly function next, so that few calls place the ends of its tipping ranges."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

MOST_CALLS = 40
_FIRST_CALLS = 13
_CURVE_ERROR = 0.002
"""How far a straight line between two calls may be off, as a share of the interval's width."""
_FLIP, _FAILURE, _SIZE, _DIP, _BEND = range(5)
"""The reasons for another call, the most pressing first."""


class Probe(NamedTuple):
    """What one call found."""

    limits: np.ndarray
    """The estimates and their limits, in units of their original intervals' widths."""
    flips: np.ndarray
    """Margins that change sign where a conclusion changes."""
    sizes: np.ndarray
    """Margins that change sign where a relative change passes a threshold."""


class Want(NamedTuple):
    """A value worth a call. The smallest of these is the most pressing."""

    reason: int
    rank: float
    value: float
    gap: tuple[float, float]


Probes = Mapping[float, Probe | None]
"""By the value called; None where the call failed."""


def first_values(grid: np.ndarray, assumed: float) -> list[float]:
    """Evenly spaced tabulated values, but for one next to `assumed`, which is called anyway."""
    even = grid[np.linspace(0, len(grid) - 1, _FIRST_CALLS).round().astype(int)]
    apart = abs(even - assumed) > np.ptp(grid) / (3 * _FIRST_CALLS)
    apart[[0, -1]] = True
    return [value for value in even[apart].tolist() if value != assumed]


def runs(probes: Probes, working: bool) -> list[list[float]]:
    """The sets of neighbouring values at which the calls all worked, or all failed."""
    grouped = itertools.groupby(sorted(probes), lambda value: probes[value] is not None)
    return [list(values) for worked, values in grouped if worked == working]


def wants(probes: Probes, tolerance: float) -> list[Want]:
    """Every value that is worth a call, the most pressing first."""
    found = [
        Want(_FAILURE, left - right, (left + right) / 2, (left, right))
        for left, right in itertools.pairwise(sorted(probes))
        if (probes[left] is None) != (probes[right] is None) and right - left > 2 * tolerance
    ]
    for values in runs(probes, working=True):
        own = [probe for value in values if (probe := probes[value])]
        limits, flips, sizes = map(np.array, zip(*own, strict=True))
        x = np.array(values)
        found += _crossings(x, flips, _FLIP, tolerance)
        found += _crossings(x, sizes, _SIZE, tolerance)
        found += _bends(x, limits, np.hstack([flips, sizes]), tolerance)
    return sorted(found)


def unsettled(wanted: Sequence[Want], by_interval: bool) -> list[tuple[float, float]]:
    """The gaps in which an end of a range has yet to be placed."""
    return sorted({want.gap for want in wanted if want.reason == (_FLIP if by_interval else _SIZE)})


def _crossings(x: np.ndarray, margins: np.ndarray, reason: int, tolerance: float) -> Iterator[Want]:
    """A root is placed once the line across its gap, and that from just outside it, agree. For a
    margin that bends one way, those lie on either side of it."""
    for left, column in np.argwhere(np.diff(margins > 0, axis=0)).tolist():
        f, width = margins[:, column], x[left + 1] - x[left]
        across = _root(x, f, left, left + 1)
        nearer, beyond = (left, left - 1) if across - x[left] < width / 2 else (left + 1, left + 2)
        outside = _root(x, f, nearer, beyond) if 0 <= beyond < len(x) else np.nan
        close = abs(across - x[nearer]) < 10 * tolerance
        if width > tolerance and not (close and abs(outside - across) < tolerance):
            # Where they disagree by much, the margin jumps, and halving the gap is quickest.
            smooth = abs(outside - across) < width / 3
            guess = (2 * across + outside) / 3 if smooth else x[left] + width / 2
            edge = min(tolerance, width) / 2
            value = np.clip(guess, x[left] + edge, x[left + 1] - edge)
            yield Want(reason, -width, float(value), (x[left], x[left + 1]))


def _root(x: np.ndarray, f: np.ndarray, first: int, second: int) -> float:
    rise = f[second] - f[first]
    return x[first] - f[first] * (x[second] - x[first]) / rise if rise else np.nan


def _bends(
    x: np.ndarray, limits: np.ndarray, margins: np.ndarray, tolerance: float
) -> Iterator[Want]:
    """Gaps where a straight line is poor, first those in which a margin could dip through zero."""
    nearest = np.minimum(abs(margins[1:]), abs(margins[:-1]))
    dips = (nearest < 2 * _line_errors(x, margins)) & ~np.diff(margins > 0, axis=0)
    for left, error in enumerate(_line_errors(x, limits).max(axis=1, initial=0)):
        gap = x[left], x[left + 1]
        if gap[1] - gap[0] > 4 * tolerance and (error > _CURVE_ERROR or dips[left].any()):
            yield Want(_DIP if dips[left].any() else _BEND, -error, float(np.mean(gap)), gap)


def _line_errors(x: np.ndarray, f: np.ndarray) -> np.ndarray:
    """For each gap and column, by the greater of the bends at its ends."""
    if len(x) < 3:
        return np.full((len(x) - 1, f.shape[1]), np.inf)
    widths = np.diff(x)[:, None]
    bend = abs(np.diff(np.diff(f, axis=0) / widths, axis=0)) / (widths[1:] + widths[:-1])
    bend = np.pad(bend, ((1, 1), (0, 0)), "edge")
    return np.maximum(bend[1:], bend[:-1]) * widths**2 / 4
