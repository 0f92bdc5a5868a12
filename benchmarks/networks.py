"""A network's sweep beside JAGS refitted at every 0.01 with the published chain lengths."""

import functools
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import pymetatip as mt
from pymetatip.models.arm.quadrature.model import QuadratureModel
from pymetatip.sweep.anchors import sweep
from pymetatip.sweep.posterior import mc_error
from pymetatip.tipping.variations import CHECKS
from validation.models import problem_of
from validation.networks import network
from validation.simulation import simulated_network

from .harness import Timing, as_csv, once, peak_memory, r_json

_TIMED_AT = 0.5


def jags_fit(arms: pd.DataFrame, rho: float | str) -> dict:
    """One fit by ``network_recipe.R``."""
    with as_csv(arms) as path:
        return r_json(Path(__file__).with_name("network_recipe.R"), path, rho)


def cases() -> Iterator[Timing]:
    """The default call, with both DIC fits; JAGS is timed at one value and scaled up."""
    mt.tipping_point(mt.example("mers"))
    for name, arms, target in (
        ("dat.hasselblad1998", network("hasselblad1998"), 1000),
        ("dat.dogliotti2014", network("dogliotti2014"), 500),
        ("20 treatments, 200 studies", simulated_network(np.random.default_rng(1), 20, 200), 500),
    ):
        fit = jags_fit(arms, _TIMED_AT)
        seconds, result = once(functools.partial(mt.tipping_point, arms))
        refits = (result.curve["rho"] <= 0.99).groupby(result.curve["rho"]).any().sum() + 2
        peer = ("JAGS", refits * fit["seconds"])
        with as_csv(arms) as path:
            memory = peak_memory("tipping", path)[1]
        others = len(fit["names"]) - 1
        ours, theirs = _error(arms, others), np.sqrt(np.mean(np.square(fit["errors"][:others])))
        remark = f"{memory:.0f} MB; error of a log OR's limits {ours:.4f}, JAGS {theirs:.4f}"
        yield Timing(f"Network, {name}", "Python", seconds, *peer, target, remark)
        if name == "dat.hasselblad1998":
            checks = [check for check in CHECKS if check != "leave_one_out"]
            varied = once(functools.partial(result.sensitivity, checks))[0]
            yield Timing(f"Its sensitivity, {name}", "Python", varied, *peer, target / 10)

    times = {}
    for studies in (50, 100, 200, 400):
        arms = simulated_network(np.random.default_rng(2), 6, studies)
        times[studies] = once(functools.partial(mt.tipping_point, arms))[0]
        peer = ("50 studies", times[50], 50 / studies)
        yield Timing(f"Network, 6 treatments, {studies} studies", "Python", times[studies], *peer)


def _error(arms: pd.DataFrame, others: int) -> float:
    """That of each treatment against the reference, where JAGS was timed."""
    model = QuadratureModel(problem_of(arms), equal_sds=True)
    against_reference = [i for i, measure in enumerate(model.measures) if measure.decides][:others]
    errors = mc_error(sweep(model).summary_at(np.array([_TIMED_AT]))[0])
    return float(np.sqrt(np.mean(errors[against_reference] ** 2)))
