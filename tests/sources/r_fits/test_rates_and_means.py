"""Fits of rates and of means give their arms; those with no arms give their effects."""

import numpy as np
import pytest

import pymetatip as mt
from pymetatip.data.tables import Arms, Effects
from pymetatip.sources.loading import load_any, load_effects

RATES = """d <- dat.nielweise2008; d$x1i[2] <- d$x2i[2] <- 0
long <- with(d, data.frame(study=rep(study, each=2), trt=c("coated", "control"),
                           xi=c(rbind(x1i, x2i)), ti=c(rbind(t1i, t2i))))
"""
OF_RATES = "x1i=x1i, t1i=t1i, x2i=x2i, t2i=t2i, data=d"
MEANS = """d <- dat.normand1999
long <- with(d, data.frame(study=rep(study, each=2), trt=c("unit", "control"),
                           mi=c(rbind(m1i, m2i)), sdi=c(rbind(sd1i, sd2i)), ni=c(rbind(n1i, n2i))))
"""
OF_MEANS = "m1i=m1i, sd1i=sd1i, n1i=n1i, m2i=m2i, sd2i=sd2i, n2i=n2i, data=d"
METACONT = "metacont(n1i, m1i, sd1i, n2i, m2i, sd2i, data=d"


def assert_arms(r, setup, code, kind, measure):
    arms = load_any(r(setup + code))
    assert (arms.kind, arms.measure) == (kind, measure)
    assert arms.reference.casefold() == "control"
    np.testing.assert_array_equal(arms.table.iloc[:, 2:], r(setup + "as.matrix(long[-(1:2)])"))


@pytest.mark.parametrize(
    ("code", "measure"),
    [
        (f'rma(measure="IRR", {OF_RATES})', "IRR"),
        (f'rma(measure="IRD", {OF_RATES}, add=0.1, to="all")', "IRD"),
        (f'rma.mh(measure="IRR", {OF_RATES})', "IRR"),
        (f'rma.mh(measure="IRD", {OF_RATES})', "IRD"),
        (f'rma.glmm(measure="IRR", method="EE", {OF_RATES})', "IRR"),
        (f'escalc("IRR", {OF_RATES}, drop00=TRUE)', "IRR"),
        (f'rma(yi, vi, data=renamed(escalc("IRD", {OF_RATES}), p="x1i", q="t2i"))', "IRD"),
        (f'rma(c(yi), vi, data=escalc("IRR", {OF_RATES}))', "IRR"),
        (f'to.long("IRR", {OF_RATES})', ""),
        ("metainc(x1i, t1i, x2i, t2i, data=d)", "IRR"),
        ('metainc(x1i, t1i, x2i, t2i, data=d, sm="IRD", random=FALSE)', "IRD"),
        ('metainc(x1i, t1i, x2i, t2i, data=d, method="Cochran", random=FALSE)', "IRR"),
        ("longarm(metainc(x1i, t1i, x2i, t2i, data=d))", ""),
        ("pairwise(trt, event=xi, time=ti, n=0 * ti + 99, studlab=study, data=long)", "IRR"),
        ("metainc(pairwise(trt, event=xi, time=ti, studlab=study, data=long))", "IRR"),
        ('rma(yi, vi, mods=~trt, data=escalc("IRLN", xi=xi, ti=ti, data=long))', "IRR"),
    ],
)
def test_rates(r, code, measure):
    assert_arms(r, RATES, code, "rate", measure)


def test_rates_keep_the_unit_of_the_fit(r):
    code = 'rma(escalc("IRD", x1i=x1i, t1i=t1i / 1000, x2i=x2i, t2i=t2i / 1000, data=d))'
    np.testing.assert_allclose(load_any(r(RATES + code)).table["time"], r(RATES + "long$ti / 1000"))


