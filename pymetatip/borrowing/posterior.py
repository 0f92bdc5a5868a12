"""The Bayesian fit: runs ``stan/borrowing_posterior.stan`` and summarises its draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from .. import checks
from ..engine import runner
from ..errors import EngineError, InputError
from ..models.multivariate.batch import Problem

CHAINS, DRAWS = 4, 1000
_MOST_RHAT, _MOST_DIVERGENT = 1.02, 0.005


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
        batches = self.bos.reshape(10 * CHAINS, -1, self.bos.shape[1]).mean(axis=1)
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
    """Sample, and again with shorter steps and longer chains if the first run cannot be trusted."""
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
    for adapt_delta, thin in ((0.9, 1), (0.99, 3)):
        draws = runner.sample(
            "borrowing_posterior",
            data,
            seed=seed,
            chains=CHAINS,
            parallel_chains=runner.cores(),
            iter_warmup=400 * thin,
            iter_sampling=DRAWS * thin,
            thin=thin,
            adapt_delta=adapt_delta,
            sig_figs=12,
        )
        rhat = max(split_rhat(draws[name]) for name in ("psi", "estimate"))
        divergent = float(draws["divergent__"].mean())
        if rhat < _MOST_RHAT and divergent < _MOST_DIVERGENT:
            names = ("psi", "bos", "estimate", "estimate_variance")
            psi, bos, means, variances = (np.concatenate(draws[name]) for name in names)
            return Posterior(psi, bos, means, variances, {"rhat": rhat, "divergent": divergent})
    raise EngineError(
        f"The sampler cannot be trusted on these data (R-hat {rhat:.3f}, {divergent:.1%} of draws "
        'divergent). Narrow the priors, as in priors={"tau": 0.5, "lkj": 2}, or use method="reml".'
    )


def split_rhat(draws: np.ndarray) -> float:
    """The worst split R-hat of the ranks of draws shaped (chain, draw, ...)."""
    halves, length = 2 * draws.shape[0], draws.shape[1] // 2
    pooled = draws.reshape(halves * length, -1)
    ranks = np.array([np.searchsorted(np.sort(column), column) for column in pooled.T])
    ranks = ranks.reshape(-1, halves, length)
    within = ranks.var(axis=2, ddof=1).mean(axis=1)
    between = ranks.mean(axis=2).var(axis=1, ddof=1)
    return float(np.sqrt(1 - 1 / length + between / np.maximum(within, 1e-9)).max())
