"""The Stan program, without sampling, against brute-force integrals."""

from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit, logit, ndtr

from pymetatip import engine
from pymetatip.data.tables import Arms
from pymetatip.models.arm.problem import ArmProblem
from pymetatip.models.arm.quadrature.likelihood import Likelihood, Points, random_offsets
from validation.models import problem_of

RISK = {"logit": expit, "probit": ndtr, "cloglog": lambda x: -np.expm1(-np.exp(np.minimum(x, 50)))}
STUDIES = [(12, 100, 30, 90), (0, 40, 3, 35), (0, 20, 0, 50), (9, 9, 8, 9), (4, 30, None, None)]


@pytest.fixture
def evaluate(monkeypatch):
    """Evaluates one point under all 1,024 shifts of the quadrature nodes."""
    # Unbounded means are standardised by their prior alone, so the test can say what they are.
    monkeypatch.setattr(ArmProblem, "bounded", property(lambda self: self.n[0] < 0))

    def run(problem, mu, sd, rho):
        count, sds = 1024, len(sd)
        columns = [
            np.repeat(np.reshape(v, (-1, 1)), count, axis=1) for v in (sd, np.array(mu) / 100)
        ]
        offsets = np.array([[0, 512], [1, 1]])
        points = Points(rho, *columns, np.zeros(count), offsets)
        return Likelihood(problem, sds).evaluate([points], frozenset({"measures", "studies"}))[0]

    return run


@pytest.mark.parametrize("link", RISK)
@pytest.mark.parametrize(
    ("mu", "sd", "rho"), [((-1, -1.5), (1, 1.3), 0.6), ((-3, -2), (4, 3), -0.9)]
)
def test_study_likelihoods_are_unbiased(evaluate, trials, link, mu, sd, rho):
    problem = problem_of(trials(*STUDIES), link=link, priors="paper")
    found = np.exp(evaluate(problem, mu, sd, rho).by_study).mean(axis=1)
    z = np.linspace(-7, 7, 1201)
    x = [mu[0] + sd[0] * z[:, None], mu[1] + sd[1] * (rho * z[:, None] + np.sqrt(1 - rho**2) * z)]
    weights = np.outer(*[stats.norm.pdf(z) * (z[1] - z[0])] * 2)
    risks = [np.clip(RISK[link](each), 1e-200, 1) for each in x]
    exact = [
        np.sum(
            weights * stats.binom.pmf(y[0], n[0], risks[0]) * stats.binom.pmf(y[1], n[1], risks[1])
        )
        for y, n in zip(problem.y, problem.n, strict=True)
    ]
    # One shift is off by up to 20% on an empty cell; over the pool that cancels a hundredfold.
    np.testing.assert_allclose(found, exact, rtol=0.003)


@pytest.mark.parametrize("link", ["logit", "probit"])
@pytest.mark.parametrize("rho", [-0.99, 0.3, 0.999])
def test_empty_and_full_arms_stay_steady_under_a_vast_sd(evaluate, trials, link, rho):
    problem = problem_of(trials((0, 40, 0, 40), (0, 30, 30, 30)), link=link, priors="paper")
    found = np.exp(evaluate(problem, (0, 0), (60, 60), rho).by_study)
    # Each arm is then all but a step, so the likelihood is the mass of a quadrant.
    quadrants = 0.25 + np.array([1, -1]) * np.arcsin(rho) / (2 * np.pi)
    np.testing.assert_allclose(found.mean(axis=1), quadrants, atol=0.03)
    assert (found.std(axis=1) < 0.5 * found.mean(axis=1)).all()


@pytest.mark.parametrize("link", RISK)
@pytest.mark.parametrize(("mu", "sd"), [(-6, 1.5), (-12, 0.5), (-20, 9.5), (0.7, 0.05), (3, 4)])
def test_marginal_risks(evaluate, trials, link, mu, sd):
    found = evaluate(
        problem_of(trials(*STUDIES), link=link, priors="paper"), (mu, 0), (sd, 1), 0.3
    ).measures[0, 0]
    exact, _ = integrate.quad(
        lambda z: RISK[link](mu + sd * z) * stats.norm.pdf(z), -12, 12, epsabs=0, limit=200
    )
    assert found == pytest.approx(logit(exact), abs=2e-4)


