"""Rates and means beside JAGS refits; beta margins and covariates beside the plain model."""

import functools
from collections.abc import Iterator

import numpy as np

import pymetatip as mt
from validation.families import CASES, case_arms, jags_fit

from .harness import Timing, seconds

_REFITS = 201


def cases() -> Iterator[Timing]:
    """JAGS is timed at one value of rho and scaled up."""
    for name, (_, family, _) in CASES.items():
        if family in ("poisson", "normal"):
            arms = case_arms(name)
            peer = _REFITS * jags_fit(arms, family, 0.5)["seconds"]
            ours = seconds(functools.partial(mt.tipping_point, arms))
            yield Timing(f"{family.capitalize()}, dat.{name}", "Python", ours, "JAGS", peer, 1000)
    masks = mt.example("masks")
    masks[["a", "b", "c"]] = np.random.default_rng(1).normal(size=(len(masks), 3))
    plain = ("the plain model", seconds(functools.partial(mt.tipping_point, masks)), 0.1)
    for case, options in (
        ("Beta-binomial", {"family": "beta-binomial"}),
        ("Three covariates", {"covariates": ["a", "b", "c"]}),
    ):
        ours = seconds(functools.partial(mt.tipping_point, masks, **options), repeats=1)
        yield Timing(f"{case}, masks", "Python", ours, *plain)
