"""The Bayesian fit: runs ``stan/borrowing_posterior.stan`` and summarises its draws."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, special

from .. import checks, engine
from ..data.linear_model import LinearModel
from ..errors import InputError
from ..models.multivariate.batch import direct_arrays
from ..models.multivariate.components import spread

DRAWS = 1000
_BATCHES = 40


@dataclass(frozen=True, eq=False)
class PsiDraws:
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

        return np.array(list(map(solve, self.means.T, np.sqrt(self.variances.T), strict=True)))

    def bos_mc_error(self) -> np.ndarray:
        """The Monte Carlo error of each mean BoS, by batch means."""
        batches = self.bos.reshape(_BATCHES, -1, self.bos.shape[1]).mean(axis=1)
        return batches.std(axis=0, ddof=1) / np.sqrt(len(batches))


def chosen_priors(given: Any, model: LinearModel) -> dict[str, float]:
    """``tau_NAME`` for each outcome, and ``lkj``: the user's, or else the defaults."""
    priors = {
        f"tau_{name}": 2 * float(spread(model.y[rows], model.variance[rows]))
        for r, name in enumerate(model.outcomes)
        for rows in [model.outcome == r]
    }
    if not isinstance(given, Mapping | None):
        raise InputError('priors must be a mapping, such as {"tau": 0.5, "lkj": 1}.')
    asked = {
        checks.choice("priors", name, ["tau", *priors, "lkj"]): checks.number(name, value, above=0)
        for name, value in (given or {}).items()
    }
    if "tau" in asked:
        priors = dict.fromkeys(priors, asked.pop("tau"))
    return priors | {"lkj": 1.0} | asked


def sample_posterior(model: LinearModel, tau_scale: np.ndarray, lkj: float, seed: int) -> PsiDraws:
    """Sample the covariance of the model's one term, with the coefficients integrated out."""
    (term,), layout, direct = model.terms, model.layout, direct_arrays(model)
    cells, r, s = term.reach()
    count = len(model.targets.names)
    data = direct | {
        "n": len(model.y),
        "K": len(term.levels),
        "P": model.x.shape[1],
        "Q": count,
        "blocks": len(layout.sizes),
        "cells": layout.cell_count,
        "sizes": layout.sizes,
        "xy": np.column_stack([model.x, model.y])[layout.order],
        "targets": model.targets.matrix,
        "within": layout.filled(model.within),
        "links": len(r),
        "to": layout.cell(cells.first, cells.second) + 1,
        "from": r + s * len(term.levels) + 1,
        "weight": cells.value,
        "direct_n": len(direct["direct_study"]),
        "direct_P": len(direct["direct_targets"]) // count,
        "direct_blocks": len(direct["direct_sizes"]),
        "direct_links": len(direct["direct_to"]),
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
    return PsiDraws(psi, bos, means, variances, diagnostics)
