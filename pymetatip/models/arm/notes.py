"""What a reader of an arm-based result should be told about its data and its priors."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from ...results.tables import records
from ...results.text import figure, listing, percent
from ...sweep.anchors import Sweep
from ...sweep.posterior import probabilities
from .model import ArmProblem


def about_data(problem: ArmProblem) -> list[str]:
    """Whether some treatments are never compared, directly or through others."""
    present = (problem.n > 0).astype(int)
    count, group = connected_components(present.T @ present)
    if count == 1:
        return []
    groups = "; ".join(listing(np.array(problem.treatments)[group == g], 30) for g in range(count))
    return [
        f"The network is disconnected: no study links these groups of treatments: {groups}. "
        "Comparisons between groups are not randomised; they set different studies' risks side "
        "by side."
    ]


def about_posterior(
    problem: ArmProblem, sweep: Sweep, tables: dict[str, pd.DataFrame]
) -> list[str]:
    """Where the priors, and not the data, set the answer."""
    notes = []
    if not problem.bounded.all():
        notes.append(
            "The prior for the means, not the data, sets the size of the effect: "
            f"{listing(np.array(problem.treatments)[~problem.bounded])} has no events, or only "
            "events, in every study."
        )
    original, prior = tables["original"], problem.priors.sd
    largest = max(row["upper"] for row in records(original) if row["measure"].startswith("sd"))
    prior_share = np.diff(prior.cdf(np.array([prior.lower, largest])))[0]
    if prior_share > 0.6 or len(problem.n) <= 3:
        notes.append(
            f"The prior rather than the data sets the width of the intervals: {len(problem.n)} "
            f"studies leave the between-study SD open up to {figure(largest, 2)}, and the prior "
            f"{prior} holds it in. Compare other priors with sensitivity()."
        )
    return notes + _about_rho(problem, sweep)


def _about_rho(problem: ArmProblem, sweep: Sweep) -> list[str]:
    posterior, rho = sweep.original.parameter, problem.rho
    assert posterior is not None
    notes = []
    lower, _, upper = posterior.quantiles(probabilities(problem.level))[0]
    if np.diff(rho.prior_cdf(np.array([lower, upper])))[0] > 0.85 * problem.level:
        notes.append(
            "The data say little about rho: its interval is nearly as wide as its prior's."
        )
    before, through = posterior.below(rho.to_line(np.array(rho.search)))[0]
    for share, side, end in (
        (before, "below", rho.search[0]),
        (1 - through, "above", rho.search[1]),
    ):
        if share > 0.1:
            notes.append(
                f"Of rho's posterior, {percent(share)} lies {side} {end:g}, where the search "
                "stopped. Widen rho= to look there."
            )
    return notes
