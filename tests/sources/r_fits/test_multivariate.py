import json
from pathlib import Path

import numpy as np
import pytest

import pymetatip as mt

robjects = pytest.importorskip("rpy2.robjects")
PORTABLE = Path(__file__).parents[2] / "borrowing"

SETUP = """
suppressMessages(library(metafor))
long <- function(d, study, outcome, y, v) data.frame(study = d[[study]], outcome = d[[outcome]],
                                                     yi = d[[y]], vi = d[[v]])
berkey <- dat.berkey1998
V_berkey <- vcalc(vi = 1, cluster = trial, rvars = c(v1i, v2i), data = berkey)
riley <- long(dat.riley2003, "study", "outcome", "yi", "vi")
ishak <- with(dat.ishak2007, na.omit(data.frame(
  study = study, outcome = rep(paste0("t", 1:4), each = length(study)),
  yi = c(y1i, y2i, y3i, y4i), vi = c(v1i, v2i, v3i, v4i))))
kalaian <- long(dat.kalaian1996, "study", "outcome", "yi", "vi")
kalaian <- kalaian[!duplicated(kalaian[1:2]), ]
assumed <- function(d, rho) vcalc(vi, cluster = study, obs = outcome, rho = rho, data = d)
mv <- function(d, V, mods = ~ outcome - 1, random = ~ outcome | study, struct = "UN", ...) {
  suppressWarnings(rma.mv(d$yi, V, mods = mods, random = random, struct = struct, data = d, ...))
}
berkey$study <- berkey$author
bos_of <- function(fit) {
  M <- as.matrix(fit$M)
  100 * (1 - diag(fit$vb) / diag(solve(t(fit$X) %*% (fit$X / diag(M)))))
}
"""


@pytest.fixture(scope="module")
def r():
    """Evaluates R code in an environment that holds the data sets."""
    environment = robjects.r("new.env()")

    def run(code):
        return robjects.r["eval"](robjects.r["parse"](text=code), environment)

    run(SETUP)
    return run


def test_every_reference_fit_gives_its_bos(shared):
    expected = json.loads((shared / "r-objects/expected.json").read_text())
    assert len(expected) == 26
    for name, case in expected.items():
        path = shared / f"r-objects/{name}.rds"
        result = mt.borrowing_of_strength(path)
        if case["expect"] == "bos":  # the multilevel fits' values there are not BoS
            assert list(result.summary["bos"]) == pytest.approx(case["bos"], abs=1e-6), name
        assert list(result.summary["estimate"]) == pytest.approx(case["coef"]), name
        assert result.weights["study"].nunique() == case["n_studies"], name


@pytest.mark.parametrize("package", ["mvmeta", "mixmeta"])
def test_saved_fits_need_neither_package(package):
    result = mt.borrowing_of_strength(PORTABLE / f"{package}_riley2003.rds")
    assert list(result.summary["outcome"]) == ["DFS", "OS"]
    assert list(result.summary["bos"]) == pytest.approx([21.9551, 16.0552], abs=1e-4)


@pytest.mark.parametrize(
    "call",
    [
        "mv(berkey, V_berkey)",
        "mv(berkey, V_berkey, method = 'ML', struct = 'CS')",
        "mv(berkey, V_berkey, tau2 = c(0.1, 0.2), rho = -0.5)",
        "mv(berkey, V_berkey, random = NULL)",
        "mv(berkey, V_berkey, ~ outcome + outcome:year - 1)",
        "mv(berkey, V_berkey, ~ outcome + outcome:I(year - 1983) - 1, random = NULL)",
        "mv(berkey[10:1, ], V_berkey[10:1, 10:1], subset = c(FALSE, rep(TRUE, 9)))",
        "mv(transform(berkey, yi = replace(yi, 3, NA)), V_berkey, sparse = TRUE)",
        "mv(berkey, berkey$vi, sparse = TRUE)",
        "mv(transform(berkey, outcome = factor(outcome, c('PD', 'unused', 'AL'))), V_berkey)",
        "mv(ishak, assumed(ishak, 0.6), struct = 'HAR')",
    ],
)
def test_rma_mv_is_taken_as_it_is(r, call):
    result = mt.borrowing_of_strength(r(f"fit <- {call}"))
    assert list(result.summary["bos"]) == pytest.approx(list(r("bos_of(fit)")), abs=1e-6)
    assert list(result.summary["se"]) == pytest.approx(list(r("fit$se")))
    sums = result.weights.groupby("outcome", sort=False)[["borrowed", "total"]].sum()
    assert list(sums["borrowed"]) == pytest.approx(list(result.summary["bos"]), abs=1e-6)
    assert list(sums["total"]) == pytest.approx([100] * len(sums))


