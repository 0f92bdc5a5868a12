"""A fit is read from what it used, and the reading gives back its own effects and estimate."""

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_arms, load_effects
from validation import r_fits

CELLS = "ai=tpos, bi=tneg, ci=cpos, di=cneg, data=trials"
META = "tpos, nt, cpos, nc, data=trials, studlab=study"
NISSEN = (
    "ai=treat.infarction, n1i=treat.total, ci=cont.infarction, n2i=cont.total, data=dat.nissen2007"
)
BCG = "ai=tpos, bi=tneg, ci=cpos, di=cneg, data=dat.bcg"
PAIRS = """d <- transform(long[1:10, ], ae=c(9, 2, 8, 3, 7, 4, 6, 5, 1, 0), years=ni * 1:2)
pairs <- function(...) eval.parent(substitute(pairwise(trt, xi, studlab=study, data=d, ...)))
"""
FLEISS = 'x <- read.rm5(system.file("extdata", "Fleiss1993_CR.csv", package="meta")); '


def common_effect(effects):
    weights = 1 / effects.table["vi"]
    mean = np.average(effects.table["yi"], weights=weights)
    return mean + np.array([0, -1.959964, 1.959964]) / np.sqrt(weights.sum())


@pytest.mark.parametrize(
    ("code", "method"),
    [
        (f"rma.peto({NISSEN})", "Peto"),
        (f'rma.mh(measure="OR", {NISSEN})', "Mantel-Haenszel"),
        (f'rma.glmm(measure="OR", method="EE", {NISSEN})', "GLMM"),
    ],
)
def test_rosiglitazone_keeps_the_published_odds_ratio(r, code, method):
    effects = load_effects(r(code))
    assert np.exp(common_effect(effects)).round(2).tolist() == [1.43, 1.03, 1.98]
    assert (effects.fit.method, effects.fit.tau2) == (method, 0)


@pytest.mark.parametrize("measure", [None, "OR"])
def test_rosiglitazone_is_fragile(r, measure):
    result = mt.tipping_point(r(f"rma.peto({NISSEN})"), model="contrast", measure=measure)
    assert result.verdict == "fragile"


def test_another_reference_turns_the_fits_own_effects(r):
    fit = r(f"rma.peto({NISSEN})")
    turned = load_effects(fit, reference="treated")
    np.testing.assert_array_equal(turned.table["yi"], -load_effects(fit).table["yi"])
    assert turned.fit.estimate == pytest.approx(np.exp(common_effect(turned)[0]))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (f'rma.mh(measure="RR", {BCG})', r"gives RR 0.635 \(0.588 to 0.686\).* give RR 0.650"),
        ("rma(yi, vi, weights=nt, data=es())", "weights its studies"),
        ("rma(yi, vi, weighted=FALSE, data=es())", "unweighted"),
        ("rma.mv(yi, vi, W=nt, data=es()[-7, ])", "weights its studies"),
        (f'metabin({META}, method="Inverse", weights=nt)', "weights its studies"),
    ],
)
def test_an_estimate_that_no_effects_give_is_left_to_the_arm_based_model(r, code, message):
    with pytest.raises(mt.InputError, match=message):
        load_effects(r(code))
    assert load_arms(r(code)).fit.method in ("Mantel-Haenszel", "weights")


def test_a_study_with_no_weight_stays_out(r):
    arms = load_arms(r("rma(yi, vi, weights=c(0, 1, 1, 1, 1, 1, 1, 2), data=es())"))
    assert "A" not in set(arms.table["study"])
    assert "Left out, as in the R fit, having no weight: A." in arms.notes


