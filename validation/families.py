"""Writes the JAGS fits of families and covariates: ``python -m validation.families``."""

import json
import tempfile
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import r_json
from pymetatip.data.tables import ARM_COLUMNS, Arms
from pymetatip.sources.loading import load_arms

from .models import problem_of

SAVED = Path(__file__).parents[1] / "tests" / "models" / "families_jags.json"
# JAGS inverts the beta's distribution function at every step. Its chains of means mix slowly.
_ITERATIONS = {"beta-binomial": 20_000, "normal": 1_000_000}
_BCG = (
    "with(metadat::dat.bcg, data.frame(ai = tpos, bi = tneg, ci = cpos, di = cneg, ablat, alloc))"
)
CASES = {
    "hart1999": ("metadat::dat.hart1999[c('x1i', 't1i', 'x2i', 't2i')]", "poisson", None),
    "nielweise2008": ("metadat::dat.nielweise2008[c('x1i', 't1i', 'x2i', 't2i')]", "poisson", None),
    "normand1999": ("metadat::dat.normand1999[-(1:2)]", "normal", None),
    "gibson2002": (
        "na.omit(metadat::dat.gibson2002[c('m1i', 'sd1i', 'n1i', 'm2i', 'sd2i', 'n2i')])",
        "normal",
        None,
    ),
    "nielweise2007": ("metadat::dat.nielweise2007", "beta-binomial", None),
    "egger2001": (
        "with(metadat::dat.egger2001[1:12, ], data.frame(ai, n1i, ci, n2i))",
        "beta-binomial",
        None,
    ),
    "bcg, by latitude": (_BCG, "binomial", ["ablat"]),
    "lau1992, by year": (
        "metadat::dat.lau1992[1:20, c('year', 'ai', 'n1i', 'ci', 'n2i')]",
        "binomial",
        ["year"],
    ),
}
"""R code for the data, the family and the covariates."""


def case_arms(name: str) -> Arms:
    """The data of a case."""
    from rpy2 import robjects

    code, family, covariates = CASES[name]
    kind = {"poisson": "rate", "normal": "mean"}.get(family, "binary")
    return load_arms(robjects.r(code), covariates=covariates, kind=kind)


def priors_of(family: str) -> dict[str, str]:
    """The defaults, but with a normal prior for the effect, which is all that the recipe has."""
    return {} if family == "normal" else {"effect": "Normal(0, 2.8)"}


def jags_fit(arms: Arms, family: str, rho: float | None, iterations: int = 100_000) -> dict:
    """One fit by ``family_recipe.R``, under `priors_of`."""
    problem, table = problem_of(arms, family=family, priors=priors_of(family)), arms.table
    priors, terms = problem.priors, problem.terms
    data = {{"sd": "arm_sd"}.get(name, name): table[name] for name in ARM_COLUMNS[arms.kind]} | {
        "study": pd.factorize(table["study"])[0] + 1,
        "treatment": 1 + (table["treatment"] != arms.reference),
        "terms": terms.matrix,
        "settings": terms.settings,
        "centre": np.eye(terms.matrix.shape[1])[0] * priors.mean.mean,
        "level_sd": priors.mean.sd,
        "effect_sd": priors.effect.sd,
        "sd_prior": astuple(priors.sd),
        "rho_prior": astuple(priors.rho),
    }
    data = {
        k: np.asarray(v).tolist() for k, v in (data | ({} if rho is None else {"rho": rho})).items()
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.json"
        path.write_text(json.dumps({"family": family, "iterations": iterations, "data": data}))
        return r_json(Path(__file__).with_name("family_recipe.R"), path)


if __name__ == "__main__":
    lines = []
    for name, (_, family, _) in CASES.items():
        fit = jags_fit(case_arms(name), family, None, _ITERATIONS.get(family, 100_000))
        lines.append(json.dumps({"case": name, "limits": fit["limits"], "errors": fit["errors"]}))
    SAVED.write_text("[\n" + ",\n".join(lines) + "\n]\n")
