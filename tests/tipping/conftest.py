import pytest

import pymetatip as mt


@pytest.fixture(scope="session")
def mers():
    return mt.tipping_point(mt.example("mers"), priors="paper")


@pytest.fixture(scope="session")
def masks():
    return mt.tipping_point(mt.example("masks"), priors="paper")