@pytest.mark.parametrize(
    "fit",
    [
        f'rma(measure="OR", {CELLS})',
        f'rma.mh(measure="OR", {CELLS})',
        f'rma.mh(measure="RD", {CELLS})',
        f"rma.peto({CELLS})",
        "rma(yi, vi, weights=nt, data=es())",
        "rma.mv(yi, vi, random=~1|study, data=es(), sparse=TRUE)",
        f"metabin({META})",
        f"metabin({META}, random=FALSE)",
    ],
)
def test_a_fit_whose_numbers_disagree_is_refused(r, fit):
    is_meta = fit.startswith("metabin")
    estimate = "f$TE.random <- f$TE.common <- 1" if is_meta else "f$beta[] <- 1"
    with pytest.raises(mt.InputError, match="reports 1 on the scale of yi, but its studies give -"):
        load_arms(r(f"f <- {fit}; {estimate}; f"))
    count = "f$event.e[2] <- 7" if is_meta else "f$data[2, 2:3] <- f$outdat.f$ai[2] <- 7"
    with pytest.raises(mt.InputError, match="do not give .* for: .*Köşüş"):
        load_arms(r(f"f <- {fit}; {count}; f"))


def test_columns_that_do_not_give_an_unnamed_measure_are_not_trusted(r):
    with pytest.raises(mt.InputError, match="do not give the effect in yi"):
        load_arms(r("rma(sqrt(1:8), 1 / nt, data=trials)"))


@pytest.mark.parametrize("measure", ["OR", "RR", "RD", "PETO"])
@pytest.mark.parametrize("names", ["", 'names(d)[4:7] <- c("p", "q", "u", "v");'])
def test_patients_without_an_event_are_not_taken_for_a_flip(r, measure, names):
    code = f"""d <- dat.egger2001; {names}
    escalc("{measure}", ai=d[[5]] - d[[4]], n1i=d[[5]], ci=d[[7]] - d[[6]], n2i=d[[7]], data=d)"""
    deaths = mt.read_arms(r("dat.egger2001[-(1:3)]"))
    assert mt.read_arms(r(code))["events"].tolist() == (deaths["n"] - deaths["events"]).tolist()


def test_where_rounding_hides_which_it_was_both_cures_work(r):
    table = r('d <- es("OR", flip=TRUE)[1:5, ]; d$yi[] <- round(d$yi, 4); d')
    with pytest.raises(mt.InputError, match="Either it was flipped, or") as refusal:
        load_arms(table)
    cures = [part.partition("}")[0] for part in str(refusal.value).split("columns={")[1:]]
    cures = [dict(pair.split(": ") for pair in c.replace("'", "").split(", ")) for c in cures]
    assert [load_arms(table, cure).table["events"][0] for cure in cures] == [4, 119]


@pytest.mark.parametrize(
    "slab", ["paste(author, year)", 'paste0(author, " (", year, ")")', "trial"]
)
@pytest.mark.parametrize("then", ["d", "rma(d)", "rma(yi, vi, data=d, subset=year > 1950)"])
def test_labels_stay_with_their_rows_when_dplyr_sorts_an_escalc(r, slab, then):
    made = f'd <- escalc("RR", {BCG}, slab={slab})'
    by_dplyr = r(f"{made}; d <- dplyr::arrange(d, yi); {then}")
    by_metafor = r(f"{made}; d <- d[order(d$yi), ]; {then}")
    for load in (load_arms, load_effects):
        pd.testing.assert_frame_equal(load(by_dplyr).table, load(by_metafor).table)


@pytest.mark.parametrize(
    "change", ["as.integer(group)", "as.integer(group) - 1", "as.integer(as.character(group))"]
)
def test_a_numbered_group_of_to_long_is_proved_by_the_counts_or_asked_for(r, change):
    code = f'd <- to.long("OR", {BCG}, append=%s); d$group <- with(d, {change}); d'
    assert load_arms(r(code % "TRUE")).by_study("events")["treated"].tolist()[:3] == [4, 6, 3]
    with pytest.raises(mt.InputError, match="is the control.*reference="):
        load_arms(r(code % "FALSE"))


def test_longarm(r):
    arms = load_arms(r(f"trials <- trials[-7, ]; trials$study[3] <- 'A'; longarm(metabin({META}))"))
    raw = load_arms(r("trials[-7, ]"))
    assert arms.reference == "Control"
    for column in ("events", "n"):
        assert sorted(arms.by_study(column).values.tolist()) == sorted(
            raw.by_study(column).values.tolist()
        )


