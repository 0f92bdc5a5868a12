"""The two-arm Stan program, without sampling, against brute-force integrals."""

import dataclasses

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit, logit, ndtr

from pymetatip.models.arm.model import ArmProblem
from pymetatip.models.arm.quadrature.likelihood import BLOCK, Likelihood, Points

RISK = {"logit": expit, "probit": ndtr, "cloglog": lambda x: -np.expm1(-np.exp(np.minimum(x, 50)))}
STUDIES = [(12, 100, 30, 90), (0, 40, 3, 35), (0, 20, 0, 50), (9, 9, 8, 9), (4, 30, None, None)]


@pytest.fixture
def evaluate(monkeypatch):
    """Evaluates one point under all 1,024 shifts of the quadrature nodes."""
    # Unbounded means are standardised by their prior alone, so the test can say what they are.
    monkeypatch.setattr(ArmProblem, "bounded", np.array([False, False]))

    def run(problem, mu, sd, rho):
        count = 8 * BLOCK
        columns = [
            np.repeat(np.reshape(v, (2, 1)), count, axis=1) for v in (sd, np.array(mu) / 100)
        ]
        offsets = np.array([np.arange(8) * BLOCK, np.ones(8, dtype=int)])
        points = Points(rho, *columns, np.zeros(count), offsets)
        return Likelihood(problem, 2).evaluate([points], frozenset({"measures", "studies"}))[0]

    return run


@pytest.mark.parametrize("link", RISK)
@pytest.mark.parametrize(
    ("mu", "sd", "rho"), [((-1, -1.5), (1, 1.3), 0.6), ((-3, -2), (4, 3), -0.9)]
)
def test_study_likelihoods_are_unbiased(evaluate, problem_of, trials, link, mu, sd, rho):
    problem = problem_of(trials(*STUDIES), link)
    found = np.exp(evaluate(problem, mu, sd, rho).by_study).mean(axis=1)
    z = np.linspace(-7, 7, 1201)
    x = [mu[0] + sd[0] * z[:, None], mu[1] + sd[1] * (rho * z[:, None] + np.sqrt(1 - rho**2) * z)]
    weights = np.outer(*[stats.norm.pdf(z) * (z[1] - z[0])] * 2)
    risks = [np.clip(RISK[link](each), 1e-200, 1) for each in x]
    exact = [
        np.sum(
            weights * stats.binom.pmf(y[0], n[0], risks[0]) * stats.binom.pmf(y[1], n[1], risks[1])
        )
        for y, n in zip(problem.events, problem.n, strict=True)
    ]
    # One shift is off by up to 20% on an empty cell; over the pool that cancels a hundredfold.
    np.testing.assert_allclose(found, exact, rtol=0.003)


@pytest.mark.parametrize("link", RISK)
@pytest.mark.parametrize(("mu", "sd"), [(-6, 1.5), (-12, 0.5), (-20, 9.5), (0.7, 0.05), (3, 4)])
def test_marginal_risks(evaluate, problem_of, trials, link, mu, sd):
    found = evaluate(problem_of(trials(*STUDIES), link), (mu, 0), (sd, 1), 0.3).measures[0, 0]
    exact, _ = integrate.quad(
        lambda z: RISK[link](mu + sd * z) * stats.norm.pdf(z), -12, 12, epsabs=0, limit=200
    )
    assert found == pytest.approx(logit(exact), abs=2e-4)


def test_the_papers_approximation_overstates_a_rare_risk(evaluate, problem_of, trials):
    exact = problem_of(trials(*STUDIES))
    per_1000 = [
        1000 * expit(evaluate(problem, (-6, 0), (1.5, 1), 0).measures[0, 0])
        for problem in (exact, dataclasses.replace(exact, approximate_risks=True))
    ]
    assert np.round(per_1000, 1).tolist() == [7.2, 11.0]


def test_a_new_study_has_the_models_spread(evaluate, problem_of, trials):
    new = evaluate(problem_of(trials(*STUDIES)), (-1, -1.5), (1, 2), 0.5).measures[3]
    assert (new.mean(), new.std()) == pytest.approx((-0.5, np.sqrt(1 + 4 - 2)), abs=0.01)
