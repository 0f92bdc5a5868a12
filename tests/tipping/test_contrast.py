"""The sweeps of tau and of the within-study correlation, against metafor."""

import numpy as np
import pandas as pd
import pytest
from rpy2 import robjects
from scipy import stats

import pymetatip as mt

LIMITS = ["lower", "median", "upper"]
NORMAND = """metafor::escalc("MD", m1i = m1i, sd1i = sd1i, n1i = n1i, m2i = m2i, sd2i = sd2i,
                             n2i = n2i, data = metadat::dat.normand1999)"""
BCG = """metafor::escalc("RR", ai = tpos, bi = tneg, ci = cpos, di = cneg,
                         data = metadat::dat.bcg)"""


@pytest.mark.parametrize(("table", "natural"), [(NORMAND, np.array), (BCG, np.exp)])
def test_at_a_fixed_tau_it_is_metafor(table, natural):
    fit = robjects.r(f"metafor::rma(yi, vi, data = {table})")
    result = mt.tipping_point(fit, model="contrast", level=0.9)
    refit = robjects.r("""function(fit, tau) {
        p <- predict(metafor::rma(fit$yi, fit$vi, tau2 = tau^2), level = 90)
        c(p$ci.lb, p$pred, p$ci.ub, p$pi.lb, p$pi.ub) }""")
    for i in (0, 1, 17, 100, 200):
        row, new = result.curve.iloc[i], result.prediction.iloc[i + 1]
        expected = natural(np.array(refit(fit, float(row["tau"]))))
        np.testing.assert_allclose([*row[LIMITS], *new[["lower", "upper"]]], expected, rtol=1e-5)
    assert "Your fit" in str(result)


def test_the_posterior_is_that_of_a_brute_force_grid():
    y, v = np.array([0.1, 0.9, 0.5, 1.4]), np.array([0.04, 0.09, 0.02, 0.2])
    priors = mt.Priors(mt.Normal(0, 2), mt.HalfNormal(0.7))
    result = mt.tipping_point(pd.DataFrame({"yi": y, "vi": v}), model="contrast", priors=priors)
    mu, tau = np.linspace(-4, 5, 1801), np.linspace(0.001, 4.999, 2500)
    density = np.outer(stats.norm.pdf(mu, 0, 2), stats.norm.pdf(tau, 0, 0.7))
    for yi, vi in zip(y, v, strict=True):
        density *= stats.norm.pdf(yi, mu[:, None], np.sqrt(vi + tau**2))
    density /= density.sum()
    for row, (grid, mass) in enumerate([(mu, density.sum(axis=1)), (tau, density.sum(axis=0))]):
        expected = np.interp([0.025, 0.5, 0.975], mass.cumsum() - mass / 2, grid)
        np.testing.assert_allclose(result.original[LIMITS].iloc[row], expected, atol=0.002)
    start = result.ranges["start"].iloc[0]
    assert result.probability == pytest.approx(density[:, tau > start].sum(), abs=0.002)
    assert result.verdict == "fragile"


@pytest.mark.parametrize("factor", [1e-4, 1e3])
def test_units_change_no_conclusion(factor):
    escalc = robjects.r(NORMAND)
    table = pd.DataFrame({name: np.array(escalc.rx2(name)) for name in ("yi", "vi")})
    days, other = (
        mt.tipping_point(table * [c, c**2], model="contrast", measure="MD") for c in (1, factor)
    )
    assert (other.verdict, other.probability) == (days.verdict, pytest.approx(days.probability))
    np.testing.assert_allclose(other.original[LIMITS], factor * days.original[LIMITS], rtol=1e-6)
    np.testing.assert_allclose(other.ranges["start"], factor * days.ranges["start"], rtol=1e-6)
    with pytest.raises(mt.InputError, match="odds, risk or hazard"):
        mt.tipping_point(table, model="contrast", control_risk=0.1)


@pytest.fixture(scope="module")
def berkey():
    """Fits dat.berkey1998 at a within-study correlation."""
    return robjects.r("""function(rho) {
        d <- metadat::dat.berkey1998
        V <- metafor::vcalc(vi, cluster = trial, obs = outcome, rho = rho, data = d)
        metafor::rma.mv(yi, V, mods = ~ outcome - 1, random = ~ outcome | trial, struct = "UN",
                        data = d) }""")


def test_the_within_study_sweep_is_rma_mv_refitted(berkey):
    result = mt.within_study_tipping(berkey(0.3))
    assert result.settings["assumed"] == 0.3
    for rho in (-0.99, -0.4, 0.3, 0.99):
        fit, ours = berkey(rho), result.curve[result.curve["within_correlation"] == rho]
        expected = np.transpose([np.ravel(fit.rx2(name)) for name in ("ci.lb", "beta", "ci.ub")])
        np.testing.assert_allclose(ours[LIMITS], expected, atol=1e-4)  # metafor's optimiser
        np.testing.assert_allclose(
            ours["bos"], mt.borrowing_of_strength(fit).summary["bos"], atol=0.01
        )
    assert result.density.empty and result.probability is None


def test_where_a_within_study_conclusion_tips(berkey, tmp_path):
    fit = berkey(0.3)
    name, null = list(fit.rx2("beta").rownames)[1], berkey(0.7).rx2("ci.lb")[1]
    outcome = mt.borrowing_of_strength(fit).summary["outcome"][1]
    assert outcome in name
    result = mt.within_study_tipping(fit, null={outcome: null}, search=(0, 0.95))
    (row,) = result.ranges.query("criterion == 'interval'").to_dict("records")
    assert (row["outcome"], row["start"]) == (outcome, pytest.approx(0.7, abs=0.005))
    assert result.verdict == "tips" and np.isnan(row["probability"])
    assert "probability" not in str(result).lower()
    result.report(tmp_path / "report.html")
    assert mt.load(result.to_json()).to_json() == result.to_json()
