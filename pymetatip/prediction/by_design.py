"""Predictions from a review's study sizes, reporting pattern and event rates."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import checks
from ..data.outcome_pairs import RELATIONS, related_order
from ..data.tables import COUNT_MEASURES
from ..errors import InputError
from ..sources.planned import PlannedReview
from . import planning
from .characteristics import Knowledge, characteristics, known_terms
from .forecast import ABOUT, Forecast, position
from .model import bundled
from .simulation import Calibration, RiskSpread, Simulated, simulate

DRAWS, PLAN_DRAWS = 1000, 200


def predict_by_design(
    review: PlannedReview,
    given_rates: Any,
    relation: str | None,
    subset: Any,
    measure: str | None,
    level: float,
    seed: int,
) -> Forecast:
    """Simulate the review's counts, and calibrate their BoS as the bundled corpus taught."""
    if relation is None and subset is None:
        raise InputError(
            'Say how the two binary outcomes are related: relation="subset" or "exclusive".'
        )
    relation = checks.choice("relation", relation or "subset", RELATIONS)
    measure = checks.choice("measure", measure or "OR", COUNT_MEASURES)
    rates, notes = _rates(review, given_rates)
    order = _order(review, rates, relation, subset)
    if relation == "subset":
        notes.append(f'"{review.names[order[1]]}" was taken as a subset of the other outcome.')
    model = bundled()["design"]
    sizes, reported = planning.with_new_study(review)
    variation, rng = RiskSpread(*model["variation"]), np.random.default_rng(seed)
    ordered = simulate(
        sizes, reported[:, order], rates[order], variation, DRAWS, rng, relation, measure
    )
    simulated = dataclasses.replace(ordered, variance=ordered.variance[..., order])
    draws, calibration = simulated.bos(reported), Calibration(**model["calibration"])
    if (left_out := len(planning.gaps(review)) - planning.MOST_GAPS) > 0:
        notes.append(f"The plan leaves out the {left_out} gaps in the smallest studies.")
    fewer = Simulated(simulated.variance[:PLAN_DRAWS], simulated.correlation[:PLAN_DRAWS])
    unlike = {
        "the outcomes are mutually exclusive (trained on nested ones)": relation != "subset",
        f"the measure is {measure} (trained on OR)": measure != "OR",
    }
    return Forecast(
        names=review.names,
        bos=calibration.predict(draws),
        quantiles=lambda probabilities: calibration.quantiles(draws, probabilities),
        observed=None,
        terms=design_terms(review, rates),
        about={name: model[name] for name in (*ABOUT, "variation")},
        data=review.to_frame(),
        settings={"relation": relation, "measure": measure, "draws": DRAWS},
        notes=[*review.notes, *notes],
        plan=planning.plan(review, fewer, level),
        unlike_training=[difference for difference, applies in unlike.items() if applies],
    )


def design_terms(review: PlannedReview, rates: np.ndarray) -> pd.DataFrame:
    """What is compared with the training range: a row for each outcome."""
    first, second = review.reported.sum(axis=0)
    counted = characteristics(
        [Knowledge((first, second), int(review.reported.all(axis=1).sum()), np.nan)]
    )
    median = np.median(review.sizes.sum(axis=1))
    return known_terms(counted).assign(median_patients=np.full(2, median), rate=rates)


def _rates(review: PlannedReview, given: Any) -> tuple[np.ndarray, list[str]]:
    if not isinstance(given, Mapping | None):
        raise InputError(f'rates must name the outcomes, such as {{"{review.names[0]}": 0.2}}.')
    rates, pooled = review.pooled_rates(), dict(enumerate(review.names))
    for name, rate in (given or {}).items():
        r = position("rates=", name, review.names)
        rates[r] = checks.number(f'The rate of "{name}" (a proportion, such as 0.2)', rate, 0, 1)
        pooled.pop(r, None)
    for r, name in pooled.items():
        if np.isnan(rates[r]):
            raise InputError(
                f'Give a rough event rate for "{name}", such as rates={{"{name}": 0.2}}.'
            )
    notes = [
        f'The rate of "{name}", {rates[r]:.3g}, was pooled from its counts, which have no other '
        "use in the simulation."
        for r, name in pooled.items()
    ]
    return rates, notes


def _order(review: PlannedReview, rates: np.ndarray, relation: str, subset: Any) -> list[int]:
    """The outcomes' positions as the simulation needs them: the subset, or the rarer, last."""
    events, studies = review.events, np.array(review.studies, dtype=object)
    n = np.repeat(review.sizes[:, None], 2, axis=1)
    by_counts = related_order(studies, review.names, events, n, relation)[1]
    counts_tell = relation == "subset" and (abs(events[:, 0] - events[:, 1]) > 0).any()
    last = by_counts if counts_tell else int(rates[1] <= rates[0])
    if subset is not None:
        last = position("subset=", subset, review.names)
        if counts_tell and last != by_counts:
            raise InputError(f'The counts show that "{subset}" is not the subset. Leave it out.')
    # Rates pooled over different studies need not obey the relation; over the same ones they must.
    impossible = rates[last] > rates[1 - last] if relation == "subset" else rates.sum() > 1
    if impossible and review.reported.all():
        raise InputError(
            f"The rates {rates[0]:g} and {rates[1]:g} contradict the relation: a subset cannot be "
            "the commoner outcome, nor exclusive outcomes add up to more than 1. Correct them."
        )
    return [1 - last, last]
