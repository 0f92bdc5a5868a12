"""Rates, means, beta margins and moderators, against JAGS, metafor and brute force."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, ndtr

import pymetatip as mt
from pymetatip.models.arm.quadrature.model import QuadratureModel
from pymetatip.sweep.anchors import sweep
from pymetatip.sweep.posterior import mc_error, probabilities
from tests.models.test_likelihood import STUDIES, evaluate  # noqa: F401
from tests.models.test_nuts import assert_agree
from validation import calibration
from validation.families import CASES, SAVED, case_arms, priors_of
from validation.models import problem_of

LIMITS = ["lower", "median", "upper"]
BCG = 'metafor::escalc("RR", ai = tpos, bi = tneg, ci = cpos, di = cneg, data = metadat::dat.bcg)'


@pytest.mark.parametrize("case", json.loads(SAVED.read_text()), ids=lambda case: case["case"])
def test_each_family_agrees_with_jags(case):
    family = CASES[case["case"]][1]
    measure = {"binomial": "conditional_OR", "beta-binomial": "OR", "poisson": "conditional_IRR"}
    problem = problem_of(
        case_arms(case["case"]),
        family=family,
        priors=priors_of(family),
        measure=measure.get(family, "MD"),
    )
    model = QuadratureModel(problem, equal_sds=True).only_deciding()
    original = sweep(model).original
    effects = problem.family.unit * original.posterior.summary[:, : len(problem.terms.labels)]
    rho = model.parameter.from_line(original.parameter.quantiles(probabilities(0.95)))
    ours = np.concatenate([effects, rho[:, None]], axis=1)
    assert_agree(ours[0] - case["limits"], np.hypot(mc_error(ours), case["errors"]))


@pytest.mark.parametrize(
    ("mu", "sd", "rho"),
    [((-1, -1.5), (0.3, 0.4), 0.6), ((-3, -2), (1, 1.3), -0.5), ((-2, 1), (3, 2.5), 0.95)],
)
def test_beta_margins_are_the_betas_own(evaluate, trials, mu, sd, rho):  # noqa: F811
    problem = problem_of(trials(*STUDIES), family="beta-binomial", priors="paper")
    found = np.exp(evaluate(problem, mu, sd, rho).by_study).mean(axis=1)
    z = np.linspace(-7, 7, 701)
    knots = np.linspace(-10, 10, 4001)
    risks = [
        np.interp(
            eta, knots, stats.beta.ppf(ndtr(knots), 1 / expit(-m) / s**2, 1 / expit(m) / s**2)
        )
        for eta, m, s in zip(
            (z[:, None], rho * z[:, None] + np.sqrt(1 - rho**2) * z), mu, sd, strict=True
        )
    ]
    weights = np.outer(*[stats.norm.pdf(z) * (z[1] - z[0])] * 2)
    exact = [
        np.sum(
            weights
            * np.multiply(*map(stats.binom.pmf, y, n, [r.clip(1e-200) for r in risks], strict=True))
        )
        for y, n in zip(problem.y, problem.n, strict=True)
    ]
    # Those that the parameters make all but impossible lie beyond the warp's knots.
    np.testing.assert_allclose(found, exact, rtol=0.01, atol=1e-9)


def test_beta_margins_integrate_when_nearly_all_risks_are_0_or_1(evaluate, trials):  # noqa: F811
    problem = problem_of(
        trials((46, 202, 31, 55), STUDIES[0]), family="beta-binomial", priors="paper"
    )
    found = np.exp(evaluate(problem, (-0.2, -0.3), (7, 7), -0.99).by_study[0]).mean()
    # Over the two logits, the copula's density times each beta's.
    risk, joint, scores = expit(np.linspace(-4, 4, 801)), [], []
    for mu, y, n in zip((-0.2, -0.3), problem.y[0], problem.n[0], strict=True):
        beta = stats.beta(1 / expit(-mu) / 49, 1 / expit(mu) / 49)
        joint.append(stats.binom.pmf(y, n, risk) * beta.pdf(risk) * risk * (1 - risk) * 0.01)
        scores.append(stats.norm.ppf(beta.cdf(risk)))
    given = stats.norm.pdf(scores[1], -0.99 * scores[0][:, None], np.sqrt(1 - 0.99**2))
    assert found == pytest.approx(joint[0] @ (given / stats.norm.pdf(scores[1])) @ joint[1], 0.02)


def test_the_beta_binomial_sweep_covers_the_whole_range():
    problem = problem_of(mt.example("masks"), family="beta-binomial")
    model = QuadratureModel(problem, equal_sds=True).only_deciding()
    lowest = model.parameter.anchors()[0]
    assert model.parameter.from_line(lowest) == pytest.approx(-0.99)
    assert model.diagnostics({lowest: 0})["effective_points"][0] > 300


@pytest.mark.parametrize("design", ["poisson", "normal", "covariate", "network"])
def test_each_design_is_calibrated(design):
    found = calibration.calibration(24, design, whole_sweep=False)
    assert found["uniform_p"].min() > 0.0005  # some thirty tests in all
    assert found["covers_95"].mean() > 0.85


@pytest.mark.parametrize(
    ("name", "columns", "unit_free", "scaled"),
    [("hart1999", ["time"], "IRR", "IRD"), ("normand1999", ["mean", "sd"], None, "MD")],
)
def test_a_change_of_unit_changes_no_conclusion(name, columns, unit_free, scaled):
    table = case_arms(name).table
    other = table.assign(**{column: 365 * table[column] for column in columns})
    if "mean" in other:
        other["mean"] += 1000
    first, second = (mt.tipping_point(each, reference="control") for each in (table, other))
    assert (first.verdict, first.probability) == (
        second.verdict,
        pytest.approx(second.probability, abs=1e-3),
    )
    before, after = (r.original.set_index("measure")[LIMITS] for r in (first, second))
    factor = 1 / 365 if unit_free else 365
    np.testing.assert_allclose(after.loc[scaled], factor * before.loc[scaled], rtol=1e-3)
    np.testing.assert_allclose(
        after.loc[unit_free or "rho"], before.loc[unit_free or "rho"], rtol=1e-3
    )


def test_a_family_refuses_other_data():
    with pytest.raises(mt.InputError, match="family|time"):
        mt.tipping_point(mt.example("mers"), family="poisson")
    with pytest.raises(mt.InputError, match="Use one of: log"):
        mt.tipping_point(case_arms("hart1999"), link="probit")


@pytest.mark.parametrize("mods", ["~ ablat", "~ alloc", "~ alloc + year", "~ 0 + alloc"])
def test_at_a_fixed_tau_a_meta_regression_is_metafors(mods):
    from rpy2 import robjects

    fit = robjects.r(f"function(...) metafor::rma(yi, vi, mods = {mods}, data = {BCG}, ...)")
    result = mt.tipping_point(fit(), model="contrast")
    for tau in result.curve["tau"].unique()[[0, 33, 200]]:
        refit = fit(tau2=float(tau) ** 2)
        ours = result.curve[result.curve["tau"] == tau].set_index("term")
        expected = np.transpose([np.ravel(refit.rx2(k)) for k in ("ci.lb", "beta", "ci.ub")])
        found = np.log(ours.loc[list(refit.rx2("beta").rownames), LIMITS].to_numpy())
        np.testing.assert_allclose(found, expected, atol=1e-8, rtol=0)
    if mods == "~ alloc":
        subgroup = robjects.r("function(fit) predict(fit, newmods = c(1, 0))$pred")(refit)[0]
        assert np.log(ours.loc["alloc = random", "median"]) == pytest.approx(subgroup, abs=1e-8)
    assert result.sensitivity("leave_one_out").summary["term"].nunique() >= 1


def test_subgroups_recover_their_effects_and_their_difference():
    rng = np.random.default_rng(5)
    table = pd.DataFrame(
        {"study": range(30), "site": ["home", "ward"] * 15, "n_t": 900, "n_c": 900}
    )
    baseline = rng.normal(-1, 0.7, 30)
    table["events_c"] = rng.binomial(900, expit(baseline))
    table["events_t"] = rng.binomial(
        900, expit(baseline - np.where(table["site"] == "ward", 0.8, 0))
    )
    result = mt.tipping_point(table, covariates="site", sd="equal", rho=(0.5, 0.9999))
    found = result.original.set_index(["measure", "term"])
    for row, truth in {
        ("conditional_OR", "site = home"): 1,
        ("conditional_OR", "site = ward"): np.exp(-0.8),
        ("OR_ratio", "site: ward against home"): np.exp(-0.8),
    }.items():
        assert found.loc[row, "lower"] < truth < found.loc[row, "upper"] < 1.25 * truth
    again = mt.load(result.to_json()).sensitivity("intercepts").summary
    assert again.query("check == 'intercepts'")["median"].iloc[-1] == pytest.approx(0.45, abs=0.05)


def test_fixed_intercepts_show_a_leak_across_studies(trials):
    # No trial shows any effect, but the treated arms alone are of people at low risk.
    both = [(30, 100, 30, 100), (45, 150, 44, 150), (61, 200, 60, 200)]
    table = trials(*both, *[(5, 200, None, None)] * 6, *[(None, None, 120, 200)] * 6)
    rows = mt.tipping_point(table, sd="equal", priors="paper").sensitivity("intercepts").summary
    original, fixed = rows.to_dict("records")
    assert original["upper"] < 1
    assert fixed["median"] == pytest.approx(1.02, abs=0.05) and fixed["changed"]


def test_a_slope_that_the_fit_concludes_otherwise_is_said():
    from rpy2 import robjects

    def cautions(method):
        fit = robjects.r(f"metafor::rma(yi, vi, mods = ~ year, data = {BCG}, method = '{method}')")
        return " ".join(mt.tipping_point(fit, model="contrast").cautions)

    assert 'The conclusion on "year" differs' in cautions("EE")
    assert "differs" not in cautions("REML")
