"""Lattices and proposals, on targets that are known exactly."""

import numpy as np
import pytest

from pymetatip.models.arm.quadrature.lattice import Lattices
from pymetatip.models.arm.quadrature.proposal import Proposal, efficiency


@pytest.mark.parametrize("dimensions", [3, 5, 9, 21, 40])
def test_no_two_coordinates_of_a_lattice_move_together(dimensions):
    lattices = Lattices.random(dimensions, 8, np.random.default_rng(dimensions))
    for waves in np.exp(2j * np.pi * lattices.points(0, 512)).swapaxes(0, 1):
        # One that were a shifted or mirrored copy of another would give 1, and not 0.
        np.testing.assert_allclose(waves @ waves.conj().T / 512, np.eye(dimensions), atol=1e-6)
        np.testing.assert_allclose(waves @ waves.T / 512, 0, atol=1e-6)


def test_a_proposal_walks_to_a_distant_target_and_learns_its_correlations():
    rng = np.random.default_rng(1)
    centre, precision = np.array([12, 0, -3, 0, 0, 0]), np.linalg.inv(0.2 * np.eye(6) + 0.8)
    x = rng.normal(size=(6, 1024))
    log_density = -(x**2).sum(axis=0) / 2
    for _ in range(12):
        away = x - centre[:, None]
        log_weight = -np.einsum("ip,ij,jp->p", away, precision, away) / 2 - log_density
        proposal = Proposal.fitted(x, log_weight, np.arange(6) == 0)
        x, log_density = proposal.draw(rng.random(x.shape))
    assert efficiency(log_weight) > 0.5
    np.testing.assert_allclose(x.mean(axis=1), centre, atol=0.25)
    np.testing.assert_allclose(proposal.log_density(x), log_density, atol=1e-8)
