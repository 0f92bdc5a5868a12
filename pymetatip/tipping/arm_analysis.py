"""The arm-based analysis, from checked arms to a result."""

from typing import Any

import numpy as np
import pandas as pd

from ..data.tables import Arms
from ..engine import one_blas_thread
from ..models.arm import notes
from ..models.arm.priors import sources
from ..models.arm.selection import Choice, choose
from ..models.terms import category_orders, with_covariates
from ..results.tables import records, typed_table
from ..sweep import frames
from ..sweep.anchors import Sweep, sweep
from ..sweep.posterior import mc_error
from .arm_setup import ModelKind, arm_problem, computed
from .assembly import MODELS, make_result
from .options import Options
from .own_fit import beside_coefficients, beside_league
from .ranks import ranked
from .result import TippingResult


@one_blas_thread()
def analyse_arms(arms: Arms, options: Options) -> TippingResult:
    """Choose the SD structure, sweep rho, and say what tips."""
    problem, criteria = arm_problem(arms, options), options.criteria(arms)
    family, is_network = problem.family, len(problem.treatments) > 2
    settings = {
        "model": "arm",
        "family": family.name,
        "link": family.link,
        **{name: getattr(options, name) for name in ("sd", "marginal", "method", "seed", "at")},
        "measure": problem.measure,
        "rho": list(problem.rho.search),
        "priors": problem.priors.as_chosen().written(),
        "prior_sources": sources(options.priors, problem.priors, family),
        "priors_chosen": list(options.priors.written()),
        "categories": category_orders(arms.covariates),
        "reference": arms.reference,
        "labels": arms.labels,
        "small_values": options.small_values or arms.small_values,
    }
    cautions = notes.about_data(problem)

    def work(kind: ModelKind) -> tuple[dict[str, pd.DataFrame], Sweep, str]:
        choice = choose(lambda equal: kind(problem, equal), options.sd)
        model = choice.models[choice.selected]
        swept = sweep(model)
        found = frames.tabulate(swept, criteria.thresholds)
        return found | {"models": _models(choice, found)}, swept, model.method

    if problem.says_nothing:
        keys = ["treatment", "comparator"] if is_network else []
        tables = {name: typed_table([], c) for name, c in frames.layouts("rho", keys).items()}
    else:
        tables, swept, settings["method"] = computed(problem, options, work)
        if is_network:
            tables["ranks"] = ranked(_ranks(swept, problem.treatments), settings["small_values"])
        cautions += notes.about_posterior(problem, swept, tables["original"])
        cautions += beside_coefficients(arms.moderators, tables["conclusions"])
        cautions += beside_league(arms.league, tables["conclusions"])
    tables["data"] = with_covariates(arms.table, arms.covariates)
    return make_result(tables, "rho", criteria, settings, list(arms.notes), arms.fit, cautions)


def _models(choice: Choice, selected: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's DIC; and its findings, if it was selected or nearly so."""
    rows = []
    for name, fit in choice.fits.items():
        row = {
            "sd": name,
            "mean_deviance": fit.mean_deviance[0],
            "p_d": fit.p_d[0],
            "dic": fit.dic[0],
            "selected": name == choice.selected,
            "mc_error": mc_error(fit.dic),
        }
        if name == choice.selected:
            row |= _findings(selected)
        elif choice.close:
            row |= _findings(frames.tabulate(sweep(choice.models[name].only_deciding()), (), True))
        rows.append(row)
    return typed_table(rows, MODELS)


def _findings(tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """The verdict, and its estimate if it is about just one."""
    original, conclusions = tables["original"], tables["conclusions"]
    measure = records(conclusions, decides=True)[0]["measure"]
    first, *others = records(original, measure=measure)
    return ({} if others else first) | frames.overall(conclusions)


def _ranks(swept: Sweep, treatments: list[str]) -> pd.DataFrame:
    grid = swept.model.parameter.grid()
    shares = np.concatenate([[swept.original.posterior.extras], swept.extras_at(grid)])
    shares = shares[..., : len(treatments)].clip(0)
    shares /= shares.sum(axis=-1, keepdims=True)
    value, treatment, rank = np.indices(shares.shape).reshape(3, -1)
    return pd.DataFrame(
        {
            "rho": np.append(np.nan, grid)[value],
            "treatment": np.array(treatments, dtype=str)[treatment],
            "rank": rank + 1,
            "probability": shares.ravel(),
        }
    )
