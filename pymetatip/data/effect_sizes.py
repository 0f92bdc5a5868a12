"""Effect sizes and their variances, as metafor's ``escalc`` gives them."""

import numpy as np


def two_by_two(
    measure: str, events_t: np.ndarray, n_t: np.ndarray, events_c: np.ndarray, n_c: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Log OR, log RR or RD, its variance, and whether 0.5 was added to a table's four cells."""
    cells = np.array([events_t, n_t - events_t, events_c, n_c - events_c], dtype=float)
    corrected = (cells == 0).any(axis=0)
    a, b, c, d = cells + 0.5 * corrected
    n1, n2 = a + b, c + d
    if measure == "OR":
        return np.log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d, corrected
    if measure == "RR":
        return np.log(a * n2 / (c * n1)), 1 / a - 1 / n1 + 1 / c - 1 / n2, corrected
    return a / n1 - c / n2, a * b / n1**3 + c * d / n2**3, corrected