@pytest.mark.parametrize("wants", [{"measures", "studies"}, {"moments"}])
def test_points_shared_among_cores_come_back_in_order(trials, monkeypatch, wants):
    rng, likelihood = np.random.default_rng(3), Likelihood(problem_of(trials(*STUDIES)), 1)
    batches = [
        Points(rho, rng.uniform(0.5, 2, (1, n)), rng.normal(size=(2, n)), rng.random(n), offsets)
        for rho, n in ((0.3, 2**12), (0.9, 2**14))
        for offsets in [random_offsets(n, rng)]
    ]
    monkeypatch.setattr(engine, "run", runs := Mock(wraps=engine.run))
    found = []
    for cores in (1, 3):
        with engine.limit_cores(cores):
            found.append([vars(each) for each in likelihood.evaluate(batches, frozenset(wants))])
    assert runs.call_count == 1 + 3
    np.testing.assert_equal(*found)


def test_the_papers_approximation_overstates_a_rare_risk(evaluate, trials):
    exact = problem_of(trials(*STUDIES), priors="paper")
    per_1000 = [
        1000 * expit(evaluate(problem, (-6, 0), (1.5, 1), 0).measures[0, 0])
        for problem in (exact, problem_of(trials(*STUDIES), priors="paper", marginal="paper"))
    ]
    assert np.round(per_1000, 1).tolist() == [7.2, 11.0]


def test_a_new_study_has_the_models_spread(evaluate, trials):
    new = evaluate(problem_of(trials(*STUDIES), priors="paper"), (-1, -1.5), (1, 2), 0.5).measures[
        4
    ]
    assert (new.mean(), new.std()) == pytest.approx((-0.5, np.sqrt(1 + 4 - 2)), abs=0.01)


@pytest.mark.parametrize("rho", [-0.3, 0.6, 0.9999])
@pytest.mark.parametrize(
    ("columns", "density"),
    [
        (
            {"events": [4, 0, 9, 2], "n": [40, 25, 50, 30]},
            lambda arm, x: stats.binom.pmf(arm["events"], arm["n"], expit(x)),
        ),
        (
            # The crude rate is 1, so that Stan's scale is the log rate itself.
            {"events": [4, 0, 9, 2], "time": [4, 2.5, 5, 4]},
            lambda arm, x: stats.poisson.pmf(arm["events"], arm["time"] * np.exp(x)),
        ),
        (
            {"mean": [-1, 0.5, -0.5, 1], "sd": 1, "n": [4, 2, 5, 3]},
            lambda arm, x: stats.norm.pdf(arm["mean"], x, arm["n"] ** -0.5),
        ),
    ],
    ids=["binomial", "poisson", "normal"],
)
def test_three_arms_and_one_in_each_family(evaluate, columns, density, rho):
    table = pd.DataFrame({"study": list("AAAB"), "treatment": list("xyzy"), **columns})
    problem = problem_of(Arms(table, "x"), priors={"mean": "Normal(0, 100)"})
    mu, sd = np.array([-1, -1.5, -0.5]), np.array([1, 1.3, 0.7])
    found = np.exp(evaluate(problem, mu, sd, rho).by_study).mean(axis=1)
    z = np.linspace(-6, 6, 121)
    grid = np.array(np.meshgrid(z, z, z)).reshape(3, -1)
    weights = stats.norm.pdf(grid).prod(axis=0) * (z[1] - z[0]) ** 3
    x = mu[:, None] + sd[:, None] * (np.linalg.cholesky(rho + (1 - rho) * np.eye(3)) @ grid)
    arms = table.to_dict("records")
    three = weights @ np.prod(
        [density(arm, own) for arm, own in zip(arms, x, strict=False)], axis=0
    )
    np.testing.assert_allclose(found, [three, weights @ density(arms[3], x[1])], rtol=0.01)
