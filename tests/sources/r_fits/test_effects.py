"""Any fit of one estimate a study gives its own estimates and variances."""

import numpy as np
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_effects

MEANS = "m1i=m1i, sd1i=sd1i, n1i=n1i, m2i=m2i, sd2i=sd2i, n2i=n2i, data=dat.normand1999"
METACONT = "n1i, m1i, sd1i, n2i, m2i, sd2i, data=dat.normand1999, studlab=source"


@pytest.mark.parametrize(
    ("code", "measure", "rows"),
    [
        (f'escalc("MD", {MEANS}, slab=source)', "MD", slice(None)),
        (f'rma(measure="MD", {MEANS}, slab=source, subset=-1)', "MD", slice(1, None)),
        (f'd <- escalc("MD", {MEANS}); rma(c(d$yi), d$vi, slab=d$source)', "GEN", slice(None)),
        (f"metacont({METACONT}, exclude=9)", "MD", slice(8)),
        (f'metagen(yi, sqrt(vi), source, data=escalc("MD", {MEANS}))', "GEN", slice(None)),
    ],
)
def test_continuous_outcomes(r, code, measure, rows):
    effects = load_effects(r(code))
    labels = list(r("dat.normand1999$source"))
    yi, vi = np.array(r("with(dat.normand1999, rbind(m1i - m2i, sd1i^2/n1i + sd2i^2/n2i))"))
    assert effects.measure == measure
    assert effects.table["study"].tolist() == labels[rows]
    np.testing.assert_allclose(effects.table[["yi", "vi"]], np.c_[yi, vi][rows])


def test_the_fits_estimate_comes_along(r):
    fit = r(f'rma(measure="SMD", {MEANS})')
    found = load_effects(fit).fit
    assert (found.estimate, found.null) == (fit.rx2("beta")[0], 0)


def test_the_fits_own_correction_is_kept_and_its_gaps_are_listed(r):
    effects = load_effects(r("rma(es(add=0.1, drop00=TRUE))"))
    np.testing.assert_array_equal(effects.table["yi"], np.array(r("es(add=0.1)$yi"))[:5])
    assert "Left out, having no estimate: F, G, H." in effects.notes


@pytest.mark.parametrize(
    ("code", "measure"),
    [
        ("rma(es())", "RR"),
        ("trials", "RD"),
        ("pairwise(trt, event=xi, n=ni, studlab=study, data=long[-13, ])", "RD"),
        ('rma.mv(yi, vi, random=~trt|study, data=escalc("PLO", xi=xi, ni=ni, data=long))', "OR"),
    ],
)
def test_another_measure_is_worked_out_from_the_counts(r, code, measure):
    effects = load_effects(r(code), measure=measure)
    np.testing.assert_allclose(effects.table["yi"], r(f'es("{measure}")$yi[-7]'), atol=1e-12)


def test_a_meta_analysis_of_proportions_is_not_taken_for_arms(r):
    effects = load_effects(r('rma(measure="PLO", xi=tpos, ni=nt, data=trials)'))
    assert (effects.measure, len(effects.table)) == ("PLO", 8)


def test_a_measure_that_needs_counts_is_refused_without_them(r):
    with pytest.raises(mt.InputError, match="are SMDs, and it has no counts"):
        load_effects(r("rma(yi, vi, data=dat.raudenbush1985)"), measure="MD")


def test_correlated_estimates_are_refused(r):
    with pytest.raises(mt.InputError, match="multilevel"):
        load_effects(r("rma.mv(yi, vi, random=~1|district/school, data=dat.konstantopoulos2011)"))
