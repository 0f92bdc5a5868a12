"""The arm-based analysis as its users see it."""

import re

import numpy as np
import pytest

import pymetatip as mt
from pymetatip.engine import limit_cores
from pymetatip.models.arm.quadrature.model import QuadratureModel
from validation.models import problem_of
from validation.simulation import simulated_trials

LIMITS = ["lower", "median", "upper"]
THREE = [(10, 100, 22, 100), (15, 120, 25, 110), (4, 60, 11, 70)]


def estimates(result):
    return result.original.set_index("measure")[LIMITS]


def test_frames_have_the_promised_shape(mers):
    names = "OR RR RD risk_t risk_c conditional_OR rho sd_t sd_c tau"
    assert set(mers.original["measure"]) == set(names.split())
    assert mers.curve.query("measure == 'OR'")["rho"].tolist() == [i / 100 for i in range(-99, 100)]
    assert mers.curve.eval("lower < median < upper").all()
    assert np.trapezoid(mers.density["density"], mers.density["rho"]) == pytest.approx(1, abs=0.005)
    assert mers.settings["priors"] == {
        "mean": "Normal(0, 100)",
        "sd": "Uniform(0, 10)",
        "rho": "Uniform(-1, 1)",
    }


@pytest.mark.parametrize("seed", range(4))
def test_curves_ranges_and_verdict_agree(seed):
    rng = np.random.default_rng(seed)
    result = mt.tipping_point(
        simulated_trials(rng, rng.integers(3, 9), sizes=(100, 400)), seed=seed
    )
    ranges = result.ranges.query("criterion == 'interval'")
    ends = [
        ranges.loc[ranges["measure"] == m, ["start", "end"]].to_numpy() for m in ("OR", "RR", "RD")
    ]
    for (name, null), own in zip({"OR": 1, "RR": 1, "RD": 0}.items(), ends, strict=True):
        np.testing.assert_array_equal(own, ends[0])
        curve, original = result.curve[result.curve["measure"] == name], estimates(result).loc[name]
        sides = np.sign(curve[["lower", "upper"]] - null) != np.sign(
            original[["lower", "upper"]] - null
        )
        inside = (curve[["rho"]].to_numpy() >= own[:, 0]) & (curve[["rho"]].to_numpy() <= own[:, 1])
        assert (
            curve["flipped"].tolist() == sides.any(axis=1).tolist() == inside.any(axis=1).tolist()
        )
    assert (result.verdict == "robust") == (len(ends[0]) == 0)


def test_magnitude_ranges_are_where_the_curve_passes_a_threshold(masks):
    curve = masks.curve.query("measure == 'OR'")
    np.testing.assert_allclose(
        curve["relative_change"], curve["median"] / estimates(masks).loc["OR", "median"] - 1
    )
    for threshold in (0.15, 0.3):
        own = masks.ranges.query(
            "measure == 'OR' and criterion == 'magnitude' and threshold == @threshold"
        )
        inside = [((own["start"] <= rho) & (rho <= own["end"])).any() for rho in curve["rho"]]
        assert any(inside)
        assert inside == (abs(curve["relative_change"]) > threshold).tolist()


def test_a_stretchs_probability_is_the_area_under_the_density(mers):
    beyond = mers.density[mers.density["rho"] >= mers.ranges["start"].iloc[0]]
    assert np.trapezoid(beyond["density"], beyond["rho"]) == pytest.approx(
        mers.probability, abs=0.01
    )


def test_swapping_the_arms_inverts_the_odds_ratio(mers):
    swap = {"events_t": "events_c", "events_c": "events_t", "n_t": "n_c", "n_c": "n_t"}
    swapped = mt.tipping_point(mt.example("mers").rename(columns=swap), priors="paper")
    np.testing.assert_allclose(
        1 / estimates(swapped).loc["OR"][::-1],
        estimates(mers).loc["OR"],
        rtol=0.03,  # one band
    )


def test_the_seed_alone_decides_the_result(trials):
    table = trials(*THREE)
    with limit_cores(1):
        alone = mt.tipping_point(table, seed=5)
    with limit_cores(3):
        assert mt.tipping_point(table, seed=5).to_json() == alone.to_json()
    assert not mt.tipping_point(table, seed=6).original.equals(alone.original)


def test_a_narrow_search_leaves_the_prior_alone(mers):
    narrow = mt.tipping_point(mt.example("mers"), priors="paper", rho=(0, 0.955))
    np.testing.assert_allclose(estimates(narrow).loc["rho"], estimates(mers).loc["rho"], atol=0.01)
    assert narrow.curve["rho"].agg(["min", "max"]).tolist() == [0, 0.955]
    assert 0.04 < narrow.probability < 0.08  # from 0.93 to 0.955, not out to 1
    assert "left out 18" in " ".join(narrow.notes)


