import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from validation.leave_one_out import errors_in_bands

LIMITS = ["lower", "median", "upper"]


@pytest.fixture(scope="module")
def varied(mers):
    return mers.sensitivity()


def test_every_check_that_applies_has_rows(varied):
    counts = varied.summary["check"].value_counts(sort=False).to_dict()
    expected = {
        "original": 1,
        "priors": 8,
        "sd": 1,
        "link": 2,
        "family": 1,
        "intercepts": 1,
        "double_zero": 1,
        "leave_one_out": 8,
    }
    assert counts == expected
    assert (varied.summary["error"] == "").all()
    assert {"reweighted", "refitted"} <= set(varied.summary["computed"])
    assert varied.verdict == "sensitive" and "Without Van Kerkhove 2019" in str(varied)


@pytest.mark.parametrize(
    ("variation", "options", "rows"),
    [
        ("rho Beta(2, 2)", {"priors": {"rho": "Beta(2, 2)"}}, slice(None)),
        ("SDs HalfNormal(1)", {"priors": {"sd": "HalfNormal(1)"}}, slice(None)),
        ("SDs Uniform(0, 5)", {"priors": {"sd": "Uniform(0, 5)"}}, slice(None)),
        ("Probit link", {"link": "probit"}, slice(None)),
        ("Without double-zero studies (4)", {}, slice(4)),
        ("Without Van Kerkhove 2019", {}, slice(1, None)),
    ],
)
def test_a_variation_is_what_a_refit_gives(varied, variation, options, rows):
    options = options | {"priors": varied.settings["priors"] | options.get("priors", {})}
    refit = mt.tipping_point(mt.example("mers")[rows], sd="equal", seed=2, **options)
    row = varied.summary.set_index("variation").loc[variation]
    np.testing.assert_allclose(row[LIMITS].astype(float), refit.original[LIMITS].iloc[0], rtol=0.04)
    assert row["probability"] == pytest.approx(refit.probability, abs=0.015)


def test_leaving_out_a_study_of_masks_is_within_the_bands():
    errors = errors_in_bands(["Pei 2006", "Wang 2020b"], at=[-0.5, 0.5, 0.95])
    assert (errors <= 1).mean() >= 0.9 and errors.max() <= 2


def test_a_variation_that_cannot_be_computed_says_why(trials):
    result = mt.tipping_point(
        trials((3, 30, 6, 30), (0, 40, 0, 40), (None, None, 0, 50)), sd="equal"
    )
    rows = result.sensitivity(["leave_one_out", "single_arm"]).summary.set_index("variation")
    assert rows.loc["Without Trial 1", "verdict"] == "not_assessable"
    assert rows.loc["Without single-arm studies (1)", "median"] == pytest.approx(
        rows.loc["Without Trial 3", "median"]
    )
    two = mt.tipping_point(trials((3, 30, 6, 30), (2, 40, 5, 40)), sd="equal")
    varied = two.sensitivity("leave_one_out")
    assert (varied.summary["error"][1:] != "").all()
    assert "Without Trial 1:" in str(varied)


def test_the_contrast_model_leaves_out_studies_under_one_prior():
    table = pd.DataFrame(
        {"study": list("ABCD"), "yi": [0.1, 0.9, 0.5, 1.4], "sei": [0.2, 0.3, 0.1, 0.4]}
    )
    result = mt.tipping_point(table, model="contrast")
    row = result.sensitivity().summary.iloc[-1]
    priors = {"sd": result.settings["priors"]["sd"]}
    refit = mt.tipping_point(table[:3], model="contrast", priors=priors)
    assert row[LIMITS].tolist() == pytest.approx(refit.original[LIMITS].iloc[0].tolist())


def test_it_saves_draws_and_runs_from_a_saved_result(varied, mers, tmp_path):
    assert mt.load(varied.to_json()).to_json() == varied.to_json()
    assert len(varied.plot(path=tmp_path / "figure.svg").axes) == 3
    varied.report(tmp_path / "report.html")
    again = mt.load(mers.to_json()).sensitivity("sd").summary
    assert again["median"].iloc[1] == varied.summary.query("check == 'sd'")["median"].item()
