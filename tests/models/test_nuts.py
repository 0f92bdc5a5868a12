"""The full model by NUTS, against quadrature and against JAGS."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.models.arm import nuts
from pymetatip.models.arm.nuts import NutsModel
from pymetatip.models.arm.quadrature.model import QuadratureModel
from pymetatip.sweep import anchors as sweep
from pymetatip.sweep.posterior import mc_error, probabilities
from validation.models import problem_of
from validation.networks import network

JAGS = json.loads(Path(__file__).with_name("network_jags.json").read_text())
MIXED = [(3, 40, 9, 40), (0, 25, 2, 30), (12, 80, 20, 75), (5, 50, None, None), (0, 15, 0, 12)]


def assert_agree(differences, errors):
    """Errors come from eight replicates, so the ratios have a t's tails."""
    ratios = np.abs(differences / errors)
    assert np.sqrt(np.mean(ratios**2)) < 1.8
    assert ratios.max() < 4.5


@pytest.fixture
def short_chains(monkeypatch):
    """For tests of a result's form, whose precision does not matter."""
    monkeypatch.setattr(nuts, "_DRAWS", 400)
    monkeypatch.setattr(sweep, "error_in_bands", lambda model, posterior: 0)
    monkeypatch.setattr(sweep, "_BORDERLINE_DOUBLINGS", 0)


@pytest.mark.parametrize(
    ("link", "equal", "priors"),
    [
        ("logit", True, "paper"),
        ("logit", False, None),
        ("probit", False, {"sd": "HalfNormal(1)", "rho": "Beta(3, 2)"}),
        (
            "cloglog",
            True,
            {"mean": "Normal(-1, 1)", "sd": "Uniform(0.2, 3)", "rho": "Uniform(0, 1)"},
        ),
    ],
)
def test_the_two_methods_agree(trials, link, equal, priors):
    problem = problem_of(trials(*MIXED), link=link, priors=priors)
    fast, full = QuadratureModel(problem, equal), NutsModel(problem, equal)
    dic = fast.deviance(0.03).dic
    swept = sweep.sweep(fast)
    sampled = full.posteriors({0.7: 0, sweep.FREE: 1})
    original = full.original(sampled)
    at = probabilities(0.95)
    pairs = [
        (swept.summary_at(np.tanh([0.7]))[0], sampled[0.7].summary),
        (swept.original.posterior.summary, original.posterior.summary),
        (swept.original.parameter.quantiles(at), original.parameter.quantiles(at)),
        (dic, full.deviance(1).dic),
    ]
    assert_agree(
        np.concatenate([a[0] - b[0] for a, b in pairs], axis=None),
        np.concatenate([np.hypot(mc_error(a), mc_error(b)) for a, b in pairs], axis=None),
    )


@pytest.mark.parametrize("case", JAGS, ids=lambda case: f"{case['network']}-{case['rho']}")
def test_networks_agree_with_jags(case):
    model = QuadratureModel(problem_of(network(case["network"]), priors="paper"), True)
    model.only_deciding()
    free = case["rho"] == "free"
    if free:
        original = sweep.sweep(model).original
        posterior = original.posterior
    else:
        (posterior,) = model.posteriors({float(model.parameter.to_line(case["rho"])): 3}).values()
    against = {"comparator": model.problem.treatments[0]}
    odds_ratios = {
        m.keys["treatment"]: i
        for i, m in enumerate(model.measures)
        if m.decides and against.items() <= m.keys.items()
    }
    ours = posterior.summary[:, [odds_ratios[name] for name in case["names"][:-1]]]
    if free:
        rho = original.parameter.quantiles(probabilities(0.95))
        ours = np.concatenate([ours, model.parameter.from_line(rho)[:, None]], axis=1)
    limits, errors = (np.array(case[name])[: ours.shape[1]] for name in ("limits", "errors"))
    assert_agree(ours[0] - limits, np.hypot(mc_error(ours), errors))


def test_a_networks_unequal_sds_agree_with_nuts_near_one():
    # The SDs lie far from equal there, though equal ones have a mode of their own.
    problem = problem_of(network("hasselblad1998"))
    at = float(problem.rho.to_line(0.999))
    fast, full = (
        kind(problem, False).posteriors({at: effort})[at].summary
        for kind, effort in ((QuadratureModel, 3), (NutsModel, 0))
    )
    assert_agree(fast[0] - full[0], np.hypot(mc_error(fast), mc_error(full)))


@pytest.mark.parametrize("method", ["quadrature", "nuts"])
def test_a_disconnected_network(short_chains, tmp_path, method):
    pairs = [("A", "B")] * 4 + [("C", "D")] * 4
    rows = [
        (f"Trial {i}", name, {"A": 60, "B": 30, "C": 45, "D": 10}[name] + 3 * (i % 4), 200)
        for i, pair in enumerate(pairs)
        for name in pair
    ]
    table = pd.DataFrame(rows, columns=["study", "treatment", "events", "n"])
    result = mt.tipping_point(table, reference="A", sd="equal", rho=(0, 0.9), method=method)
    assert "disconnected" in result.notes[0] and "A, B; C, D" in result.notes[0]
    assert len(result.conclusions.query("decides")) == 6
    assert result.original.query("measure == 'rho'")["lower"].item() > -1 / 3
    assert result.settings["method"] == method
    for side in ("treatment", "rank"):
        totals = result.ranks.groupby(["rho", side], dropna=False)["probability"].sum()
        np.testing.assert_allclose(totals, 1, atol=0.01)
    assert result.ranks.query("treatment == 'D' and rank == 1")["probability"].min() > 0.95
    assert mt.load(result.to_json()).to_json() == result.to_json()
    assert "D against C" in str(result)
    result.report(tmp_path / "report.html")
    assert list(result.drawings()) == ["league", "curves", "change", "ranks"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rho": (-0.9, 0.9)}, "-0.3333"),
        ({"priors": {"rho": "Uniform(-1, 1)"}}, "cannot share a lower"),
    ],
)
def test_what_a_network_refuses(options, message):
    with pytest.raises(mt.InputError, match=message):
        mt.tipping_point(network("hasselblad1998"), **options)


def test_unhealthy_chains_give_no_result(monkeypatch, trials):
    monkeypatch.setattr(nuts, "_DRAWS", 20)
    with pytest.raises(mt.EngineError, match="cannot be trusted.*R-hat.*divergences"):
        NutsModel(problem_of(trials(*MIXED)), True).posteriors({0.0: 0})