@pytest.mark.parametrize("order", ["ae1, n1, ae2, n2", "ae2, n2, ae1, n1"])
def test_a_fit_to_another_outcome_of_a_pairwise_table(r, order):
    arms = load_arms(r(f"{PAIRS} metabin({order}, data=pairs(n=ni), sm='OR')"))
    assert arms.by_study("events").to_dict("list") == {
        "placebo": [2, 3, 4, 5, 0],
        "drug": [9, 8, 7, 6, 1],
    }
    assert arms.fit.estimate > 1


@pytest.mark.parametrize(
    "code",
    [
        "metabin(n1 - event1, n1, n2 - event2, n2, data=pairs(n=ni), sm='OR')",
        "escalc('OR', ai=n1 - event1, n1i=n1, ci=n2 - event2, n2i=n2, data=pairs(n=ni))",
    ],
)
def test_the_opposite_outcome_of_a_pairwise_table_is_not_taken_for_exchanged_arms(r, code):
    source = r(PAIRS + code)
    assert load_arms(source).by_study("events")["drug"].tolist() == [119, 300, 228, 1536, 40]
    assert load_effects(source).table["yi"][0] == pytest.approx(np.log(119 * 11 / (4 * 128)))


@pytest.mark.parametrize("fit", ["", "metabin", "metagen"])
def test_pairwise_keeps_its_measure_and_faces_the_control(r, fit):
    source = r(f"{PAIRS} d <- d[c(2, 1, 3:10), ]; {fit}(pairs(n=ni, sm='RR'))")
    effects = load_effects(source)
    assert effects.measure == load_arms(source).measure == "RR"
    wanted = r(f"metabin({META}, subset=1:5, sm='RR')$TE")
    np.testing.assert_allclose(effects.table["yi"], wanted)


def test_a_pairwise_table_of_rates_keeps_its_rate_ratios(r):
    effects = load_effects(
        r(f"{PAIRS} d$xi <- 5; d$ni <- 50; pairs(time=100 / 1:2 + 0 * ni, n=ni)")
    )
    assert effects.measure == "IRR"
    np.testing.assert_allclose(np.exp(effects.table["yi"]), 0.5)


def test_a_review_from_read_rm5_keeps_its_outcomes_apart(r):
    aspirin = load_arms(r(FLEISS + "x"))
    assert aspirin.by_study("events")["treated"].tolist() == [49, 44, 102, 32, 85, 246, 1570]
    survivors = (aspirin.table["n"] - aspirin.table["events"]).tolist()
    for sign_of_a_swap in ("x$swap.events <- TRUE; x", "x$TE <- 1 / x$TE; x"):
        assert load_arms(r(FLEISS + sign_of_a_swap)).table["events"].tolist() == survivors
    assert load_effects(r(FLEISS + "x[x$outcome.no == 2, ]")).measure == "MD"
    with pytest.raises(mt.InputError, match="several analyses: 1.1 .*, 1.2 .*metacr"):
        load_arms(r(FLEISS + 'x$type <- "D"; x'))
    with pytest.raises(mt.InputError, match="does not pool the subgroups of analysis 1.1"):
        load_arms(r(FLEISS + "x$group.no <- 1:2; x$overall <- FALSE; x"))
    assert load_arms(r(FLEISS + "x$group.no <- 1:2; x")).table["study"].nunique() == 7


@pytest.mark.parametrize("read", ['read.rm5("%s.rm5")', 'read.cdir("%s.zip")'])
def test_the_other_files_of_a_review(r, read):
    stem = r('file.path(system.file("extdata", package="meta"), "Fleiss1993")')[0]
    events = load_arms(r(read % stem)).by_study("events")["treated"]
    assert sorted(events) == [32, 44, 49, 85, 102, 246, 1570]


