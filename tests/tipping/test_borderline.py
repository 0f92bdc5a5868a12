"""A call that Monte Carlo error would decide is refined, and then left undecided."""

import numpy as np
import pytest
from scipy.special import ndtri

from pymetatip.models.distributions import FisherNormal
from pymetatip.sweep import frames
from pymetatip.sweep.anchors import Model, Original, sweep
from pymetatip.sweep.marginal import ParameterPosterior
from pymetatip.sweep.measures import LINEAR, Measure
from pymetatip.sweep.parameter import Correlation
from pymetatip.sweep.posterior import SCORES, Posterior, copies, probabilities

NOISE = 0.004


class Line(Model):
    """The interval's upper end falls along z = atanh(rho), and is 0 at `crossing`.

    z is N(1, 0.5), so that its own interval starts at 0.02. The noise shrinks with the effort.
    """

    level, tolerance, most_effort = 0.95, 1e6, 6
    measures = [Measure("MD", LINEAR, null=0, decides=True)]

    def __init__(self, crossing, seed):
        self.crossing, self.seed = crossing, seed
        self.parameter = Correlation.among("rho", 2, (-0.9, 0.99), FisherNormal(1, 0.5))

    def first_efforts(self):
        return dict.fromkeys(np.linspace(-3, 5, 17).tolist(), 0)

    def posteriors(self, efforts):
        return {z: self.at(z, effort) for z, effort in efforts.items()}

    def at(self, z, effort):
        rng = np.random.default_rng([self.seed, round(100 * z) + 10**4, effort])
        replicates = NOISE * np.sqrt(8 / 2**effort) * rng.standard_normal(8)
        centre = (self.crossing - z) / 10 - ndtri(0.975) + copies(replicates.mean(), replicates)
        limits = centre[:, None, None] + ndtri(probabilities(self.level))
        return Posterior(limits, centre[:, None, None] + SCORES, np.zeros(9))

    def original(self, posteriors):
        anchors = sorted(posteriors)
        evidence = np.zeros((len(anchors), 9))
        flat = ParameterPosterior.from_evidence(self.parameter, anchors, evidence)
        return Original(self.at(5, 0), flat, {1.0: 1})


def calls(crossing):
    tables = (frames.tabulate(sweep(Line(crossing, seed)), (), brief=True) for seed in range(10))
    return [tuple(each["conclusions"].loc[0, ["verdict", "doubt"]]) for each in tables]


@pytest.mark.parametrize(
    ("crossing", "verdict"), [(0.5, "fragile"), (-0.5, "tips_outside"), (-2, "robust")]
)
def test_a_clear_call_is_made(crossing, verdict):
    assert set(calls(crossing)) == {(verdict, "")}


@pytest.mark.parametrize(
    ("crossing", "doubt"), [(1 - 0.5 * ndtri(0.975), "plausibility"), (np.arctanh(-0.9), "tipping")]
)
def test_a_call_on_the_edge_is_not(crossing, doubt):
    found = calls(crossing)
    assert found.count(("borderline", doubt)) >= 7  # each is with probability 0.9, by t on 7 df
    assert len(set(found)) <= 2


def test_a_close_call_is_settled_by_more_work():
    # Two errors from the edge at first, and nearly six after three doublings.
    crossing = 0.02 + 2 * 10 * NOISE
    assert set(calls(crossing)) == {("fragile", "")}
    assert max(max(sweep(Line(crossing, seed)).efforts.values()) for seed in range(3)) > 0
