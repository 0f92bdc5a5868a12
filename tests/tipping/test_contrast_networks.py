"""Networks brought as netmeta fits, rma.mv fits or tables of contrasts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt

FITS = Path(__file__).parents[1] / "borrowing"
LIMITS = ["lower", "median", "upper"]
SMOKING = """
  suppressMessages(library(metafor))
  wide <- to.wide(metadat::dat.hasselblad1998, "study", "trt", "no_contact", grpvars = 6:7)
  wide <- escalc("OR", ai = xi.1, n1i = ni.1, ci = xi.2, n2i = ni.2, data = wide)
  shared <- function(x) {
    v <- matrix(1 / x$xi.2[1] + 1 / (x$ni.2[1] - x$xi.2[1]), nrow(x), nrow(x))
    `diag<-`(v, x$vi)
  }
  wide_V <- bldiag(lapply(split(wide, wide$study), shared))
  wide <- contrmat(wide, grp1 = "trt.1", grp2 = "trt.2")
  network <- function(...) {
    rma.mv(yi, wide_V, mods = ~ 0 + self_help + ind_counseling + grp_counseling,
           random = ~ comp | study, data = wide, ...)
  }
"""


def at_tau(source, tau, **options):
    result = mt.tipping_point(source, model="contrast", tau=(tau, 2 * tau + 1), **options)
    first = result.curve[result.curve["tau"] == result.curve["tau"].min()]
    return first.set_index(["treatment", "comparator"])[LIMITS]


@pytest.mark.parametrize("name", ["senn2013", "senn2013_rounded", "hasselblad1998_ranked"])
def test_at_its_own_tau_every_comparison_is_netmetas(r, name):
    path = FITS / f"netmeta_{name}.rds"
    own = f"unclass(readRDS('{path}'))"
    found = at_tau(path, r(f"{own}$tau")[0])
    names = list(r(f"rownames({own}$TE.random)"))
    assert len(found) == len(names) * (len(names) - 1) / 2
    places = np.array([[names.index(name) for name in pair] for pair in found.index]).T
    theirs = [
        np.array(r(f"{own}${part}.random"))[tuple(places)] for part in ("lower", "TE", "upper")
    ]
    ours = found if name.startswith("senn") else np.log(found)
    np.testing.assert_allclose(ours, np.transpose(theirs), atol=1e-6)


def test_at_a_fixed_tau_it_is_rma_mv(r):
    found = np.log(at_tau(r(SMOKING + "network(rho = 0.5)"), 0.3)).xs(
        "no_contact", level="comparator"
    )
    theirs = r(SMOKING + "with(network(rho = 0.5, tau2 = 0.09), cbind(ci.lb, beta, ci.ub))")
    ours = found.loc[["self_help", "ind_counseling", "grp_counseling"]]
    np.testing.assert_allclose(ours, np.array(theirs), atol=1e-8)
    with pytest.raises(mt.InputError, match="not the usual network model"):
        mt.tipping_point(r(SMOKING + "network(rho = -0.4)"))


def test_a_netmeta_fit_brings_its_arms_level_subset_and_direction(r):
    result = mt.tipping_point(FITS / "netmeta_hasselblad1998_ranked.rds", sd="equal")
    arms = mt.read_arms(r("subset(metadat::dat.hasselblad1998, study != 6, c(study, trt, xi, ni))"))
    order = ["study", "treatment"]
    pd.testing.assert_frame_equal(
        *(t[list(arms)].sort_values(order, ignore_index=True) for t in (result.data, arms))
    )
    assert (result.parameter, result.settings["level"]) == ("rho", 0.9)
    assert "rank 1 is the best (highest risk)" in str(result)
    # netmeta's own 90% interval for this pair includes 1.
    assert "original fit's for self_help against grp_counseling." in result.cautions[-1]


def test_netmetas_default_direction_is_not_taken_for_a_choice(r):
    result = mt.tipping_point(FITS / "netmeta_hasselblad1998.rds", sd="equal")
    assert "rank 1 is the lowest risk" in str(result)


@pytest.fixture
def contrasts():
    rows = [
        ("Ash", "a", "placebo", -0.5, 0.2),
        ("Ash", "b", "placebo", -0.8, 0.2),
        ("Ash", "a", "b", 0.3, 0.22),
        ("Beech", "placebo", "a", 0.2, 0.1),
        ("Cedar", "b", "a", -0.6, 0.3),
        ("Elm", "c", "b", 0.1, 0.25),
    ]
    return pd.DataFrame(rows, columns=["studlab", "treat1", "treat2", "TE", "seTE"])


def test_row_order_and_direction_change_nothing(contrasts):
    turned = contrasts.rename(columns={"treat1": "treat2", "treat2": "treat1"})
    turned = turned.assign(TE=-turned["TE"]).sample(frac=1, random_state=1)
    first, second = (mt.tipping_point(table, measure="MD") for table in (contrasts, turned))
    pd.testing.assert_frame_equal(first.original, second.original)


def test_it_is_saved_varied_reported_and_reviewed(contrasts, tmp_path):
    mt.tipping_point(contrasts, measure="MD").to_json(tmp_path / "saved.json")
    result = mt.load(tmp_path / "saved.json")
    assert "a network of 4 treatments in 4 studies" in str(result)
    result.report(tmp_path / "report.html")
    varied = result.sensitivity("leave_one_out").summary
    prior = {"sd": result.settings["priors"]["sd"]}
    refit = mt.tipping_point(contrasts[3:], measure="MD", priors=prior).original.iloc[:-1]
    np.testing.assert_allclose(
        varied.query("variation == 'Without Ash'")[LIMITS], refit[LIMITS], atol=1e-3
    )
    assert len(varied.query("variation == 'Without Elm'")) == 3
    review = mt.run_review([contrasts, contrasts], measure="MD", progress=False)
    assert set(review.summary["verdict"]) == {result.verdict}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(2), 'Study "Ash" must have one row for each pair'),
        (lambda t: t.assign(seTE=[0.1, 0.1, 0.9, 1, 1, 1]), 'Study "Ash" .* not positive definite'),
        (lambda t: t.assign(treat2=[*t["treat2"][:5], "d"]), "No study joins"),
    ],
)
def test_a_network_that_cannot_be_right_is_refused(contrasts, change, message):
    with pytest.raises(mt.InputError, match=message):
        mt.tipping_point(change(contrasts))