def test_univariate_refits_keep_their_own_covariates(r):
    fit = r("mv(berkey, V_berkey, ~ outcome + outcome:I(year - 1983) - 1)")
    alone = mt.borrowing_of_strength(fit).univariate
    for rows, outcome in (([0, 2], "AL"), ([1, 3], "PD")):
        r(f"own <- subset(berkey, outcome == '{outcome}')")
        r("fit <- rma(yi ~ I(year - 1983), vi, data = own, control = list(threshold = 1e-12))")
        assert list(alone["estimate"][rows]) == pytest.approx(list(r("c(fit$beta)")))
        assert list(alone["se"][rows]) == pytest.approx(list(r("fit$se")))


@pytest.mark.parametrize("method", ["ml", "reml"])
@pytest.mark.parametrize("name", ["berkey", "riley", "ishak", "kalaian"])
def test_tables_from_metadat_agree_with_rma_mv(r, name, method):
    r(f"d <- {name}; how <- '{method.upper()}'")
    r("fit <- mv(d, assumed(d, 0.6), method = how, control = list(REMLf = FALSE))")
    table = r(f"as.data.frame({name})[c('study', 'outcome', 'yi', 'vi')]")
    result = mt.borrowing_of_strength(table, method, within_correlation=0.6)
    summary = result.summary.sort_values("outcome")
    assert 1e-4 > result.diagnostics["log_likelihood"] - r("c(logLik(fit))")[0] > -1e-8
    # The differences are nlminb's stopping error.
    assert np.array(summary["estimate"]) == pytest.approx(np.array(r("c(fit$beta)")), rel=1e-4)
    assert np.array(summary["bos"]) == pytest.approx(np.array(r("bos_of(fit)")), abs=0.02)


def test_naming_another_method_refits(r):
    fit = r("mv(berkey, V_berkey, method = 'ML')")
    refitted = mt.borrowing_of_strength(fit, "reml")
    expected = list(r("bos_of(mv(berkey, V_berkey))"))
    assert list(refitted.summary["bos"]) == pytest.approx(expected, abs=1e-4)
    assert refitted.settings["refitted"]
    assert not mt.borrowing_of_strength(fit, "ml").settings["refitted"]
    fit = r("mv(berkey, V_berkey, ~ outcome + outcome:year - 1)")
    bayes = mt.borrowing_of_strength(fit, "bayes").summary
    assert len(bayes) == 4
    assert (bayes["bos_lower"] < bayes["bos_upper"]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("mv(berkey, V_berkey, W = diag(10))", "own weights"),
        ("rma(yi, vi, weights = 1 + 0 * vi, data = berkey)", "own weights"),
        ("local({f <- robust(mv(berkey, V_berkey), berkey$study); f$vb <- 2 * f$vb; f})", "robust"),
        ("local({f <- mv(berkey, V_berkey); f$vb <- 1.001 * f$vb; f})", "vcov"),
        ("local({f <- mv(berkey, V_berkey); f$yi[1] <- 2; f})", "coefficients"),
        ("lm(yi ~ 1, data = berkey)", "mvmeta, mixmeta or netmeta"),
    ],
)
def test_refusals_say_how_to_refit(r, call, message):
    with pytest.raises(mt.InputError, match=message):
        mt.borrowing_of_strength(r(call))


def test_a_fit_with_made_up_values_is_refused(r):
    r(f"f <- readRDS({json.dumps(str(PORTABLE / 'mvmeta_riley2003.rds'))})")
    fit = r("f$control$inputna <- TRUE; f")
    with pytest.raises(mt.InputError, match="inputna"):
        mt.borrowing_of_strength(fit)
