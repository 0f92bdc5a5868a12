"""Each kind of two-arm R object, in each of its traps, gives the table of its raw counts."""

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_arms

RAW = pd.DataFrame(
    {
        "study": ["A", "Köşüş", "王 2020", "NA", "E", "F", "G", "H"],
        "events_t": [4, 6, 13, 62, 0, 0, 7, 9],
        "n_t": [123, 306, 241, 1598, 40, 25, 57, 9],
        "events_c": [11, 29, 11, 248, 3, 0, None, 12],
        "n_c": [139, 303, 220, 1867, 47, 31, None, 12],
    }
)
CELLS = "ai=tpos, bi=tneg, ci=cpos, di=cneg, data=trials"
SIZES = "ai=tpos, n1i=nt, ci=cpos, n2i=nc, data=trials"
META = "tpos, nt, cpos, nc, data=trials, studlab=study"
GLMM = 'rma.glmm(measure="OR", method="EE", '
UNKNOWN = 'renamed(es("{}")[-(7:8)], w="tpos", x="tneg", y="cpos", z="cneg")'


def assert_raw(table, without=()):
    pd.testing.assert_frame_equal(table, mt.read_arms(RAW.drop(index=list(without))))


@pytest.mark.parametrize(
    "code",
    [
        "trials",
        "tibble::as_tibble(trials)",
        "transform(trials, study=factor(study), tpos=factor(tpos), cpos=factor(cpos))",
        "structure(trials[-1], row.names=trials$study)",
        "es()",
        'es("RR", slab=study, add=0)',
        'es("RD", to="all")',
        'es("PETO", drop00=TRUE)',
        'es("AS")',
        'es("PHI")',
        'es(add=0.25, to="all")',
        'es("RR", vtype="AV")',
        'es(var.names=c("lor", "v"))',
        "es(flip=TRUE)",
        'es("RR", flip=TRUE)',
        f'rma(measure="OR", {CELLS})',
        f'rma(measure="RR", {SIZES}, slab=study, to="all", drop00=TRUE)',
        f'rma(measure="OR", {CELLS}, add=0)',
        f'rma(measure="OR", {CELLS}, mods=~nt)',
        f'rma(measure="OR", {CELLS}, slab=study, outlist="nodata")',
        'with(trials, rma(measure="OR", ai=tpos, bi=tneg, ci=cpos, di=cneg, slab=study))',
        "rma(yi, vi, data=es())",
        "rma(es(drop00=TRUE, slab=study))",
        'rma(yi, sei=sqrt(vi), data=es("RD"))',
        "rma(round(yi, 4), round(vi, 4), data=es())",
        'rma(as.vector(yi), vi, data=es("RR"))',
        "rma(yi, vi, data=es(flip=TRUE))",
        f"rma(yi, vi, data={UNKNOWN.format('RR')})",
        'rma(yi, vi, data=renamed(es()[-c(3, 5)], x1="tpos", x2="cpos", m1="nt", m2="nc"))',
        "rma.mv(yi, vi, random=~1|study, data=es())",
        "robust(rma(yi, vi, data=es()), cluster=study)",
        f'rma.mh(measure="OR", {CELLS})',
        f'rma.mh(measure="RR", {SIZES}, drop00=c(TRUE, TRUE))',
        f"rma.peto({CELLS})",
        f"rma.peto({CELLS}, drop00=c(TRUE, TRUE))",
        f"{GLMM}{CELLS})",
        f"{GLMM}{SIZES})",
        f"{GLMM}{CELLS}, drop00=FALSE, slab=study, outlist='nodata')",
        f"{GLMM}ai=tpos, n1i=tpos+tneg, ci=cpos, n2i=cpos+cneg, data=trials)",
        f"with(trials, (function(...) {GLMM}...))({CELLS}))",
        f"metabin({META})",
        "metabin(tpos, nt, cpos, nc, data=trials)",
        f'metabin({META}, keepdata=FALSE, method.incr="all", sm="OR")',
        f"metabin({META}, cluster=study, method='Inverse')",
        f"metareg(metabin({META}), nt)",
        f'metabin({META}, incr="TACC", MH.exact=TRUE, random=FALSE)',
        f'metabin({META}, sm="RD", incr=0.1, random=FALSE, subgroup=nt > 100)',
        f'rma.mh(measure="OR", {CELLS}, add=c(0.25, 0.5), to=c("all", "if0all"))',
        f'rma.peto({CELLS}, add=c(0.5, 0.5), to=c("only0", "only0"))',
        f'metabin({META}, method.incr="if0all", random=FALSE, subgroup=nt > 100)',
        f"metabin({META}, subgroup=c(1, 1, 1, 2, 2, 3, 4, 5))",
        f'metabin({META}, method="Inverse", weights=nt, subgroup=nt > 100)',
        f'metabin({META}, sm="OR", incr=0)',
        'es("YUQ")',
        'es("OR2DN")',
    ],
)
def test_gives_the_raw_counts(r, code):
    assert_raw(mt.read_arms(r(code)))


