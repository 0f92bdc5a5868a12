import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.models.priors import as_priors
from pymetatip.sources.loading import load_arms
from pymetatip.tipping.arm_analysis import ArmSettings


@pytest.fixture(scope="session")
def trials():
    """Makes a wide table from rows of events_t, n_t, events_c, n_c."""

    def make(*rows):
        table = pd.DataFrame(rows, columns=["events_t", "n_t", "events_c", "n_c"])
        return table.assign(study=[f"Trial {i + 1}" for i in range(len(rows))])

    return make


@pytest.fixture(scope="session")
def problem_of():
    """Makes what the arm-based models take."""

    def make(source, link="logit", priors=None, seed=1):
        settings = ArmSettings(link=link, priors=as_priors(priors), seed=seed)
        return settings.problem(load_arms(source))

    return make


@pytest.fixture(scope="session")
def mers():
    return mt.tipping_point(mt.example("mers"))


@pytest.fixture(scope="session")
def masks():
    return mt.tipping_point(mt.example("masks"))
