"""Studies simulated from the arm-based model."""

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


def simulated_network(rng: np.random.Generator, treatments: int, studies: int) -> pd.DataFrame:
    """A long table. Half the studies have the placebo, and a tenth have three arms."""
    mu = np.append(-1.3, rng.normal(-1.7, 0.4, treatments - 1))
    rows = []
    for study in range(studies):
        first = 0 if study % 2 == 0 else 1 + rng.integers(treatments - 1)
        others = [1 + (first + step) % (treatments - 1) for step in (study // 2, study // 2 + 3)]
        shared = 0.8 * rng.normal()
        for arm in dict.fromkeys([first, *others[: 1 + (study % 10 == 0)]]):
            n, risk = rng.integers(40, 300), expit(mu[arm] + shared + 0.25 * rng.normal())
            name = f"Drug {arm}" if arm else "placebo"
            rows.append((f"Trial {study + 1}", name, rng.binomial(n, risk), n))
    return pd.DataFrame(rows, columns=["study", "treatment", "events", "n"])
