"""Smooth curves through the anchors."""

from collections.abc import Sequence

import numpy as np
from scipy.interpolate import make_interp_spline

from .posterior import mc_error


def interpolate(
    anchors: Sequence[float], values: np.ndarray, at: np.ndarray, degree: int = 3
) -> np.ndarray:
    """A spline through `values` (anchor, ...), held level beyond the outermost anchors."""
    spline = make_interp_spline(anchors, values, k=min(degree, len(anchors) - 1))
    return spline(np.clip(at, anchors[0], anchors[-1]))


def midpoints(anchors: Sequence[float]) -> np.ndarray:
    """The middle of each gap between anchors."""
    return (np.array(anchors[1:]) + anchors[:-1]) / 2


def interpolation_error(anchors: Sequence[float], values: np.ndarray) -> np.ndarray:
    """How far the curve may be off in each gap, beyond what noise explains.

    `values` is (anchor, copy, ...). The estimate is the distance to a spline of higher degree.
    """
    middle = midpoints(anchors)
    gap = interpolate(anchors, values, middle) - interpolate(anchors, values, middle, degree=5)
    return np.maximum(abs(gap[:, 0]) - 3 * mc_error(gap.swapaxes(0, 1)), 0)
