"""Simulation-based calibration: ``python -m validation.calibration [SIMULATIONS [DESIGN...]]``.

Parameters are drawn from the default priors and data from the model. If the posterior is right,
the probability that it puts below the true value is uniform.
"""

import dataclasses
import sys

import joblib
import numpy as np
import pandas as pd
from scipy import special, stats

import pymetatip as mt
from pymetatip import engine
from pymetatip.data.tables import Arms
from pymetatip.models.arm.quadrature.model import QuadratureModel
from pymetatip.models.defaults import LEARNT, LEVEL_SD
from pymetatip.models.terms import Terms
from pymetatip.sweep.anchors import sweep
from pymetatip.sweep.posterior import SCORES

from .models import problem_of

DESIGNS = {
    "binomial": ("binomial", 2, False),
    "beta-binomial": ("beta-binomial", 2, False),
    "poisson": ("poisson", 2, False),
    "normal": ("normal", 2, False),
    "covariate": ("binomial", 2, True),
    "network": ("binomial", 4, False),
}
"""The family, the number of treatments, and whether there is a covariate."""


def priors_of(family: str) -> mt.Priors:
    """The defaults. Those of rates and means follow the data's units, so here they are fixed."""
    mean = mt.Normal(0, LEVEL_SD["logit"] if "binomial" in family else 1)
    return dataclasses.replace(LEARNT["cloglog" if family == "poisson" else "logit"], mean=mean)


def deviations(rng: np.random.Generator, prior: mt.LogT | mt.StudentT, count: int) -> np.ndarray:
    """Values that average zero, and any two of which differ as `prior` says."""
    x = rng.normal(0, prior.scale / np.sqrt(2 * rng.chisquare(prior.df) / prior.df), count)
    return x - x.mean()


def outcomes(rng: np.random.Generator, family: str, x: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of arms that lie at `x`."""
    n = rng.integers(10, 150, len(x), endpoint=True)
    if family == "poisson":
        return {"events": rng.poisson(n / 10 * np.exp(np.minimum(x, 15))), "time": n / 10}
    if family == "normal":
        return {"mean": rng.normal(x, 2 / np.sqrt(n)), "sd": np.full(len(x), 2.0), "n": n}
    return {"events": rng.binomial(n, special.expit(x)), "n": n}


def true_measures(family: str, mu: np.ndarray, sd: np.ndarray) -> dict[str, float]:
    """Of the second treatment against the first."""
    if family == "normal":
        return {"MD": mu[1] - mu[0], "mean_c": mu[0]}
    if family == "poisson":
        rate = np.exp(mu + sd**2 / 2)
        return {"IRR": rate[1] / rate[0], "IRD": rate[1] - rate[0], "rate_c": rate[0]}
    if family == "beta-binomial":
        return {
            "OR": np.exp(mu[1] - mu[0]),
            "RD": np.diff(special.expit(mu))[0],
            "risk_c": special.expit(mu[0]),
        }
    z = np.linspace(-9, 9, 1801)
    risk = special.expit(mu[:, None] + sd[:, None] * z) @ stats.norm.pdf(z) * (z[1] - z[0])
    return {
        "OR": np.exp(special.logit(risk[1]) - special.logit(risk[0])),
        "RR": risk[1] / risk[0],
        "RD": risk[1] - risk[0],
        "conditional_OR": np.exp(mu[1] - mu[0]),
        "risk_c": risk[0],
    }


def ranks(seed: int, design: str, whole_sweep: bool = True) -> dict[str, float]:
    """One simulation: each quantity's posterior probability below its true value."""
    family, count, moderated = DESIGNS[design]
    rng, equal, priors = np.random.default_rng(seed), seed % 2 == 0, priors_of(family)
    studies = rng.integers(2, 11) + 2 * moderated + 2 * (count - 2)
    covariates = pd.DataFrame({"dose": rng.normal(size=studies)}) if moderated else None
    terms = Terms.of(studies, covariates)
    beta = np.array(
        [
            rng.normal(0, priors.mean.sd) + deviations(rng, priors.effect, count)
            for _ in terms.matrix.T
        ]
    )
    sd = np.exp(priors.sd.location + priors.sd.scale * rng.standard_t(priors.sd.df))
    sd = sd * np.exp(np.zeros(count) if equal else deviations(rng, priors.sd_ratio, count))
    while (rho := np.tanh(rng.normal(priors.rho.mean, priors.rho.sd))) < -1 / (count - 1):
        pass
    effects = rng.multivariate_normal([0] * count, rho + (1 - rho) * np.eye(count), studies)
    # Each study of a network has two neighbouring treatments, and some have more.
    present = (np.arange(count) - np.arange(studies)[:, None]) % count < 2
    study, arm = np.nonzero(present | (rng.random(present.shape) < 0.2))
    mu = terms.matrix @ beta
    x = (mu + sd * effects)[study, arm]
    if family == "beta-binomial":
        shapes = (1 + np.exp(mu)) / sd**2, (1 + np.exp(-mu)) / sd**2
        x = special.logit(stats.beta.ppf(special.ndtr(effects), *shapes))[study, arm]
    table = pd.DataFrame({"study": study, "treatment": arm}).astype(str)
    arms = Arms(table.assign(**outcomes(rng, family, x)), "0", covariates=covariates)
    order = list(map(int, arms.treatments))

    truth = true_measures(family, (terms.settings[0] @ beta)[order], sd[order])
    truth["sd_c"] = sd[0]
    if moderated:
        truth["OR_ratio"] = np.exp(np.diff(beta[1])[0] / (2 * covariates["dose"].std(ddof=0)))
    model = QuadratureModel(problem_of(arms, priors=priors, family=family, seed=seed), equal)
    with engine.limit_cores(1), engine.one_blas_thread():
        if whole_sweep:
            try:
                original = sweep(model).original
            except mt.EngineError:  # leaving out data sets for their data alone biases no rank
                return {}
        else:
            original = model.original(model.posteriors(dict.fromkeys(model.first_efforts(), 0)))
    found: dict[str, float] = {}
    for measure, row in zip(model.measures, original.posterior.table[0], strict=True):
        if measure.name in truth and measure.name not in found:
            value = measure.scale.working(truth[measure.name])
            found[measure.name] = np.interp(value, row, special.ndtr(SCORES))
    return found | {"rho": original.parameter.below(model.parameter.to_line([rho]))[0, 0]}


def calibration(
    simulations: int, design: str = "binomial", whole_sweep: bool = True, workers: int = 1
) -> pd.DataFrame:
    """For each quantity, its intervals' coverage and a test that its ranks are uniform."""
    jobs = (joblib.delayed(ranks)(seed, design, whole_sweep) for seed in range(simulations))
    found = pd.DataFrame(filter(None, joblib.Parallel(workers)(jobs)))
    return pd.DataFrame(
        {
            "computed": found.count(),
            "covers_50": (abs(found - 0.5) < 0.25).mean(),
            "covers_95": (abs(found - 0.5) < 0.475).mean(),
            "uniform_p": found.apply(lambda column: stats.kstest(column, "uniform").pvalue),
        }
    )


if __name__ == "__main__":
    for name in sys.argv[2:] or DESIGNS:
        # The sweep's refinement is the same for all, so the other designs take its first pass.
        table = calibration(int(sys.argv[1]) if sys.argv[1:] else 200, name, name == "binomial", -1)
        print(name, table.round(3), sep="\n", flush=True)