@pytest.mark.parametrize(
    "code",
    [
        "es(subset=-c(2, 4))",
        "es()[-c(2, 4), ]",
        "es(include=-c(2, 4), d=trials[-7, ])",
        f'rma(measure="OR", {CELLS}, subset=-c(2, 4))',
        "rma(yi, vi, data=es(subset=-2), subset=study != 'NA')",
        f'rma.mh(measure="OR", {CELLS}, subset=c(1, 3, 5:8))',
        f"{GLMM}{SIZES}, subset=-c(2, 4))",
        f"metabin({META}, subset=1:8 != 2, exclude=study == 'NA')",
        "metabin(tpos, nt, cpos, nc, data=trials, subset=c(1, 3:8), exclude=4)",
    ],
)
def test_honours_subset_and_exclude(r, code):
    assert_raw(mt.read_arms(r(code)), without=[1, 3, 6] if "include" in code else [1, 3])


@pytest.mark.parametrize("more", ["", ", studlab=study, keepdata=FALSE"])
def test_labels_follow_a_subset_that_reorders(r, more):
    table = mt.read_arms(r(f"metabin(tpos, nt, cpos, nc, data=trials, subset=c(5, 1, 3){more})"))
    pd.testing.assert_frame_equal(table, mt.read_arms(RAW.loc[[4, 0, 2]]))


def test_reads_an_rds_file(r, tmp_path):
    path = tmp_path / "a fit é.RDS"
    r("saveRDS")(r("rma(yi, vi, data=es())"), str(path))
    assert_raw(mt.read_arms(path))


@pytest.mark.parametrize("code", [f"{GLMM}{CELLS})", "rma(es(drop00=TRUE))"])
def test_lists_the_studies_that_come_back(r, code):
    notes = " ".join(load_arms(r(code)).notes)
    assert "(double-zero): F, H." in notes
    assert "(single-arm): G." in notes


def test_says_which_columns_it_found(r):
    notes = load_arms(r(f"rma(yi, vi, data={UNKNOWN.format('RR')})")).notes
    assert "events_t = w, nonevents_t = x, events_c = y, nonevents_c = z" in notes[0]


@pytest.mark.parametrize("measure", ["OR", "RD"])
def test_asks_when_swapping_arms_and_outcomes_gives_the_same_yi(r, measure):
    fit = r(f"rma(yi, vi, data={UNKNOWN.format(measure)})")
    with pytest.raises(mt.InputError, match="More than one reading.*columns="):
        mt.read_arms(fit)
    whole = {"events_t": "w", "nonevents_t": "x", "events_c": "y", "nonevents_c": "z"}
    assert_raw(mt.read_arms(fit, columns=whole))
    assert_raw(mt.read_arms(fit, columns={"events_t": "w", "events_c": "y"}))


def test_checks_named_columns_against_yi(r):
    wrong = {"events_t": "tpos", "n_t": "nc", "events_c": "cpos", "n_c": "nt"}
    with pytest.raises(mt.InputError, match="do not give the OR in yi for: A, "):
        mt.read_arms(r("rma(yi, vi, data=es())"), columns=wrong)


def test_values_outrank_names_that_belong_to_another_outcome(r):
    code = """d <- transform(trials, u=pmin(tpos + 2, nt), v=pmin(cpos + 1, nc))
    escalc("RR", ai=u, n1i=nt, ci=v, n2i=nc, data=d)"""
    assert mt.read_arms(r(code))["events"].tolist()[:4] == [6, 12, 8, 30]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (f'rma(measure="OR", {CELLS}, outlist="minimal")', "outlist"),
        (f"{GLMM}{CELLS}, slab=study, outlist='nodata')", "counts of F, H.*drop00=FALSE"),
        (f"with(trials, {GLMM}ai=tpos, bi=tneg, ci=cpos, di=cneg))", "drop00=FALSE"),
        ("es(append=FALSE)", "Cannot find the counts"),
        ("d <- es(); rma(d$yi, d$vi)", "neither counts nor a table"),
        ("es(include=-2)", "not clear whether G"),
        ("es(flip=c(TRUE, rep(FALSE, 7)))", "flipped for some"),
        ("es(d=transform(trials, tpos=tpos + 0.5))", "continuity correction"),
        ('rma(measure="OR", ai=tpos + .5, bi=tneg, ci=cpos, di=cneg, data=trials)', "whole"),
        ('es("MPOR")', "separate arms"),
        ('rma(measure="PLO", xi=tpos, ni=nt, data=trials)', "one proportion"),
        ('trimfill(rma(es("RR", dat.bcg)))', "made-up"),
        ("trimfill(metabin(tpos, tpos+tneg, cpos, cpos+cneg, data=dat.bcg))", "made-up"),
        (f"metabin({META}, cluster=rep(1:4, 2), method='Inverse')", "multilevel"),
        ("d <- es(); d$lab <- rep(1:4, 2); rma.mv(yi, vi, random=~1|lab/study, data=d)", "multi"),
        ("robust(rma(yi, vi, data=es()), cluster=rep(1:4, 2))", "clustered"),
        (f"metacum(metabin({META}, subset=1:4))", "class metacum"),
        ("lm(tpos ~ dose, trials)", "class lm"),
        ('structure(list(yi.f=1, level="x"), class="rma")', "damaged"),
    ],
)
def test_refuses_with_the_cause(r, code, message):
    with pytest.raises(mt.InputError, match=message):
        mt.read_arms(r(code))


