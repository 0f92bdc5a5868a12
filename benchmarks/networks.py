"""A network's sweep beside JAGS refitted at every 0.01 with the published chain lengths."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import pymetatip as mt
from pymetatip.models.arm.nuts import NutsModel
from pymetatip.sources.loading import load_arms
from pymetatip.sweep.anchors import sweep
from pymetatip.sweep.posterior import mc_error
from pymetatip.tipping.arm_analysis import ArmSettings
from validation.networks import network

from .harness import Timing, as_csv, once, r_json

_TIMED_AT = (0.0, 0.5, 0.9)


def jags_fit(arms: pd.DataFrame, rho: float | str) -> dict:
    """One fit by ``network_recipe.R``."""
    with as_csv(arms) as path:
        return r_json(Path(__file__).with_name("network_recipe.R"), path, rho)


def cases() -> Iterator[Timing]:
    """The default call, with both DIC fits; JAGS is timed at three values and scaled up."""
    arms = network("hasselblad1998")
    fits = [jags_fit(arms, rho) for rho in _TIMED_AT]
    seconds, result = once(lambda: mt.tipping_point(arms))
    refits = result.curve["rho"].nunique() + 2

    model = NutsModel(ArmSettings().problem(load_arms(arms)), equal_sds=True)
    against_reference = [i for i, measure in enumerate(model.measures) if measure.decides][:3]
    ours = mc_error(sweep(model).summary_at(np.array(_TIMED_AT)).swapaxes(0, 1))
    errors = ours[:, against_reference], np.array([fit["errors"][:3] for fit in fits])
    ours, theirs = (np.sqrt(np.mean(each**2)) for each in errors)
    yield Timing(
        "Network, dat.hasselblad1998",
        "Python",
        seconds,
        "JAGS",
        refits * np.mean([fit["seconds"] for fit in fits]),
        100,
        f"Monte Carlo error of a log OR's limits {ours:.4f}; JAGS {theirs:.4f}",
    )