@pytest.mark.parametrize(
    ("code", "measure"),
    [
        (f'rma(measure="MD", {OF_MEANS})', "MD"),
        (f'rma(measure="ROM", {OF_MEANS}, vtype="AV")', "ROM"),
        (f'escalc("MD", {OF_MEANS}, vtype="HO")', "MD"),
        (f'rma(yi, vi, data=escalc("ROM", {OF_MEANS}))', "ROM"),
        (
            f"""d <- escalc("MD", {OF_MEANS})
            names(d)[3:8] <- outer(1:3, 1:2, sprintf, fmt="v%s_%s"); d""",
            "MD",
        ),
        (f'to.long("MD", {OF_MEANS})', ""),
        (f"{METACONT})", "MD"),
        (f'{METACONT}, sm="ROM", pooledvar=TRUE)', "ROM"),
        (f"longarm({METACONT}))", ""),
        ("pairwise(trt, mean=mi, sd=sdi, n=ni, studlab=study, data=long)", "MD"),
        ("metacont(pairwise(trt, mean=mi, sd=sdi, n=ni, studlab=study, data=long))", "MD"),
        ('escalc("MN", mi=mi, sdi=sdi, ni=ni, data=long)', "MD"),
    ],
)
def test_means(r, code, measure):
    assert_arms(r, MEANS, code, "mean", measure)


def test_a_study_that_meta_dropped_for_an_sd_of_zero_stays_out(r):
    arms = load_any(r(MEANS + f"d$sd1i[1] <- 0; {METACONT}, studlab=source)"))
    assert "Left out, as in the R fit, having an SD of 0: Edinburgh." in arms.notes


def test_standard_errors_are_not_taken_for_the_sds_that_their_names_suggest(r):
    table = r(MEANS + f'escalc("MD", {OF_MEANS.replace("=sd1i", "=sd1i * sqrt(n1i)")})')
    assert isinstance(load_any(table), Effects)
    with pytest.raises(mt.InputError, match="do not give the MD in yi"):
        mt.read_arms(table)


@pytest.mark.parametrize(
    ("code", "measure"),
    [
        (MEANS + f'rma(measure="SMD", {OF_MEANS})', "SMD"),
        (MEANS + f'{METACONT}, sm="SMD", method.smd="Glass")', "SMD"),
        (MEANS + 'pairwise(trt, mean=mi, sd=sdi, n=ni, studlab=study, data=long, sm="SMD")', "SMD"),
        ('metagen(lnHR, selnHR, data=dat.steurer2006, sm="HR")', "HR"),
        ('rma(measure="ZCOR", ri=ri, ni=ni, data=dat.molloy2014)', "ZCOR"),
        ("metacor(ri, ni, data=dat.molloy2014)", "ZCOR"),
        ("rma(yi, vi, data=dat.hackshaw1998)", "OR"),
        ("rma(yi, vi, data=dat.raudenbush1985)", "SMD"),
        ("metaprop(xi, ni, data=dat.pritz1997)", "PLO"),
        ('rma(measure="PLO", xi=xi, ni=ni, data=long)', "PLO"),
        ('escalc("PLO", xi=tpos, ni=nt, data=transform(trials, group=c("old", "new")))', "PLO"),
    ],
)
def test_a_source_with_no_arms_gives_its_own_effects(r, code, measure):
    effects = load_any(r(code))
    assert isinstance(effects, Effects) and effects.measure == measure
    wanted = r(f"x <- {{ {code} }}; c(x[['yi']], x[['TE']])")
    np.testing.assert_array_equal(effects.table["yi"], wanted)


def test_a_study_that_has_an_effect_but_no_counts_is_not_lost(r):
    source = r("d <- es()[1:5, ]; d$tpos[2] <- NA; d$tneg[2] <- NA; rma(d)")
    assert len(load_any(source).table) == 5 and not isinstance(load_any(source), Arms)


def test_another_measure_comes_from_the_means_behind_an_smd(r):
    effects = load_effects(r(MEANS + f'escalc("SMD", {OF_MEANS})'), measure="MD")
    np.testing.assert_array_equal(effects.table["yi"], r(MEANS + "d$m1i - d$m2i"))
