"""What a reader of an arm-based result should be told about its data and its priors."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ...results.text import listing
from ...sweep.anchors import Sweep
from ...sweep.posterior import probabilities
from ..cautions import Update, about_prior
from .priors import SUPPORT
from .problem import ArmProblem

_FEW_STUDIES = 3
_MEANS_CONFLICT = 2.58
_NOTABLE_PULL = 0.5


def about_data(problem: ArmProblem) -> list[str]:
    """Whether some treatments are never compared, directly or through others."""
    present = problem.present.astype(int)
    count, group = connected_components(present.T @ present)
    if count == 1:
        return []
    groups = "; ".join(listing(np.array(problem.treatments)[group == g], 30) for g in range(count))
    return [
        f"The network is disconnected: no study links these groups of treatments: {groups}. "
        "Comparisons between groups are not randomised; they set different studies' risks side "
        "by side."
    ]


def about_posterior(problem: ArmProblem, sweep: Sweep, original: pd.DataFrame) -> list[str]:
    """Where the priors, and not the data, set the answer; and where the two conflict."""
    sds = original.loc[original["measure"].isin(["sd", "sd_t", "sd_c"])]
    typical = np.exp(np.log(sds[["lower", "median", "upper"]].to_numpy()).mean(axis=0))
    few = len(problem.n) <= _FEW_STUDIES
    assert sweep.original.parameter is not None
    rho = problem.rho.from_line(sweep.original.parameter.quantiles(probabilities(problem.level))[0])
    priors, level = problem.priors, problem.level
    return [
        *_about_means(problem, sweep.original.posterior.extras[:, -2:]),
        *about_prior("the between-study SD", priors.sd, SUPPORT, typical, level, few),
        *about_prior("rho", priors.rho, problem.rho.support, rho, level, number=_correlation),
    ]


def _about_means(problem: ArmProblem, moments: np.ndarray) -> list[str]:
    names, found = np.array(problem.treatments), []
    for side, what in ((-1, "no events"), (1, "only events")):
        if (open_ended := problem.open_side == side).any():
            found.append(
                f"The prior for the means, not the data, limits the size of the effect: every "
                f"study has {what} in the {listing(names[open_ended])} arm."
            )
    updates = [Update(mean, square - mean**2) for mean, square in moments]
    conflicts = np.array([abs(update.surprise) > _MEANS_CONFLICT for update in updates])
    pulled = np.array([update.pull > _NOTABLE_PULL for update in updates])
    # Of the others, more is said already.
    pulled = (pulled & ~conflicts & problem.bounded & problem.bounded[0])[1:]
    if problem.priors.effect and pulled.any():
        found.append(
            f"The prior for the effect pulls the difference between {listing(names[1:][pulled])} "
            f"and {names[0]} towards none, as the data are too few to outweigh it."
        )
    if problem.priors.effect and conflicts[1:].any():
        found.append(
            f"The data conflict with the prior for the effect: {listing(names[1:][conflicts[1:]])} "
            f"and {names[0]} differ by more than it expects, and it shrinks that difference."
        )
    elif conflicts.any():
        found.append(
            "The data conflict with the prior for the means: they lie further from its centre "
            "than it expects, and it pulls them towards that."
        )
    return found


def _correlation(value: float) -> str:
    """With the digits that tell it from 1."""
    return f"{value:.{int(np.clip(np.ceil(-np.log10(1 - abs(value) + 1e-12)), 2, 6))}f}"
