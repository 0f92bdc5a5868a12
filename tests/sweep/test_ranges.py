import numpy as np
import pytest
from scipy.special import ndtri

from pymetatip.models.arm.quadrature.lattice import Lattices
from pymetatip.models.arm.quadrature.proposal import Mixture, Proposal
from pymetatip.sweep.posterior import copies, mc_error, summarise
from pymetatip.sweep.ranges import stretches


def test_each_stretch_is_found_with_its_error():
    values = np.linspace(-1, 1, 401)
    margin = 2 * (values**2 - 0.25)[:, None] + copies(0.0, np.sqrt(2) * np.array([-0.02, 0.02]))
    first, second = stretches(values, margin)
    assert (first.start, first.end, second.start, second.end) == pytest.approx((-1, -0.5, 0.5, 1))
    assert first.mc_error == pytest.approx(np.std([-0.02, 0.02], ddof=1) / 2, rel=0.01)  # slope 2
    assert not list(stretches(values, -abs(margin) - 1))


def test_weighted_quantiles_and_their_errors():
    rng = np.random.default_rng(0)
    found = []
    for _ in range(150):
        x = 2 * rng.standard_normal((8, 250))
        found.append(summarise(x[None], np.exp(-3 * x**2 / 8), 0.9).summary[:, 0])
    found = np.array(found).swapaxes(0, 1)
    np.testing.assert_allclose(found[0].mean(axis=0), ndtri([0.05, 0.5, 0.95]), atol=0.01)
    stated = np.sqrt(np.mean(mc_error(found) ** 2, axis=0))
    np.testing.assert_allclose(found[0].std(axis=0), stated, rtol=0.2)  # 3.5 standard errors


def test_extending_a_lattice_gives_the_larger_one():
    lattices = Lattices.random(3, 2, np.random.default_rng(0))
    grown = np.concatenate([lattices.points(0, 128), lattices.points(128, 512)], axis=-1)
    np.testing.assert_allclose(np.sort(grown), np.sort(lattices.points(0, 512)))


@pytest.mark.parametrize("seed", range(3))
def test_a_proposals_stated_density_is_that_of_its_points(seed):
    rng = np.random.default_rng(seed)
    parts = []
    for centre in (-1.5, 1):
        x = rng.standard_normal((3, 600))
        x[1] = x[0] ** 2 / 3 + np.exp(x[0] / 4) * x[1]
        parts.append(Proposal.fitted(x + centre, np.zeros(600), np.array([True, True, seed == 0])))
    uniform = Lattices.random(3, 1, rng).points(0, 2**14)[:, 0]
    x, log_density = Mixture(parts, np.array([0.3, 0.7])).draw(uniform)
    normal = np.exp(-0.5 * ((x - 0.5) ** 2).sum(axis=0)) / (2 * np.pi) ** 1.5
    assert np.mean(normal / np.exp(log_density)) == pytest.approx(1, abs=0.01)
