"""The Bayesian fit: runs ``stan/borrowing_posterior.stan`` and summarises its draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from .. import checks, engine
from ..errors import InputError
from ..models.multivariate.batch import Problem

DRAWS = 1000
_BATCHES = 40


@dataclass(frozen=True, eq=False)
class Posterior:
    """Draws of psi, and of what follows from each. Given psi, the coefficients are normal."""

    psi: np.ndarray
    bos: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    diagnostics: dict[str, float]

    @property
    def estimate(self) -> np.ndarray:
        return self.quantile(0.5)

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(self.variances.mean(axis=0) + self.means.var(axis=0))

    def quantile(self, probability: float) -> np.ndarray:
        """Of each coefficient, from the mixture of normals, which is smoother than draws of it."""

        def solve(means: np.ndarray, sds: np.ndarray) -> float:
            ends = means + sds * special.ndtri(probability)
            return optimize.brentq(
                lambda x: special.ndtr((x - means) / sds).mean() - probability,
                (ends - sds).min(),
                (ends + sds).max(),
                xtol=1e-9 * sds.min(),
            )

        return np.array(list(map(solve, self.means.T, np.sqrt(self.variances.T))))

    def bos_mc_error(self) -> np.ndarray:
        """The Monte Carlo error of each mean BoS, by batch means."""
        batches = self.bos.reshape(_BATCHES, -1, self.bos.shape[1]).mean(axis=1)
        return batches.std(axis=0, ddof=1) / np.sqrt(len(batches))


def chosen_priors(given: Any, names: list[str], problem: Problem) -> dict[str, float]:
    """``tau_NAME`` for each outcome, and ``lkj``: the user's, or else the defaults."""
    priors = {f"tau_{n}": 2 * float(s) for n, s in zip(names, problem.spread(), strict=True)}
    if not isinstance(given, Mapping | None):
        raise InputError('priors must be a mapping, such as {"tau": 0.5, "lkj": 1}.')
    asked = {
        checks.choice("priors", name, ["tau", *priors, "lkj"]): checks.number(name, value, above=0)
        for name, value in (given or {}).items()
    }
    if "tau" in asked:
        priors = dict.fromkeys(priors, asked.pop("tau"))
    return priors | {"lkj": 1.0} | asked


def sample_posterior(problem: Problem, tau_scale: np.ndarray, lkj: float, seed: int) -> Posterior:
    """Sample psi by NUTS, with the coefficients integrated out."""
    n, k = problem.y.shape
    x = problem.design.x if problem.design else np.ones((n, k))
    data = {
        "n": n,
        "K": k,
        "P": x.shape[1],
        "y": np.nan_to_num(problem.y),
        "within": problem.within.reshape(n, -1),
        "x": x,
        "outcome": 1 + (problem.design.outcome if problem.design else np.arange(k)),
        "tau_scale": tau_scale,
        "lkj": lkj,
    }
    chains = engine.sample(
        "borrowing_posterior",
        data,
        seed,
        draws=DRAWS,
        watch=lambda draws: [draws["psi"], draws["estimate"]],
        subject="on these data",
        cure='Narrow the priors, as in priors={"tau": 0.5, "lkj": 2}, or use method="reml".',
        least_adapt_delta=0.95,
        digits=12,  # psi is read back by Stan, and may be nearly singular
    )
    names = ("psi", "bos", "estimate", "estimate_variance")
    psi, bos, means, variances = (np.concatenate(chains.draws[name]) for name in names)
    health = chains.health
    diagnostics = {"rhat": health["rhat"], "divergent": health["divergences"] / health["draws"]}
    return Posterior(psi, bos, means, variances, diagnostics)
