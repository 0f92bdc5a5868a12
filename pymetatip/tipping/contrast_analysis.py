"""The contrast-based analysis, from checked effects to a result."""

from typing import Any

import numpy as np

from ..data.tables import Effects
from ..errors import InputError
from ..models.contrast import ContrastModel
from ..models.priors import Priors
from ..results.text import figure
from ..sweep import frames
from ..sweep.anchors import sweep
from ..sweep.criteria import Criteria
from .assembly import make_result
from .result import TippingResult


def analyse_effects(
    effects: Effects, tau: Any, priors: Priors, criteria: Criteria, seed: int
) -> TippingResult:
    """Sweep tau, and say what tips."""
    if priors.rho is not None:
        raise InputError(
            "The contrast-based model has no rho. Give tau's prior as the prior for sd."
        )
    model = ContrastModel(effects, tau, priors, criteria)
    tables = frames.tabulate(sweep(model), criteria.thresholds) | {"data": effects.table}
    settings = {
        "model": "contrast",
        "measure": effects.measure,
        "tau": list(model.parameter.search),
        "priors": {"mean": str(priors.mean or "flat"), "sd": str(model.prior)},
        "priors_chosen": list(priors.written()),
        "seed": seed,
    }
    notes = list(effects.notes)
    largest = tables["original"]["upper"].iloc[-1]
    if np.diff(model.prior.cdf(np.array([model.prior.lower, largest])))[0] > 0.9:
        notes.append(
            f"The prior rather than the data sets the width of the interval: {len(effects.table)} "
            f"studies leave tau open up to {figure(largest, 2)}, and its prior holds it in. "
            "Compare other priors with sensitivity()."
        )
    return make_result(tables, "tau", criteria, settings, notes, effects.fit)
