"""R objects that name their treatments: to.long(), arm-level fits and pairwise()."""

import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_arms

TO_LONG = 'to.long("OR", ai=tpos, bi=tneg, ci=cpos, di=cneg, data={})'
LABELLED = TO_LONG.format("trials[-7, -1], slab=trials$study[-7]")
LONG_LOGITS = f'escalc("PLO", xi=out1, mi=out2, data={LABELLED})'
LOGITS = 'escalc("PLO", xi=xi, ni=ni, data=long)'
PAIRS = "pairwise(trt, event=xi, n=ni, studlab=study, data={}, sm='OR')"
SMOKING = "dat.hasselblad1998"


def in_order(table):
    return table.sort_values(["study", "treatment"], ignore_index=True)


@pytest.mark.parametrize(
    "code",
    [
        TO_LONG.format("trials[-7, ]"),
        TO_LONG.format("trials[-7, ], slab=study, append=FALSE"),
        TO_LONG.format("trials[-7, ], vlong=TRUE"),
        LONG_LOGITS,
        f"""d <- {LONG_LOGITS}
        rma.mv(yi, vi, mods=~group, random=~group|study, struct="UN", data=d)""",
    ],
)
def test_group_1_of_to_long_is_treated(r, code):
    pd.testing.assert_frame_equal(mt.read_arms(r(code)), mt.read_arms(r("trials[-7, ]")))
    assert load_arms(r(code)).reference == "control"


@pytest.mark.parametrize(
    "code",
    [
        LOGITS,
        f"rma.mv(yi, vi, mods=~trt, random=~trt|study, struct='UN', data={LOGITS})",
        f"rma.mv(yi, vi, mods=~trt - 1, random=~1|study, data={LOGITS}, sparse=TRUE)",
        f"rma(yi, vi, mods=~trt + study, data={LOGITS})",
        f"""d <- renamed({LOGITS}, who="study", what="trt", k="xi", m="ni")
        rma.mv(yi, vi, mods=~what, random=~what|who, data=d)""",
        'escalc("PLO", xi=xi, ni=ni, data=long, add=0)',
        'escalc("PFT", xi=xi, ni=ni, data=long)',
    ],
)
def test_arm_level_objects_give_the_raw_counts(r, code):
    pd.testing.assert_frame_equal(mt.read_arms(r(code)), mt.read_arms(r("long")))


@pytest.mark.parametrize("mods", ["~trt", "~trt - 1", "~trt + study"])
def test_an_arm_level_fit_gives_its_odds_ratio_against_the_control(r, mods):
    fit = f"rma.mv(yi, vi, mods={mods}, random=~trt|study, data=d, test='t')"
    found = load_arms(r(f"d <- {LOGITS}; {fit}")).fit
    wanted = r(f"""d <- {LOGITS}; d$trt <- relevel(factor(d$trt), "placebo")
    fit <- {fit.replace(" - 1", "")}; exp(c(fit$b[2], fit$ci.lb[2], fit$ci.ub[2]))""")
    # Two parametrisations of one model agree to the optimiser's tolerance.
    assert [found.estimate, found.lower, found.upper] == pytest.approx(list(wanted), rel=1e-4)


def test_a_moderator_beside_the_treatment_is_a_covariate(r):
    arms = load_arms(
        r(f"""d <- {LOGITS}; d$age <- match(d$study, trials$study)
        rma.mv(yi, vi, mods=~trt + age, random=~trt|study, data=d, subset=study != "A")""")
    )
    assert arms.fit is None
    assert arms.covariates["age"].tolist() == list(range(2, 9))
    assert "A" not in set(arms.table["study"])


@pytest.mark.parametrize(
    "code",
    [
        PAIRS.format(SMOKING),
        f"as.data.frame({PAIRS.format(SMOKING)})",
        f"metabin({PAIRS.format(SMOKING)})",
        f"""d <- escalc("PLO", xi=xi, ni=ni, data={SMOKING})
        rma.mv(yi, vi, mods=~factor(study) + trt, random=~id|study, rho=1/2, data=d)""",
    ],
)
def test_a_network_has_each_arm_once(r, code):
    arms = load_arms(r(code))
    pd.testing.assert_frame_equal(in_order(arms.table), in_order(mt.read_arms(r(SMOKING))))
    assert (arms.reference, arms.fit) == ("no_contact", None)
    assert not any("moderators" in note for note in arms.notes)


def test_pairs_in_either_order_keep_their_treatments(r):
    mixed = "long[c(2, 1, 3, 4, 6, 5, 7:12, 14:15), ]"
    raw = in_order(mt.read_arms(r(mixed)))
    fits = []
    for control in ("drug", "placebo"):
        pairs = PAIRS.format(f"{mixed}, reference.group='{control}'")
        pd.testing.assert_frame_equal(in_order(mt.read_arms(r(pairs))), raw)
        arms = load_arms(r(f"metabin({pairs})"))
        pd.testing.assert_frame_equal(in_order(arms.table), raw)
        assert arms.reference == "placebo"
        fits.append(arms.fit.estimate)
    assert fits[0] == pytest.approx(fits[1]) and fits[0] < 1


def test_reference_group_is_the_control_when_no_name_says_which_is(r):
    pairs = PAIRS.format(
        "transform(long[-13, ], trt=toupper(substr(trt, 1, 1))), reference.group='D'"
    )
    assert load_arms(r(pairs)).reference == "D"


def test_metabin_of_pairs_honours_subset_and_exclude(r):
    fit = f"metabin({PAIRS.format('long[-13, ]')}, subset=studlab != 'A', exclude=studlab == 'E')"
    assert set(mt.read_arms(r(fit))["study"]) == {"Köşüş", "王 2020", "NA", "F", "H"}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (f"metabin({PAIRS.format(SMOKING)}, keepdata=FALSE)", "pairwise object itself"),
        (f"rma.mv(yi, vi, mods=~trt + ni, random=~trt|study, data={LOGITS})", r"moderators \(ni\)"),
        (TO_LONG.format("trials, to='all'"), "continuity correction"),
        (TO_LONG.format("trials, vlong=TRUE") + "[-1, ]", "one row for each outcome"),
        (f"d <- {LOGITS}; rma.mv(d$yi, d$vi)", "Refit it with data="),
    ],
)
def test_refuses_with_the_cause(r, code, message):
    with pytest.raises(mt.InputError, match=message):
        mt.read_arms(r(code))