def test_a_prior_for_rho_reweights_its_density(mers):
    result = mt.tipping_point(
        mt.example("mers"), sd="equal", priors=mers.settings["priors"] | {"rho": mt.Beta(2, 2)}
    )
    at = np.array([-0.5, 0, 0.5, 0.9])
    flat, peaked = (np.interp(at, r.density["rho"], r.density["density"]) for r in (mers, result))
    ratio = peaked / flat / (1 - at**2)
    np.testing.assert_allclose(ratio, ratio.mean(), rtol=0.02)
    narrow = mt.tipping_point(mt.example("mers"), sd="equal", priors={"rho": "uniform(0.2, 0.6)"})
    assert 0.2 < estimates(narrow).loc["rho", "lower"] < estimates(narrow).loc["rho", "upper"] < 0.6


def test_a_decision_threshold_replaces_no_effect(mers):
    result = mt.tipping_point(mt.example("mers"), priors="paper", sd="equal", null={"RR": 2.5})
    assert (result.conclusion, result.conclusions.query("decides")["measure"].item()) == (
        "below",
        "RR",
    )
    curve = result.curve.query("measure == 'RR'")
    assert curve["flipped"].any()
    assert curve["flipped"].equals(curve["upper"] >= 2.5)
    assert result.curve.query("measure == 'OR' and flipped")["rho"].min() > 0.9


def test_an_interval_that_ends_on_the_null_is_borderline(mers):
    def distance(null):
        result = mt.tipping_point(
            mt.example("mers"), priors="paper", sd="equal", rho=(0, 0.1), null={"OR": null}
        )
        found.append(result)
        return estimates(result).loc["OR", "upper"] - null

    found = []
    null = estimates(mers).loc["OR", "upper"]
    null += distance(null)  # the extra points move the end a little
    distance(null)
    assert found[-1].verdict == "borderline"
    assert found[-1].diagnostics["points"].max() >= 8 * 4096


def test_any_level(mers):
    half = mt.tipping_point(mt.example("mers"), priors="paper", sd="equal", level=0.5)
    lower, median, upper = estimates(half).loc["OR"]
    assert median == pytest.approx(estimates(mers).loc["OR", "median"], rel=0.02)
    assert 0.2 < lower < upper < 0.7
    assert "50% credible interval" in str(half)


def test_few_studies_and_a_difference_near_zero_are_said(trials):
    result = mt.tipping_point(trials((10, 100, 20, 100), (20, 100, 10, 100)))
    assert "The prior rather than the data" in result.notes[0]
    assert result.curve.query("measure == 'RD'")["relative_change"].isna().all()
    assert result.ranges.query("measure == 'RD' and criterion == 'magnitude'").empty
    assert "too near zero" in str(result)


def test_single_arm_and_double_zero_studies_count(trials):
    plain = mt.tipping_point(trials(*THREE), sd="equal", priors="paper")
    more = mt.tipping_point(
        trials(*THREE, (0, 90, 0, 90), (40, 60, None, None)), sd="equal", priors="paper"
    )
    assert "1 with one arm and 1 with no events in any arm" in " ".join(str(more).split())
    assert estimates(more).loc["sd_t", "lower"] > 5 * estimates(plain).loc["sd_t", "lower"]


def test_a_hundred_studies_recover_the_truth():
    table = simulated_trials(np.random.default_rng(3), 100, sizes=(100, 300))
    found = estimates(mt.tipping_point(table, sd="equal", rho=(0.5, 0.9)))
    for name, truth in {"conditional_OR": np.exp(-0.4), "rho": 0.7, "sd_t": 1}.items():
        assert found.loc[name, "lower"] < truth < found.loc[name, "upper"]
    assert np.ptp(found.loc["rho"]) < 0.3


def test_both_modes_of_the_sd_are_found(trials):
    # At rho = -0.99 these counts fit an SD near zero, or a vast one. Sampling must find each,
    # whatever the seed: from one alone, the upper limit is near 1 or the median near 7.
    table = trials((0, 25, 0, 25), (0, 35, 0, 35), (2, 30, 0, 30), (6, 51, 5, 42), (6, 30, 4, 30))
    for seed in range(5):
        model = QuadratureModel(problem_of(table, seed=seed, priors="paper"), equal_sds=True)
        (posterior,) = model.posteriors({-2.647: 2}).values()
        _, median, upper = model.spread.scale.natural(posterior.summary[0, -2])
        assert median < 0.5 and upper > 8


@pytest.mark.parametrize(
    "rows", [[(4, 497, 1, 498), (3, 532, 0, 530)], [(59, 244, 1, 132), (7, 36, 0, 31)]]
)
def test_a_tail_that_the_pilot_missed_is_learnt(trials, rows):
    # With one control event the OR has a long upper tail, which some seeds' pilots all but miss.
    for seed in range(1, 7):
        diagnostics = mt.tipping_point(trials(*rows), priors="paper", seed=seed).diagnostics
        assert diagnostics.loc[diagnostics["rho"].abs() <= 0.99, "error_in_bands"].max() <= 0.42
        if diagnostics["points"].max() > 2**14:
            break
    assert diagnostics["points"].max() > 2**14