def test_never_evaluates_what_an_object_holds(r, tmp_path):
    mark = tmp_path / "ran"
    trap = f'quote(file.create("{mark}"))'
    assert_raw(mt.read_arms(r(f"fit <- {GLMM}{CELLS}); fit$call$ai <- {trap}; fit")))
    promise = f"""fit <- {GLMM}{CELLS}); fit$data <- new.env()
    delayedAssign("tpos", eval({trap}), assign.env=fit$data); fit"""
    for code in (promise, trap):
        with pytest.raises(mt.InputError):
            mt.read_arms(r(code))
    assert not mark.exists()


def test_erased_arm_sizes_follow_the_call_when_other_studies_are_balanced(r):
    code = """d <- data.frame(a=c(3, 5, 0), b=c(6, 9, 0), p=c(20, 30, 11), q=c(20, 30, 44))
    rma.glmm(measure="OR", method="EE", ai=a, n1i=q, ci=b, n2i=p, data=d)"""
    assert mt.read_arms(r(code))["n"].tolist()[-2:] == [44, 11]


def test_repeated_labels_stay_separate_studies(r):
    table = mt.read_arms(r("metabin(1:3, 11:13, 4:6, 14:16, studlab=c('A', 'B', 'A'))"))
    assert table["study"].unique().tolist() == ["A.1", "B", "A.2"]


def test_labels_stay_with_their_counts_after_sorting_by_other_tools(r):
    table = mt.read_arms(r("vctrs::vec_slice(es(slab=study), 8:1)"))
    pd.testing.assert_frame_equal(table, mt.read_arms(RAW[::-1]))


@pytest.mark.parametrize(
    ("code", "truth"),
    [
        ('rma(es("RR"), level=90, test="knha")', "unlist(predict(fit, transf=exp))"),
        (f'rma.mh(measure="RD", {CELLS})', "with(fit, c(pred=b[[1]], ci.lb=ci.lb, ci.ub=ci.ub))"),
        (f"rma.peto({CELLS})", "exp(with(fit, c(pred=b[[1]], ci.lb=ci.lb, ci.ub=ci.ub)))"),
        (
            f"metabin({META})",
            "exp(with(fit, c(pred=TE.random, ci.lb=lower.random, ci.ub=upper.random)))",
        ),
    ],
)
def test_keeps_the_fits_own_estimate(r, code, truth):
    fit = load_arms(r(code)).fit
    wanted = r(f"fit <- {code}; as.numeric(({truth})[c('pred', 'ci.lb', 'ci.ub')])")
    assert [fit.estimate, fit.lower, fit.upper] == pytest.approx(list(wanted))
    assert fit.level == (0.9 if "level" in code else 0.95)


def test_the_fits_estimate_faces_the_same_way_as_the_arms(r):
    plain = load_arms(r("rma(es())")).fit
    flipped = load_arms(r("rma(es(flip=TRUE))")).fit
    swapped = load_arms(r("rma(es())"), reference="treated").fit
    assert plain.estimate < 1
    assert [flipped.estimate, flipped.lower] == pytest.approx([plain.estimate, plain.lower])
    assert [swapped.estimate, swapped.lower] == pytest.approx([1 / plain.estimate, 1 / plain.upper])


@pytest.mark.parametrize("seed", range(12))
def test_a_search_among_decoy_columns_is_right_or_asks(r, seed):
    random = np.random.default_rng(seed)
    measure = ["OR", "RR", "RD", "PETO"][seed % 4]
    with_nonevents = seed >= 8
    table = r(f"""set.seed({seed}); k <- {random.integers(2, 12)}
    d <- as.data.frame(matrix(rpois(8 * k, 30), k)); d$V2 <- d$V2 + 5; d$V4 <- d$V4 + 5
    d$V1 <- rbinom(k, d$V2, 0.08); d$V3 <- rbinom(k, d$V4, 0.15)
    if ({int(with_nonevents)}) d <- transform(d, V5=V2 - V1, V6=V4 - V3)
    escalc("{measure}", ai=V1, n1i=V2, ci=V3, n2i=V4, data=d[sample(8)])""")
    if with_nonevents and measure != "RR":
        with pytest.raises(mt.InputError, match="More than one reading"):
            mt.read_arms(table)
    else:
        wanted = np.array([table.rx2(f"V{i}") for i in range(1, 5)]).T.reshape(-1, 2)
        np.testing.assert_array_equal(mt.read_arms(table)[["events", "n"]], wanted)
