"""The rows of an outcome, as every one of Cochrane's formats is brought to them."""

import numpy as np
import pandas as pd

from ...data.cells import counts, numbers

Row = dict[str, str]
"""``study, subgroup, subgroup_number, footnote``, and as much as the format has of:

- each arm's ``events, n, mean, sd``, ending in ``_t`` or ``_c``;
- ``estimate`` and ``se`` on the scale of analysis, or ``o_e`` and ``variance``;
- what the review printed: ``shown, lower, upper, weight``;
- ``scope``, for a row that counts only in its subgroup or only overall.
"""
BINARY, CONTINUOUS, GENERIC, OBSERVED_EXPECTED = "dichotomous", "continuous", "generic", "o-e"


def column(rows: list[Row], name: str) -> np.ndarray:
    """One field of every row as numbers, NaN where it is blank or the format lacks it."""
    cells = pd.Series([row.get(name, "") for row in rows], name=name, dtype=object)
    read = counts if name.startswith(("events_", "n_")) else numbers
    return read(cells, [row["study"] for row in rows])


def arms(rows: list[Row], *fields: str) -> np.ndarray:
    """The treated and the control arm, each as `fields` by rows."""
    return np.array([[column(rows, f"{name}_{arm}") for name in fields] for arm in "tc"])


@np.errstate(all="ignore")
def standardised_difference(
    treated: np.ndarray, control: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Hedges' g and its variance, by RevMan's approximations to them."""
    (mean_t, sd_t, n_t), (mean_c, sd_c, n_c) = treated, control
    total = np.where(n_t + n_c < 4, np.nan, n_t + n_c)
    pooled_sd = np.sqrt(((n_t - 1) * sd_t**2 + (n_c - 1) * sd_c**2) / (total - 2))
    g = (mean_t - mean_c) * (1 - 3 / (4 * total - 9)) / pooled_sd
    return g, total / (n_t * n_c) + g**2 / (2 * (total - 3.94))
