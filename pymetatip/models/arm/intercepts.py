"""The same data with a fixed intercept for each study, so that only randomised contrasts count."""

import dataclasses

import numpy as np

from ..distributions import Uniform
from .priors import LARGEST_SD
from .problem import ArmProblem

_VAGUE_SD = 10.0


def with_fixed_intercepts(problem: ArmProblem, sd: float) -> ArmProblem:
    """A problem whose equal-SD model has vague intercepts and tau² = 2 `sd`² (1 - rho).

    Contrasts cannot tell the SD from rho, so it is held at `sd`, in the family's units. Studies
    with one arm, or with no event or non-event, say nothing here and are left out.
    """
    below, above = problem.family.room(problem.y, problem.n)
    telling = (problem.present.sum(axis=1) > 1) & below.any(axis=1) & above.any(axis=1)
    vague = min(_VAGUE_SD * max(sd, 1), LARGEST_SD / 2)
    held = Uniform(*(problem.family.unit * vague * np.array([1, 1.0001])))
    return dataclasses.replace(
        problem.without(np.flatnonzero(~telling).tolist()),
        priors=dataclasses.replace(problem.priors, sd=held, sd_ratio=None),
        contrast_share=(sd / vague) ** 2,
        measure=problem.family.within_study,
        null=None,
    )
