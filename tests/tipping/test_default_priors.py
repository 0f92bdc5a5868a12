"""The defaults give a sound answer for two to five studies."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pymetatip as mt

LIMITS = ["lower", "median", "upper"]
THREE = [(200, 4000, 400, 4000), (310, 6000, 600, 6000), (40, 300, 78, 300)]


def limits(result, measure="OR"):
    return result.original.set_index("measure").loc[measure, LIMITS].to_numpy(float)


@pytest.fixture(scope="module")
def default():
    return mt.tipping_point(mt.example("mers"))


def test_trials_that_agree_exclude_1_and_three_are_not_fragile(trials):
    assert mt.tipping_point(trials(*THREE[:2])).conclusion == "below"
    result = mt.tipping_point(trials(*THREE))
    assert (result.conclusion, result.verdict) == ("below", "tips_outside")
    assert "The prior rather than the data" in " ".join(result.cautions)


@pytest.mark.parametrize(
    ("rows", "conclusion"),
    [
        ([(0, 400, 1, 400), (0, 50, 0, 50)], "across"),
        ([(0, 100, 6, 100), (0, 120, 8, 120)], "below"),
    ],
)
@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_an_arm_without_events_gets_a_wide_answer(trials, rows, conclusion, link):
    result = mt.tipping_point(trials(*rows), link=link, sd="equal")
    assert result.conclusion == conclusion
    assert limits(result)[2] / limits(result)[0] > 20
    assert "no events in the treated arm" in result.cautions[0]


def test_only_data_that_say_nothing_are_not_assessable(trials):
    for rows in ([(0, 40, 0, 40), (0, 9, 0, 9)], [(5, 5, 9, 9), (7, 7, 8, 8)]):
        result = mt.tipping_point(trials(*rows))
        assert (result.verdict, result.probability) == ("not_assessable", None)
    extreme = trials((5, 5, 0, 9), (7, 7, 0, 8))
    assert mt.tipping_point(extreme, sd="equal", method="quadrature").conclusion == "above"


def test_a_large_effect_overrules_its_prior(trials):
    result = mt.tipping_point(trials((1, 1000, 300, 1000), (2, 1200, 450, 1200)), sd="equal")
    assert limits(result, "conditional_OR")[1] == pytest.approx(3 / 2197 / (750 / 1450), rel=0.4)
    assert "conflict with the prior for the effect" in " ".join(result.cautions)


def test_a_prior_that_pulls_the_effect_is_said_and_can_be_varied(default, trials):
    pulls = "The prior for the effect pulls"
    assert pulls in " ".join(default.cautions)
    rows = default.sensitivity("priors").summary.set_index("variation")
    freed = mt.tipping_point(mt.example("mers"), priors={"mean": "Normal(0, 100)"})
    assert rows.loc["No prior for the effect", "median"] == pytest.approx(limits(freed)[1], 0.03)
    assert limits(freed)[1] < 0.7 * limits(default)[1]
    for result in (freed, mt.tipping_point(trials(*THREE))):
        assert pulls not in " ".join(result.cautions)


def test_a_treatment_without_events_does_not_stop_a_network():
    rows = [
        ("1", "A", 9),
        ("1", "B", 4),
        ("2", "A", 12),
        ("2", "C", 0),
        ("3", "B", 6),
        ("3", "C", 0),
    ]
    table = pd.DataFrame(rows, columns=["study", "treatment", "events"]).assign(n=80)
    result = mt.tipping_point(table, reference="A", sd="equal", rho=(0, 0.99))
    against_a = result.conclusions.query("decides and comparator == 'A'").set_index("treatment")
    assert against_a.loc["C", "conclusion"] == "below"


def test_the_search_runs_to_where_rho_is_likely(default):
    assert default.curve["rho"].unique()[-5:].tolist() == [0.99, 0.995, 0.999, 0.9995, 0.9999]
    at = default.curve.query("rho == 0.5").set_index("measure")["median"]
    assert at["tau"] == pytest.approx(at["sd_c"] * np.sqrt(2 * (1 - 0.5)), rel=1e-3)


def test_the_probability_under_a_uniform_rho_is_a_refits(default):
    priors = default.settings["priors"] | {"rho": "Uniform(-1, 1)"}
    density = mt.tipping_point(mt.example("mers"), sd="equal", priors=priors, seed=2).density
    (start,) = default.ranges.query("measure == 'OR' and criterion == 'interval'")["start"]
    expected = 1 - np.interp(start, density["rho"], density["cumulative"])
    assert default.conclusions["probability_uniform"][0] == pytest.approx(expected, abs=0.005)


def test_data_overrule_the_prior_and_the_result_says_so(trials):
    rows = [(e, 2000, e + 5, 2000) for e in (2, 1900, 15, 1500, 4, 1985, 300, 1, 1700, 40)]
    result = mt.tipping_point(trials(*rows), sd="equal", rho=(0.9, 0.9999))
    assert limits(result, "sd_c")[1] > 3
    assert "conflict with the prior for the between-study SD" in " ".join(result.cautions)
    tight = mt.tipping_point(
        trials(*THREE), sd="equal", priors={"mean": "Normal(1, 0.3)", "sd": "Uniform(0, 0.5)"}
    )
    assert "conflict with the prior for the means" in " ".join(tight.cautions)


def test_many_studies_are_not_told_that_the_prior_decides():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"yi": rng.normal(0, 1.9, 100), "vi": 0.1})
    result = mt.tipping_point(table, model="contrast", priors={"sd": "HalfNormal(1)"})
    assert "rather than the data" not in " ".join(result.notes)


def test_sensitivity_includes_the_papers_priors(default, mers):
    row = default.sensitivity("priors").summary.set_index("variation").loc["The paper's priors"]
    np.testing.assert_allclose(row[LIMITS].astype(float), limits(mers), rtol=0.03)  # one band
    assert row["probability"] == pytest.approx(mers.probability, abs=0.01)


@pytest.mark.parametrize(
    ("measure", "log_tau_squared"),
    [("OR", stats.norm(-2.56, 1.74)), ("SMD", stats.t(5, -3.44, 2.59))],
)
def test_the_contrast_model_has_the_published_priors(measure, log_tau_squared):
    y, v = np.array([0.1, 0.9, 0.5]), np.array([0.04, 0.09, 0.02])
    table = pd.DataFrame({"yi": y, "vi": v})
    result = mt.tipping_point(table, model="contrast", measure=measure)
    logs = np.linspace(-30, 12, 4000)
    w = 1 / (v + np.exp(logs)[:, None])
    mean = (w @ y) / w.sum(axis=1)
    fit = np.log(w).sum(axis=1) - np.log(w.sum(axis=1)) - (w * (y - mean[:, None]) ** 2).sum(axis=1)
    mass = np.exp(fit / 2) * log_tau_squared.pdf(logs)
    ours = np.log(limits(result)) if measure == "OR" else limits(result, measure)
    below = stats.norm.cdf(ours[:, None], mean, w.sum(axis=1) ** -0.5) @ mass / mass.sum()
    np.testing.assert_allclose(below, [0.025, 0.5, 0.975], atol=0.001)
    paper = mt.tipping_point(table, model="contrast", measure=measure, priors="paper")
    pd.testing.assert_frame_equal(paper.original, result.original)
