"""Multilevel, crossed, recoded and robust fits, against direct calculations in R."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pymetatip as mt


def close(found, expected, within=1e-6):
    assert np.array(found) == pytest.approx(np.array(expected), abs=within)


def totals(result, outcome):
    return result.weights.loc[result.weights["outcome"] == outcome, "total"]


def adds_up(result):
    sums = result.weights.groupby("outcome", sort=False)[["borrowed", "total"]].sum()
    close(sums["borrowed"], result.summary["bos"])
    close(sums["total"], [100] * len(sums))


@pytest.mark.parametrize(
    "call",
    [
        "multilevel(~ deltype - 1)",
        "multilevel(~ deltype)",
        "multilevel(~ deltype + esid, sparse = TRUE)",
        "multilevel(~ deltype - 1, random = list(~ deltype | study, ~ 1 | id), struct = 'UN')",
        "multilevel(~ deltype, random = ~ factor(esid) | study)",
        "multilevel(~ deltype, random = list(~ 1 | study, ~ esid | study), struct = 'SPEXP')",
        "multilevel(~ deltype, random = ~ esid | study, struct = 'GEN')",
        "robust(multilevel(~ deltype), assink$study)",
    ],
)
def test_multilevel_fits(r, call):
    result = mt.borrowing_of_strength(r(f"fit <- {call}"))
    assert list(result.summary["outcome"][:3]) == ["covert", "general", "overt"]
    close(result.summary["bos"][:3], r("outcome_bos(fit, assink$deltype)"))
    r("wanted <- fit$X[match('overt', assink$deltype), ] * (seq_len(fit$p) <= 3)")
    close(totals(result, "overt"), r("direct_weights(fit, wanted, assink$study)"))
    own = r("with(predict(fit, rbind(wanted[(1 + fit$int.incl):fit$p])), c(pred, ci.lb, ci.ub))")
    close(result.summary.loc[2, ["estimate", "lower", "upper"]].tolist(), own)
    adds_up(result)


def test_robust_weights_are_said_to_be_the_working_models(r):
    result = mt.borrowing_of_strength(r("robust(multilevel(~ deltype), assink$study)"))
    assert "working model's" in result.paragraphs()["results"]
    r("own <- subset(assink, deltype == 'general'); V <- V_assink()[own$id, own$id]")
    alone = r(
        "with(robust(rma.mv(yi, V, random = ~ 1 | study/esid, data = own), study), c(ci.lb, ci.ub))"
    )
    close(result.univariate.loc[1, ["lower", "upper"]].tolist(), alone, 1e-5)


def test_a_crossed_fit_weighs_its_studies(r):
    r("crossed <- list(~ 1 | esid, ~ 1 | study)")
    fit = r("fit <- multilevel(~ deltype - 1, random = crossed, sigma2 = c(0.05, 0.2))")
    result = mt.borrowing_of_strength(fit)
    close(result.summary["bos"], r("outcome_bos(fit, assink$deltype)"))
    adds_up(result)
    r("R <- 0.8^abs(outer(1:17, 1:17, '-')); dimnames(R) <- list(1:17, 1:17)")
    one = mt.borrowing_of_strength(r("fit <- multilevel(R = list(study = R), sigma2 = c(.1, NA))"))
    close(one.weights["total"], r("c(rowsum(weights(fit, type = 'rowsum'), assink$study))"))


@pytest.mark.parametrize(
    "codings",
    [
        [
            "~ outcome - 1",
            "~ outcome",
            "~ C(factor(outcome), sum)",
            "~ relevel(factor(outcome), 'PD')",
        ],
        ["~ outcome - 1 + I(year - 1983)", "~ outcome + I(year - 1983)"],
        ["~ outcome + outcome:I(year - 1983) - 1", "~ outcome * I(year - 1983)"],
    ],
)
def test_the_coding_of_outcomes_and_the_order_of_rows_change_nothing(r, codings):
    held = "tau2 = c(0.03, 0.01), rho = 0.6"
    calls = [f"bivariate({mods}, {held})" for mods in codings]
    r("set.seed(1); o <- sample(10)")
    calls.append(f"bivariate({codings[1]}, V_berkey[o, o], data = berkey[o, ], {held})")
    first, *others = (mt.borrowing_of_strength(r(call)) for call in calls)

    def by_estimate(result):
        weights = result.weights.merge(result.summary[["outcome", "estimate", "bos"]])
        return weights.round(8).sort_values(["estimate", "study"])[
            ["estimate", "bos", "direct", "total"]
        ]

    close(first.summary["bos"][:2], r(f"outcome_bos({calls[0]}, berkey$outcome)"))
    for other in others:
        close(by_estimate(other), by_estimate(first))
        adds_up(other)


def test_a_shared_slope_is_no_outcomes_own(r):
    result = mt.borrowing_of_strength(r("bivariate(~ outcome + I(year - 1983))"))
    assert list(result.summary["outcome"]) == ["AL", "PD", "I(year - 1983)"]
    assert list(result.summary["evidence"]) == ["mixed", "mixed", "direct"]
    assert "shared" in str(result)


@pytest.mark.parametrize(
    ("call", "cluster"),
    [
        ("multilevel()", "assink$study"),
        ("multilevel(~ year + factor(pubstatus), test = 't', dfs = 'contain')", "assink$study"),
        ("bivariate(~ 1)", "berkey$trial"),
        (
            "rma(yi, vi, data = assink[!duplicated(assink$study), ], test = 'knha', level = 90)",
            "1:17",
        ),
    ],
)
def test_one_outcome_has_weights_and_nothing_to_borrow(r, call, cluster):
    result = mt.borrowing_of_strength(r(f"fit <- {call}"))
    assert result.verdict == "nothing_to_borrow"
    assert "nothing to borrow from" in result.paragraphs()["results"]
    name = result.summary["outcome"][0]
    close(totals(result, name), r(f"direct_weights(fit, diag(fit$p)[1, ], {cluster})"))
    close(result.summary["lower"], r("fit$ci.lb"))
    adds_up(result)


@pytest.mark.parametrize(
    "options",
    [
        "cluster = study, rho = 0.6, method.random.ci = 'HK'",
        "method.random.ci = 'HK', exclude = id < 4, level.ma = 0.9",
        "random = FALSE",
    ],
)
def test_fits_of_meta_give_their_own_weights_and_intervals(r, options):
    fit = r(f"fit <- meta::metagen(yi, sqrt(vi), data = assink, sm = 'SMD', {options})")
    result = mt.borrowing_of_strength(fit)
    r("kind <- if (fit$random) 'random' else 'common'; w <- fit[[paste0('w.', kind)]]")
    r("w <- if (fit$three.level) rowsum(w, assink$study) else w[w > 0]")
    close(result.weights["total"], r("100 * c(w) / sum(w)"))
    close(result.summary["lower"], r("fit[[paste0('lower.', kind)]]"))


def test_multilevel_mixmeta_fits(r, shared):
    path = shared / "r-objects/mixmeta_multilevel_bivariate.rds"
    r(f"""f <- readRDS({json.dumps(str(path))}); d <- f$model
      same <- function(g) outer(g, g, "==") + 0
      S <- bldiag(lapply(seq_len(nrow(d)), function(i) matrix(f$S[i, c(1, 2, 2, 3)], 2)))
      fit <- list(X = rep(1, nrow(d)) %x% diag(2), p = 2,
                  M = S + same(d$region) %x% f$Psi$region + same(d$cohort) %x% f$Psi$cohort)""")
    result = mt.borrowing_of_strength(path)
    close(result.summary["bos"], r("outcome_bos(fit, rep(1:2, nrow(d)))"))
    close(totals(result, "b3"), r("direct_weights(fit, 0:1, rep(d$region, each = 2))"))
    school = mt.borrowing_of_strength(path.with_name("mixmeta_multilevel.rds"))
    r("fit <- with(dat.konstantopoulos2011, rma.mv(yi, vi, random = ~ 1 | district/school))")
    close(
        school.weights["total"], r("direct_weights(fit, 1, dat.konstantopoulos2011$district)"), 1e-4
    )


@pytest.mark.parametrize(
    "call",
    [
        "bivariate(V = berkey$vi, random = NULL)",
        "rma(yi, vi, mods = ~ outcome, data = berkey, method = 'EE')",
    ],
)
def test_a_common_effect_fit_with_a_diagonal_v_finds_its_studies(r, call):
    tip = mt.within_study_tipping(r(call))
    assert len(tip.data) == 5
    at = tip.curve[tip.curve["within_correlation"] == 0.8]
    r("V <- vcalc(vi, cluster = trial, obs = outcome, rho = 0.8, data = berkey)")
    close(at["median"], r("c(bivariate(V = V, random = NULL)$beta)"))


def test_a_fit_that_hides_its_studies_is_refused_until_they_are_named(r):
    r("hidden <- with(berkey, data.frame(yi, vi, outcome, paper = trial))")
    fit = r("rma.mv(yi, vi, mods = ~ outcome - 1, data = hidden)")
    for source in (fit, r("with(hidden, rma.mv(yi, vi, mods = ~ outcome - 1))")):
        for analysis in (mt.within_study_tipping, mt.borrowing_of_strength):
            with pytest.raises(mt.InputError, match='same study.*columns={"study"'):
                analysis(source)
    assert len(mt.within_study_tipping(fit, columns={"study": "paper"}).data) == 5
    with pytest.raises(mt.InputError, match="No two of these estimates"):
        mt.within_study_tipping(r("rma(yi, vi, data = hidden)"))


def test_a_block_too_large_to_invert_is_refused(r):
    fit = r("""local({
      f <- multilevel(); n <- 2500; i <- rep_len(1:100, n)
      f$yi <- f$yi[i]; f$X <- f$X[i, , drop = FALSE]; f$V <- Matrix::Diagonal(x = f$vi[i])
      f$mf.s <- list(factor(1:n %% 50), factor(1:n %% 49))
      f$slab <- f$ids <- 1:n; f$not.na <- rep(TRUE, n); f$data <- NULL; f })""")
    with pytest.raises(mt.InputError, match="2,500 estimates into one block"):
        mt.borrowing_of_strength(fit)


def test_riley_agrees_with_its_likelihood_maximised_in_r(r):
    table = r("d <- as.data.frame(dat.riley2003)[c('study', 'outcome', 'yi', 'vi')]")
    r("fit <- overall_correlation_fit(d)")
    result = mt.borrowing_of_strength(table, "riley")
    close(result.summary["estimate"], r("fit$beta"))
    close(result.summary["bos"], r("outcome_bos(fit, d$outcome)"), 1e-4)  # optim's own error
    close(result.between["correlation"], r("fit$rho"))
    tip = mt.within_study_tipping(table, "riley", search=(0, 0.9))
    close(tip.original["median"], result.summary["estimate"])
    usual = mt.borrowing_of_strength(table, within_correlation=0.8).summary["estimate"]
    close(tip.curve.loc[tip.curve["within_correlation"] == 0.8, "median"], usual, 1e-5)
    assert "overall-correlation" in tip.paragraphs()["methods"]
    figure = tip.plot()
    level = [line.get_ydata()[0] for line in figure.axes[0].lines if len(line.get_ydata()) == 2]
    assert pytest.approx(result.summary["estimate"][0]) in level
    pyplot.close(figure)


@pytest.mark.parametrize(
    "call",
    [
        "multilevel(rho = RHO)",
        "multilevel(~ year + pubstatus, rho = RHO, method = 'ML', test = 't', dfs = 'contain')",
        "robust(multilevel(rho = RHO), assink$study)",
        "repeated(RHO, 'AR')",
        "repeated(RHO, 'CAR')",
        "repeated(RHO, 'HCS', rho = 0.7)",
        "repeated(RHO, 'CS', rho = 0.5)",
    ],
)
def test_the_sweep_keeps_the_fits_own_structure(r, call):
    tip = mt.within_study_tipping(r(call.replace("RHO", "0.6")), search=(0.2, 0.6))
    assert tip.settings["assumed"] == 0.6
    for frame, rho in (
        (tip.original, 0.6),
        (tip.curve[tip.curve["within_correlation"] == 0.3], 0.3),
    ):
        r(f"fit <- {call.replace('RHO', str(rho))}")
        # The differences are nlminb's stopping error.
        close(frame[["lower", "median"]].to_numpy().T.ravel(), r("c(fit$ci.lb, fit$beta)"), 1e-4)


def test_the_sweep_says_so_where_the_fit_had_stopped_at_a_lesser_maximum(r):
    r("free <- repeated(0.6, 'HCS', tau2 = c(0.15, 0, 0, 0.35), rho = -1)")
    r("free$vc.fix$tau2[] <- FALSE; free$vc.fix$rho <- FALSE")
    tip = mt.within_study_tipping(r("free"), search=(0.5, 0.6))
    assert "found a higher likelihood" in tip.paragraphs()["results"]


def test_more_variance_is_not_called_a_gain(r):
    r("V <- vcalc(vi, cluster = study, type = outcome, rho = 0.66, data = dat.kalaian1996)")
    fit = r("bivariate(V = V, random = ~ outcome | study, data = dat.kalaian1996)")
    said = mt.borrowing_of_strength(fit).paragraphs()["results"]
    assert "greatest for math" in said
    r("alone <- rma(yi, vi, data = dat.kalaian1996, subset = outcome == 'math')")
    larger = 100 * ((fit.rx2("se")[0] / r("alone$se")[0]) ** 2 - 1)
    assert larger == pytest.approx(52, abs=1)
    assert f"not more precise: its variance is {larger:.0f}% larger" in said
    assert "gain" not in said
    assert "No conclusion differs" in said


def test_a_lost_significance_is_told_on_the_natural_scale(r):
    fit = r("repeated(0.9, 'AR')")
    result = mt.borrowing_of_strength(fit)
    significant = [
        list(r("sapply(1:4, function(t) rma(yi, vi, data = fine[fine$time == t, ])$pval < 0.05)")),
        [p < 0.05 for p in fit.rx2("pval")],
    ]
    changed = [a != b for a, b in zip(*significant, strict=True)]
    assert any(changed)
    assert list(result.univariate["conclusion_changes"]) == changed
    for text in (" ".join(str(result).split()), result.paragraphs()["results"]):
        assert f"The conclusion on outcome {changed.index(True) + 1} changes" in text
        assert f"{np.exp(result.summary['estimate'][1]):.2f} (" in text
        assert "odds ratio" in text.lower()


def test_a_proportion_is_not_judged_against_a_half():
    table = pd.DataFrame({"y_a": [1.1, 1.3, 0.9, 1.2], "y_b": [2, 1.5, 1.9, 2.2], "corr": 0.5})
    table[["var_a", "var_b"]] = [[0.05, 0.1], [0.1, 0.04], [0.07, 0.2], [0.03, 0.1]]
    said = mt.borrowing_of_strength(table, measure="PLO").paragraphs()["results"]
    assert "proportion was 7" in said
    assert "conclusion" not in said
    assert mt.within_study_tipping(table, measure="PLO", search=(0, 0.1)).verdict == "no_null"
