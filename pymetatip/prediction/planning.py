"""How much each outcome still to be had, or one more study, would add."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import engine
from ..sources.planned import PlannedReview
from .simulation import Simulated

MOST_GAPS = 30
_NEW_STUDY = "a new study"


class _Step(NamedTuple):
    action: str
    study: int
    outcomes: list[int]


def with_new_study(review: PlannedReview) -> tuple[np.ndarray, np.ndarray]:
    """Sizes and reporting, with one more study of the median size that reports nothing yet."""
    median = np.ceil(np.median(review.sizes, axis=0))
    return np.vstack([review.sizes, median]), np.vstack([review.reported, [False, False]])


def gaps(review: PlannedReview) -> list[_Step]:
    """Outcomes that a study lacks, or that await extraction; those of the largest studies first."""
    waiting = review.reported & ~review.extracted & review.extracted.any()
    waiting &= review.reported.sum(axis=0) > 1  # without its only study an outcome has no estimate
    steps = [_Step("obtain", i, [r]) for i, r in np.argwhere(~review.reported).tolist()]
    steps += [_Step("extract", i, [r]) for i, r in np.argwhere(waiting).tolist()]
    patients = review.sizes.sum(axis=1)
    return sorted(steps, key=lambda step: -patients[step.study])


def plan(review: PlannedReview, simulated: Simulated, level: float) -> pd.DataFrame:
    """Each step's reduction of each pooled variance, in percent, with all else as in the design."""
    _, design = with_new_study(review)
    new = [_Step("add", len(review.studies), outcomes) for outcomes in ([0, 1], [0], [1])]
    steps = gaps(review)[:MOST_GAPS] + new
    as_designed = simulated.precision(design)

    def reduction(step: _Step) -> np.ndarray:
        changed = design.copy()
        changed[step.study, step.outcomes] ^= True
        ratio = as_designed / simulated.precision(changed)
        return 100 * (1 - (1 / ratio if step.action == "extract" else ratio))

    draws = np.array(engine.in_parallel(reduction, steps))
    lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1)
    studies = [*review.studies, _NEW_STUDY]
    table = pd.DataFrame(
        [
            (s.action, studies[s.study], " and ".join(review.names[r] for r in s.outcomes), name)
            for s in steps
            for name in review.names
        ],
        columns=["action", "study", "added", "outcome"],
    ).assign(
        variance_reduction=draws.mean(axis=1).ravel(), lower=lower.ravel(), upper=upper.ravel()
    )
    return table.sort_values(
        "variance_reduction", ascending=False, ignore_index=True, kind="stable"
    )
