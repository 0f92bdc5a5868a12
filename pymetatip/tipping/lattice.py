"""Randomly shifted lattice points, which fill a cube more evenly than random ones."""

import numpy as np

# Found one component at a time, by the weighted P2 criterion over 2^7 to 2^14 points.
_GENERATOR = np.array([1, 3535, 693, 1241, 3049])


def points(shifts: np.ndarray, done: int, total: int) -> np.ndarray:
    """The points that extend a lattice of `done` points to one of `total`; both are powers of 2.

    `shifts` is (replicate, dimension), and the result (dimension, replicate, point).
    """
    index = np.arange(total)
    new = index[index % (total // done) != 0] if done else index
    base = np.outer(_GENERATOR[: shifts.shape[1]], new) % total / total
    shifted = base[:, None, :] + shifts.T[:, :, None]
    return np.clip(shifted - np.floor(shifted), 1e-12, 1 - 1e-12)
