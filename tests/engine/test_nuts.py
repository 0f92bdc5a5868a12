"""The one standard that every NUTS run must meet."""

import numpy as np
import pytest

from pymetatip.engine.nuts import diagnose, is_healthy

NONE_DIVERGENT = np.zeros((4, 1000))


@pytest.fixture
def draws():
    return np.random.default_rng(0).normal(size=(4, 1000, 2))


def test_independent_draws_pass(draws):
    assert is_healthy(diagnose([draws, draws[..., 0]], NONE_DIVERGENT))


def test_a_chain_stuck_at_the_median_fails(draws):
    """Its mean rank is right, so only the folded R-hat sees it."""
    draws[0, :, 1] *= 1e-3
    health = diagnose([draws], NONE_DIVERGENT)
    assert health["rhat"] > 1.4 and not is_healthy(health)


def test_a_chain_that_stands_apart_fails(draws):
    draws[0, :, 1] += 1
    health = diagnose([draws], NONE_DIVERGENT)
    assert health["rhat"] > 1.05 and not is_healthy(health)


@pytest.mark.parametrize(("count", "passes"), [(4, True), (5, False)])
def test_one_divergence_in_a_thousand_is_the_limit(draws, count, passes):
    divergent = np.arange(4000).reshape(4, 1000) < count
    assert is_healthy(diagnose([draws], divergent)) == passes


@pytest.mark.filterwarnings("ignore")
def test_draws_that_are_not_numbers_fail(draws):
    draws[2, 5, 0] = np.nan
    assert not is_healthy(diagnose([draws], NONE_DIVERGENT))


@pytest.mark.filterwarnings("ignore")
def test_a_quantity_that_the_data_fix_is_no_fault_unless_nothing_moves(draws):
    fixed = [np.zeros((4, 1000)), np.full((4, 1000), -0.4)]
    assert diagnose([draws, *fixed], NONE_DIVERGENT) == diagnose([draws], NONE_DIVERGENT)
    assert not is_healthy(diagnose(fixed, NONE_DIVERGENT))
