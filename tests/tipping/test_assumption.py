import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import pymetatip as mt


def pooled(lower):
    """A function whose interval starts at `lower(value)`, and which counts its calls."""

    def make(value):
        make.calls.append(value)
        least = lower(value)
        return pd.DataFrame({"estimate": [least + 1], "lower": least, "upper": least + 2})

    make.calls = []
    return make


def flips(tip):
    return tip.ranges.loc[tip.ranges["criterion"] == "interval", ["start", "end"]].to_numpy()


@pytest.mark.parametrize("seed", range(12))
def test_ends_are_placed_on_curves_with_bends_corners_and_jumps(seed):
    a, b, c = np.random.default_rng(seed).uniform(0.1, 0.9, 3)
    lower = [
        lambda x: np.sqrt(1 - x) - np.sqrt(1 - a),
        lambda x: 1 / (1 + 60 * x) - 1 / (1 + 20 * a),
        lambda x: abs(x - a) - 0.2 * b,
        lambda x: 0.1 + 0.2 * x - c * (x > a) - 0.3 * (x > a),
    ][seed % 4]
    make = pooled(lower)
    tip = mt.assumption_tipping(make, (0, 0.95), 0, "r")
    dense = np.linspace(0, 0.95, 9501)
    expected = dense[np.flatnonzero(np.diff(np.pad(lower(dense) < 0, 1))).clip(0, 9500)]
    assert flips(tip).ravel() == pytest.approx(expected, abs=0.002)
    assert len(make.calls) == len(set(make.calls)) == len(tip.diagnostics) <= 40


def test_a_failure_is_reported_and_never_bridged(tmp_path):
    def lower(value):
        if 0.55 < value < 0.75:
            raise ValueError("no <b>convergence</b>")
        return 0.65 - value

    tip = mt.assumption_tipping(pooled(lower), (0, 0.95), 0.2, "r")
    assert flips(tip) == pytest.approx(np.array([[0.75, 0.95]]), abs=0.002)
    inside = tip.curve[tip.curve["r"].between(0.551, 0.749)]
    assert len(inside) and inside["median"].isna().all()
    for text in (" ".join(str(tip).split()), tip.paragraphs()["results"]):
        assert "could not be made at r = 0.55" in text
    assert "ValueError: no <b>convergence</b>" in " ".join(tip.notes)
    assert str(mt.load(tip.to_json())) == str(tip)
    tip.report(tmp_path / "report.html")
    assert "<b>convergence" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    figure = tip.plot()
    for line in figure.axes[0].lines:
        x, y = np.array(line.get_xydata(), dtype=float).T
        drawn = np.isfinite(y[1:] + y[:-1]) & (x[:-1] < 0.56) & (x[1:] > 0.74)
        assert len(x) == 2 or not drawn.any()
    pyplot.close(figure)
    robust = mt.assumption_tipping(pooled(lambda x: lower(x) + 1), (0, 0.7), 0.2, "r")
    assert "from 0 to 0.55" in robust.findings().lead().replace("0.549", "0.55")


@pytest.mark.parametrize(
    ("call", "limits"),
    [
        (
            "rma(yi, vi + v, mods = ~ ablat, data = d, test = 'knha', level = 90)",
            "c(exp(f$ci.lb[1]), f$ci.lb[2])",
        ),
        ("metagen(yi, sqrt(vi + v), data = d, sm = 'RR')", "exp(f$lower.random)"),
        ("metagen(yi, sqrt(vi + v), data = d, sm = 'RR', random = FALSE)", "exp(f$lower.common)"),
    ],
)
def test_a_fit_speaks_for_itself(r, call, limits):
    data = "d <- escalc('RR', tpos, tneg, cpos, cneg, data = dat.bcg)"
    tip = mt.assumption_tipping(r(f"{data}; function(v) {call}"), (0, 0.04), 0.01, "v")
    assert tip.original["measure"][0] == "RR"
    for frame, v in ((tip.original, 0.01), (tip.curve[tip.curve["v"] == 0.04], 0.04)):
        expected = r(f"{data}; v <- {v}; f <- {call}; {limits}")
        assert list(frame["lower"]) == pytest.approx(list(expected))


@pytest.mark.parametrize("kept", ["d", "data.frame(lapply(d, c), treatment = 'BCG', group = 1)"])
def test_inflated_variances_win_over_the_counts_beside_them(r, kept):
    data = "d <- escalc('RR', ai = tpos, bi = tneg, ci = cpos, di = cneg, data = dat.bcg)"
    inflated = f"{data}; d$vi <- d$vi * (1 + 50 * icc)"
    make = r(f"function(icc) {{ {inflated}; {kept} }}")
    tip = mt.assumption_tipping(make, (0, 0.02), 0.02, "ICC", measure="RR")
    expected = r(f"icc <- 0.02; {inflated}; exp(rma(yi, vi, data = d)$ci.ub)")[0]
    assert tip.original["upper"].item() == pytest.approx(expected, abs=1e-5)


def test_a_table_is_fitted_and_a_dropped_study_is_told(r):
    def make(sd):
        table = pd.DataFrame({"yi": [0.5, 0.1, 0.9, 0.4], "vi": [0.04, 0.03, 0.05, sd**2 / 50]})
        return table if sd < 2.5 else table[:3]

    tip = mt.assumption_tipping(make, (1, 3), 2, "SD", measure="MD", method="ml")
    fit = r("rma(c(0.5, 0.1, 0.9, 0.4), c(0.04, 0.03, 0.05, 0.08), method = 'ML')")
    assert tip.original["lower"].item() == pytest.approx(fit.rx2("ci.lb")[0], abs=1e-4)
    assert "from 3 to 4 estimates" in tip.paragraphs()["results"]


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (pd.DataFrame(), {}, "must be a function"),
        (lambda x: None, {}, "returned nothing"),
        (lambda x: 1 / (x - 0.5), {}, "assumed value, value = 0.5: ZeroDivisionError"),
        (pooled(lambda x: {0.5: 1}[x]), {}, "fails all over the range"),
        (pooled(abs), {"name": "lower"}, "cannot name a column"),
        (pooled(abs), {"over": (1, 0)}, "must increase"),
        (pooled(abs), {"method": "ml"}, "speaks for itself"),
    ],
)
def test_bad_arguments(make, options, message):
    with pytest.raises(mt.InputError, match=message):
        mt.assumption_tipping(make, **{"over": (0, 1), "assumed": 0.5} | options)


def test_python_inside_r_calls_back(rscript):
    """The vignette does so with a Python in a process of its own."""
    rscript(
        """make <- function(r) {
          if (r > 0.9) stop("too high")
          data.frame(estimate = 1, lower = r - 0.25, upper = 2)
        }
        tip <- assumption_tipping(make, c(0, 1), 0.5, "r")
        stopifnot(abs(tip$ranges$end - 0.25) < 1e-9, "too high" %in% tip$diagnostics$error)
        nested <- try(assumption_tipping(function(r) example_data("mers"), 0:1, 0.5), silent = TRUE)
        stopifnot(grepl("not call metatip", nested), nrow(example_data("mers")) > 0)"""
    )
