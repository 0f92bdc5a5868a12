"""Simulation-based calibration of the arm-based model: ``python -m validation.calibration [N]``.

Parameters are drawn from informative priors and data from the model. If the posterior is right,
the probability that it puts below the true value is uniform.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit, ndtr

import pymetatip as mt
from pymetatip import engine
from pymetatip.sources.loading import load_arms
from pymetatip.sweep.anchors import sweep
from pymetatip.sweep.posterior import SCORES
from pymetatip.tipping.arm_analysis import ArmSettings

from .simulation import simulated_trials

PRIORS = mt.Priors(mt.Normal(-1.5, 1), mt.HalfNormal(1), mt.Beta(4, 2))


def ranks(seed: int, whole_sweep: bool = True) -> dict[str, float]:
    """One simulation: each quantity's posterior probability below its true value."""
    rng, equal = np.random.default_rng(seed), seed % 2 == 0
    mean, rho = rng.normal(-1.5, 1, 2), 2 * rng.beta(4, 2) - 1
    sd = np.resize(abs(rng.normal(size=1 if equal else 2)), 2)
    table = simulated_trials(rng, rng.integers(2, 11), tuple(mean), tuple(sd), rho, (10, 150))
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    risk = expit(mean[:, None] + sd[:, None] * z) @ weights / weights.sum()
    truth = {
        "OR": np.exp(np.diff(logit(risk))[0]),
        "RR": risk[1] / risk[0],
        "RD": risk[1] - risk[0],
        "conditional_OR": np.exp(mean[1] - mean[0]),
        **dict(zip(["risk_c", "risk_t", "sd_c", "sd_t"], [*risk, *sd], strict=True)),
    }
    settings = ArmSettings(priors=PRIORS, seed=seed)
    model = settings.model(settings.problem(load_arms(table)), equal)
    if whole_sweep:
        original = sweep(model).original
    else:
        original = model.original(model.posteriors(dict.fromkeys(model.first_efforts(), 0)))
    found = {
        measure.name: np.interp(measure.scale.working(truth[measure.name]), row, ndtr(SCORES))
        for measure, row in zip(model.measures, original.posterior.table[0], strict=True)
        if not measure.predicts
    }
    return found | {"rho": original.parameter.below(model.parameter.to_line([rho]))[0, 0]}


def calibration(simulations: int, whole_sweep: bool = True) -> pd.DataFrame:
    """For each quantity, its intervals' coverage and a test that its ranks are uniform."""
    with engine.one_blas_thread():
        rows = engine.in_parallel(lambda seed: ranks(seed, whole_sweep), range(simulations))
    found = pd.DataFrame(rows)
    return pd.DataFrame(
        {
            "covers_50": (abs(found - 0.5) < 0.25).mean(),
            "covers_95": (abs(found - 0.5) < 0.475).mean(),
            "uniform_p": found.apply(lambda column: stats.kstest(column, "uniform").pvalue),
        }
    )


if __name__ == "__main__":
    print(calibration(int(sys.argv[1]) if sys.argv[1:] else 1000).round(3))
