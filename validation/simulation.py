"""Two-arm studies simulated from the arm-based model."""

import numpy as np
import pandas as pd
from scipy.special import expit


def simulated_trials(
    rng: np.random.Generator,
    studies: int,
    mean: tuple[float, float] = (-1.5, -1.9),
    sd: tuple[float, float] = (1, 1),
    rho: float = 0.7,
    sizes: tuple[int, int] = (50, 200),
) -> pd.DataFrame:
    """A wide table under the logit link. Pairs are control, then treated."""
    z = rng.standard_normal((2, studies))
    effects = [z[0], rho * z[0] + np.sqrt(1 - rho**2) * z[1]]
    table = {"study": [f"Trial {i + 1}" for i in range(studies)]}
    for arm, mu, scale, effect in zip("ct", mean, sd, effects, strict=True):
        n = rng.integers(*sizes, studies, endpoint=True)
        table |= {f"events_{arm}": rng.binomial(n, expit(mu + scale * effect)), f"n_{arm}": n}
    return pd.DataFrame(table)
