"""Every formula against metafor's."""

import numpy as np
import pytest

from pymetatip.data.effect_sizes import ARM_MEASURES, CONTRASTS, effect_size, usual_effect

ARMS = {
    "binary": ("dat.nielweise2007", "ai=ai, n1i=n1i, ci=ci, n2i=n2i", "xi=ci+1, ni=n2i"),
    "rate": ("dat.nielweise2008", "x1i=x1i-1, t1i=t1i, x2i=x2i, t2i=t2i", "xi=x2i+1, ti=t2i"),
    "mean": (
        "dat.normand1999",
        "m1i=m1i, sd1i=sd1i, n1i=n1i, m2i=m2i, sd2i=sd2i, n2i=n2i",
        "mi=m1i, sdi=sd1i, ni=n1i",
    ),
}


def given_and_wanted(r, measure, data, arguments):
    wanted = r(f'e <- escalc("{measure}", {arguments}, data={data}); rbind(e$yi, e$vi)')
    return np.array(r(f"with({data}, rbind({arguments}))")), np.array(wanted)


@pytest.mark.parametrize("kind", ARMS)
def test_contrasts(r, kind):
    for measure in CONTRASTS[kind]:
        arms, wanted = given_and_wanted(r, measure, *ARMS[kind][:2])
        # escalc corrects no zero under a measure that is finite there and has a fixed variance.
        formula = effect_size if measure in ("AS", "IRSD") else usual_effect
        np.testing.assert_allclose(formula(measure, *np.split(arms, 2))[:2], wanted, atol=1e-12)


@pytest.mark.parametrize("kind", ARMS)
def test_single_arms(r, kind):
    for measure in ARM_MEASURES[kind]:
        arm, wanted = given_and_wanted(r, measure, *ARMS[kind][::2])
        np.testing.assert_allclose(effect_size(measure, arm), wanted)