def test_no_number_is_given_that_cannot_be_made_accurate(monkeypatch, trials):
    monkeypatch.setattr(QuadratureModel, "tolerance", 0.01)
    monkeypatch.setattr("pymetatip.sweep.anchors.LOOSEST_TOLERANCE", 0.01)
    monkeypatch.setattr(QuadratureModel, "most_effort", 2)
    with pytest.raises(mt.EngineError, match="could not be computed accurately"):
        mt.tipping_point(trials(*THREE), sd="equal", method="quadrature")


def test_absolute_effects(masks):
    rd, row = estimates(masks).loc["RD"], masks.absolute.iloc[0]
    assert np.isnan(row["rho"]) and len(masks.absolute) == 200
    assert row[["lower", "per_1000", "upper"]].tolist() == pytest.approx(list(1000 * rd))
    assert row[["nnt_lower", "nnt", "nnt_upper"]].tolist() == pytest.approx(list(-1 / rd))
    given = mt.tipping_point(mt.example("mers"), priors="paper", sd="equal", control_risk=0.2)
    row = given.absolute.iloc[0]
    for risk, ratio in zip(
        0.2 + row[["lower", "per_1000", "upper"]] / 1000, estimates(given).loc["OR"], strict=True
    ):
        assert risk / (1 - risk) / 0.25 == pytest.approx(ratio)
    assert row["nnt_upper"] == np.inf


def test_a_new_study_is_less_certain_than_the_mean_and_more_so_at_low_rho(masks):
    mean = masks.curve.query("measure == 'conditional_OR'").set_index("rho")
    new = masks.prediction.iloc[1:].set_index("rho")
    assert (new["lower"] < mean["lower"]).all() and (new["upper"] > mean["upper"]).all()
    width = np.log(new["upper"] / new["lower"])
    assert width[0.0] > 1.5 * width[0.9]


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_other_links_give_much_the_same_marginal_result(mers, link):
    result = mt.tipping_point(mt.example("mers"), priors="paper", link=link)
    np.testing.assert_allclose(estimates(result).loc["OR"], estimates(mers).loc["OR"], rtol=0.2)
    assert "conditional_OR" not in estimates(result).index
    assert result.prediction.eval("lower < median < upper").all()


def test_a_metafor_fit_goes_in_and_r_data_frames_come_out():
    from rpy2 import robjects

    fit = robjects.r(
        'metafor::rma(measure="RR", ai=tpos, bi=tneg, ci=cpos, di=cneg, data=metadat::dat.bcg)'
    )
    result = mt.tipping_point(fit)
    assert "points" in result.diagnostics and result.data["study"].nunique() == 13
    assert "gives a risk ratio of 0.489 (0.344 to 0.696)" in " ".join(str(result).split())
    frames = result.to_r()
    assert list(robjects.r["class"](frames.rx2("curve"))) == ["data.frame"]
    assert list(frames.rx2("original").rx2("median")) == result.original["median"].tolist()
    assert len(result.plot().axes) == 6


def test_a_fit_that_concludes_otherwise_is_said_first():
    from rpy2 import robjects

    fit = robjects.r(
        'metafor::rma(measure="OR", ai=c(10,15), n1i=c(100,120), ci=c(22,25), n2i=c(100,110))'
    )
    assert (
        str(mt.tipping_point(fit, priors="paper"))
        .split(". ")[1]
        .startswith("This model's conclusion differs")
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"link": "log"}, "logit, probit, cloglog"),
        ({"sd": "same"}, "auto, equal, unequal"),
        ({"level": 95}, "proportion"),
        ({"rho": (0.9, 0.1)}, "must increase"),
        ({"rho": (-1, 1)}, "inside -1 to 1"),
        ({"rho": 0.5}, "two ends"),
        ({"thresholds": 15}, "proportion, such as 0.15"),
        ({"null": 0.8}, "must name its measure"),
        ({"null": {"RR": -1}}, "above 0"),
        ({"null": {"HR": 1}}, "OR, RR, RD"),
        ({"seed": 1.5}, "whole number"),
        ({"tau": (0, 1)}, 'model="contrast"'),
        ({"model": "contrast", "link": "probit"}, 'model="arm"'),
        ({"control_risk": 20}, "proportion"),
        ({"priors": "vague"}, '"paper"'),
        ({"priors": {"sd": "Normal(0, 1)"}}, "HalfNormal(scale)"),
        ({"priors": {"sd": "HalfNormal(-1)"}}, "above 0"),
        ({"priors": {"sd": "Uniform(0, 1000)"}}, "too wide"),
        ({"priors": {"rho": "Uniform(0, 2)"}}, "within -1 to 1"),
        ({"priors": {"rho": "__import__('os')"}}, "Beta(a, b)"),
    ],
)
def test_bad_arguments_name_their_cure(trials, options, message):
    with pytest.raises(mt.InputError, match=re.escape(message)):
        mt.tipping_point(trials(*THREE), **options)