@pytest.mark.parametrize(
    ("code", "null", "level"),
    [
        ('metagen(yi, sqrt(vi), data=es(), sm="OR", null.effect=log(0.8))', np.log(0.8), 0.95),
        ('metaprop(tpos, nt, data=trials, method="Inverse", null.effect=0.2)', np.log(0.25), 0.95),
        ("metamean(nt, tpos, 1 + tpos, data=trials, null.effect=0)", 0, 0.95),
        ("metamean(nt, tpos, 1 + tpos, data=trials)", None, 0.95),
        (f"metabin({META}, level=0.8, level.ma=0.9)", None, 0.9),
        ("rma(yi, vi, mods=~nt, data=es(), level=99)", None, 0.99),
    ],
)
def test_the_fits_null_and_level_come_along(r, code, null, level):
    effects = load_effects(r(code))
    assert (effects.null, effects.level) == (pytest.approx(null), level)


def test_the_users_measure_and_words_come_along(r):
    arms = load_arms(r(f'metabin({META}, label.e="BCG", outclab="Tuberculosis")'))
    assert (arms.measure, arms.labels) == ("RR", {"treated": "BCG", "outcome": "Tuberculosis"})
    by_arm = (
        'rma.mv(yi, vi, mods=~trt, random=~trt|study, data=escalc("PLO", xi=xi, ni=ni, data=long))'
    )
    assert load_arms(r(by_arm)).fit.method == "arm-level"


@pytest.mark.parametrize("data_set", ["dat.nissen2007", "dat.bcg"])
def test_every_way_to_fit_real_counts(data_set):
    for fit in r_fits.recipes()["count_fits"].names:
        if fit not in ("rma.glmm ML", "metabin GLMM"):  # these take seconds each
            found = r_fits.outcomes(data_set, fit)
            assert found["arms"] == r_fits.RIGHT, fit
            assert found["effects"] == r_fits.RIGHT or "contrast-based" in found["effects"], fit


@pytest.mark.parametrize("seed", range(24))
def test_shuffled_subsetted_relabelled_and_swapped_tables(r, seed):
    random = np.random.default_rng(seed)
    n = random.integers(15, 200, (12, 2))
    events = random.binomial(n, random.uniform(0.02, 0.4, (12, 1)))
    names = random.permutation([f"col{letter}" for letter in "abcdef"])
    values = [*events.T, *n.T, random.poisson(9, 12), random.poisson(50, 12)]
    made = ", ".join(f"{name}=c{tuple(x.tolist())}" for name, x in zip(names, values, strict=True))
    labels = [f"Trial {letter}" for letter in random.permutation(list("ABCDEFGHIJKL"))]
    order, dropped = random.permutation(12), random.choice(labels, 3, replace=False)
    first, complement = random.integers(2, size=2)
    a, c = (f"{names[2 + i]} - {names[i]}" if complement else names[i] for i in (first, 1 - first))
    n1, n2, measure = names[2 + first], names[3 - first], random.choice(["OR", "RR", "RD"])
    counts = f'measure="{measure}", ai={a}, n1i={n1}, ci={c}, n2i={n2}, slab=who'
    keep = f"subset=!who %in% c{tuple(dropped.tolist())}"
    shuffled = f"c{tuple((order + 1).tolist())}"
    fit = [
        f"rma({counts}, data=d[{shuffled}, ], {keep})",
        f"rma.mh({counts}, data=d[{shuffled}, ], {keep})",
        f"rma(yi, vi, data=dplyr::slice(escalc({counts}, data=d), {shuffled}), {keep})",
        f'metabin({a}, {n1}, {c}, {n2}, who, d[{shuffled}, ], sm="{measure}", {keep})',
    ][seed % 4]
    arms = load_arms(r(f"d <- data.frame(who=c{tuple(labels)}, {made})[sample(7)]; {fit}"))
    rows = [row for row in order if labels[row] not in dropped]
    wanted = np.stack([n - events if complement else events, n])[:, rows][..., [1 - first, first]]
    assert arms.table["study"].unique().tolist() == [labels[row] for row in rows]
    np.testing.assert_array_equal([arms.by_study("events"), arms.by_study("n")], wanted)
