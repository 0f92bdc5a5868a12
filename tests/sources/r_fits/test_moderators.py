"""A fit's design matrix and coefficients come along, with the variables behind them."""

import numpy as np
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_arms, load_effects

BCG = """d <- escalc("RR", ai=tpos, bi=tneg, ci=cpos, di=cneg, data=dat.bcg, slab=trial)
d$late <- d$year > 1970; d$era <- d$year %/% 25
meta <- function(...)
  eval.parent(substitute(metabin(tpos, tpos + tneg, cpos, cpos + cneg, data=d, ...)))
"""


@pytest.mark.parametrize("load", [load_arms, load_effects])
@pytest.mark.parametrize(
    ("code", "covariates"),
    [
        ("rma(yi, vi, mods=~ablat + alloc, data=d)", ["ablat", "alloc"]),
        ("rma(yi ~ factor(era) + late, vi, data=d, subset=-3, test='knha')", ["era", "late"]),
        ("rma(yi, vi, mods=~alloc - 1, data=d[13:1, ])", ["alloc"]),
        ("rma(yi, vi, mods=~I(ablat - 30), data=d)", ["ablat"]),
        ("rma(yi, vi, mods=ablat, data=d)", ["ablat"]),
        ("rma(yi, vi, mods=~log(ablat), data=d)", ["log(ablat)"]),
        ("rma(yi, vi, mods=~ablat + I(ablat^2), data=d)", ["ablat", "I(ablat^2)"]),
        ("rma(yi, vi, mods=~ablat * late, data=d)", ["ablat", "lateTRUE", "ablat:lateTRUE"]),
        ("rma.mv(yi, vi, mods=~ablat, random=~1|trial, data=d)", ["ablat"]),
        ("metareg(meta(exclude=2), ablat)", ["ablat"]),
    ],
)
def test_the_fits_own_design_and_coefficients(r, load, code, covariates):
    fit = r(BCG + code)
    source = load(fit)
    design, coefficients = source.moderators.design, source.moderators.coefficients
    assert source.fit is None and list(source.covariates) == covariates
    assert list(design) == list(coefficients["term"]) == list(fit.rx2("X").colnames)
    assert (
        list(design.index) == list(source.covariates.index) == list(source.table["study"].unique())
    )
    np.testing.assert_array_equal(design, fit.rx2("X"))
    wanted = [np.ravel(fit.rx2(name)) for name in ("beta", "ci.lb", "ci.ub")]
    np.testing.assert_array_equal(coefficients.iloc[:, 1:].T, wanted)


def test_categories_keep_the_baseline_that_r_used(r):
    code = """d$alloc <- relevel(factor(d$alloc), "systematic")
    rma(yi ~ alloc + factor(era), vi, data=d)"""
    covariates = load_arms(r(BCG + code)).covariates
    assert list(covariates["alloc"].cat.categories) == ["systematic", "alternate", "random"]
    assert list(covariates["era"].cat.categories) == ["77", "78", "79"]


@pytest.mark.parametrize(
    "more", ["", ", tau.common=TRUE", ", random=FALSE", ', method="Peto"', ", overall=FALSE"]
)
def test_metas_subgroups_are_a_moderator(r, more):
    fit = r(BCG + f"meta(subgroup=alloc{more})")
    arms = load_arms(fit)
    assert arms.covariates["alloc"].tolist() == list(r("dat.bcg$alloc"))
    assert list(arms.moderators.design) == ["random", "alternate", "systematic"]
    wanted = fit.rx2("TE.common.w" if "random=" in more else "TE.random.w")
    np.testing.assert_array_equal(arms.moderators.coefficients["estimate"], wanted)
    assert (arms.moderators.subgroup, arms.fit is None) == ("alloc", "overall" in more)


@pytest.mark.parametrize(
    "code",
    [
        "f <- rma(yi, vi, mods=~ablat, data=d); f$X.f[1, 2] <- 0; f",
        "f <- meta(subgroup=alloc); f$subgroup[1] <- 'alternate'; f",
    ],
)
def test_a_design_that_does_not_give_the_coefficients_is_refused(r, code):
    with pytest.raises(mt.InputError, match="not what it was fitted to"):
        load_arms(r(BCG + code))


@pytest.mark.parametrize("load", [load_arms, load_effects])
def test_a_study_without_its_moderator_stays_out(r, load):
    source = load(r("rma(yi, vi, mods=~dose, data=es())"))
    assert "Left out, as in the R fit, lacking a moderator: 王 2020." in source.notes
    assert source.covariates["dose"].tolist()[:3] == [1, 2, 4]


@pytest.mark.parametrize("load", [load_arms, load_effects])
def test_coefficients_turn_with_the_reference(r, load):
    fit = r(BCG + "rma(yi, vi, mods=~ablat, data=d)")
    turned = load(fit, reference="treated").moderators.coefficients
    np.testing.assert_array_equal(turned["lower"], -np.array(fit.rx2("ci.ub")))


def test_covariates_that_are_asked_for_replace_the_fits(r):
    arms = load_arms(r(BCG + "rma(yi, vi, mods=~ablat, data=d, subset=-1)"), covariates=["year"])
    assert arms.covariates["year"].tolist() == list(r("dat.bcg$year[-1]"))
    assert arms.moderators is None


def test_moderators_of_heterogeneity_are_named(r):
    arms = load_arms(r("rma(yi, vi, data=es(), scale=~nt)"))
    assert "heterogeneity has moderators (nt)" in arms.notes[0]


def test_a_formula_is_never_evaluated(r, tmp_path):
    mark = tmp_path / "ran"
    code = f"""f <- rma(yi, vi, mods=~ablat, data=d)
    f$formula.mods <- ~ablat + file.create("{mark}"); f"""
    assert list(load_arms(r(BCG + code)).covariates) == ["ablat"]
    assert not mark.exists()
