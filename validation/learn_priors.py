"""Learns the default priors: ``python -m validation.learn_priors [LINK...]``.

Half of the Cochrane reviews teach, by maximum marginal likelihood, and the other half judge. Each
analysis is sampled once under a wide prior. Its likelihood is then known over the SD (or the SDs'
ratio), the effect and rho, and so under any narrower prior. The lines that it prints are the
package's.
"""

import dataclasses
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import logsumexp

import pymetatip as mt
from pymetatip import engine
from pymetatip.models.arm.quadrature.model import QuadratureModel
from pymetatip.sweep.curves import interpolate

from .cochrane_corpus import by_review, half, has_information
from .models import problem_of

ANCHORS = [-2.6, -1.4, -0.4, 0.4, 1.1, 1.8, 2.5, 3.2, 4.0, 5.0]
FISHER_Z = np.linspace(-5, 8, 131)
EDGES = np.concatenate([[-np.inf], 0.3 * np.sinh(np.linspace(-3.5, 3.5, 59)), [np.inf]])
"""Of the bins for an effect, the log of a ratio, and a log SD less its wide prior's centre."""
DF, RATIO_DF = 5, 3
WIDE = {"logit": (0, 1.0), "probit": (-0.7, 0.55), "cloglog": (-0.2, 0.85)}
"""The centre of the wide prior for the log SD, and the scale of that for the effect."""
WIDE_SD_SCALE, WIDE_RATIO_SCALE = 0.5, 0.25
WIDENING = 2
"""So that a review can find an unusual effect. `validation.widening` compares the choices."""


@dataclasses.dataclass(frozen=True)
class Surfaces:
    """Analyses' posteriors under one wide prior."""

    masses: np.ndarray
    """(analysis, anchor, bin of the SD or ratio, bin of the effect), relative to `log_scale`."""
    log_scale: np.ndarray
    weights: np.ndarray
    """A review counts for the square root of its analyses, since they share trials."""

    @classmethod
    def of(cls, tables: list[pd.DataFrame], link: str, priors: mt.Priors) -> Surfaces:
        """With unequal SDs, if `priors` has a ratio."""
        jobs = (joblib.delayed(_surface)(table, link, priors) for table in tables)
        masses, log_scale = map(np.array, zip(*joblib.Parallel(n_jobs=-1)(jobs), strict=True))
        reviews = [table["review"].iloc[0] for table in tables]
        counts = Counter(reviews)
        return cls(masses, log_scale, np.array([counts[review] ** -0.5 for review in reviews]))

    def evidence(self, log_rho: np.ndarray, spread: np.ndarray, effect: np.ndarray) -> np.ndarray:
        """Each one's log marginal likelihood, with its bins' priors multiplied by those given."""
        at_anchors = np.log(self.masses @ effect @ spread + 1e-300) + self.log_scale
        along = interpolate(ANCHORS, at_anchors.T, FISHER_Z).T
        return logsumexp(along + log_rho - logsumexp(log_rho), axis=1)

    def best(self, evidence: Callable[..., np.ndarray], start: list[float]) -> list[float]:
        """The arguments of ``evidence(self, ...)`` that maximise its weighted sum."""
        bounds = [(x - 1.5, x + 1.5) if x <= 0 else (x / 8, 4 * x) for x in start]
        found = optimize.minimize(
            lambda x: -self.weights @ evidence(self, *x), start, bounds=bounds
        )
        return found.x.round(2).tolist()


def _surface(table: pd.DataFrame, link: str, priors: mt.Priors) -> tuple[np.ndarray, np.ndarray]:
    with engine.limit_cores(1), engine.one_blas_thread():
        # The ratio is learnt with the effect's prior settled, and so needs no measures.
        equal_sds, problem = not priors.sd_ratio, problem_of(table, link=link, priors=priors)
        model = QuadratureModel(problem, equal_sds, ["measures"] * equal_sds)
        drawn = model.draws(dict.fromkeys(ANCHORS, 0)).values()
    masses, log_scale = [], []
    for draws in drawn:
        logs = np.log(model.spread.sds(draws.x[: model.sds]))
        spread = logs[0] - WIDE[link][0] if equal_sds else logs[1] - logs[0]
        effect = draws.measures[3] - draws.measures[2] if equal_sds else 0 * spread
        top = draws.log_weight.max()
        weights = np.exp(draws.log_weight - top).ravel() / draws.log_weight.size
        masses.append(np.histogram2d(spread.ravel(), effect.ravel(), EDGES, weights=weights)[0])
        log_scale.append(top)
    return np.array(masses), np.array(log_scale)


def _instead(prior: Any, wide: Any) -> np.ndarray:
    """In each bin, the ratio of two SciPy distributions' masses."""
    return np.diff(prior.cdf(EDGES)) / np.diff(wide.cdf(EDGES))


def learn(link: str, teaching: list[pd.DataFrame], judging: list[pd.DataFrame]) -> None:
    """Print the priors for one link, and how they fare on the held-out reviews."""
    centre, effect_scale = WIDE[link]
    wide = mt.Priors(sd=mt.LogT(DF, centre, WIDE_SD_SCALE), effect=mt.StudentT(DF, 0, effect_scale))
    same = np.ones(len(EDGES) - 1)

    def of_effect(scale: float) -> np.ndarray:
        return _instead(stats.t(DF, 0, scale), stats.t(DF, 0, effect_scale))

    def equal(found: Surfaces, *numbers: float) -> np.ndarray:
        location, scale, mean, sd, effect = numbers
        sds = _instead(stats.t(DF, location - centre, scale), stats.t(DF, 0, WIDE_SD_SCALE))
        return found.evidence(stats.norm.logpdf(FISHER_Z, mean, sd), sds, of_effect(effect))

    start = [centre, 0.4, 2, 1, effect_scale / 2]
    *spread, effect = Surfaces.of(teaching, link, wide).best(equal, start)
    widened = round(WIDENING * effect, 2)
    learnt = mt.Priors(
        effect=mt.StudentT(DF, 0, widened),
        sd=mt.LogT(DF, *spread[:2]),
        rho=mt.FisherNormal(*spread[2:]),
    )

    def unequal(found: Surfaces, scale: float) -> np.ndarray:
        ratios = _instead(stats.t(RATIO_DF, 0, scale), stats.t(RATIO_DF, 0, WIDE_RATIO_SCALE))
        return found.evidence(stats.norm.logpdf(FISHER_Z, *spread[2:]), ratios, same)

    loose = dataclasses.replace(learnt, sd_ratio=mt.LogT(RATIO_DF, 0, WIDE_RATIO_SCALE))
    (ratio,) = Surfaces.of(teaching, link, loose).best(unequal, [0.15])
    learnt = dataclasses.replace(learnt, sd_ratio=mt.LogT(RATIO_DF, 0, ratio))
    print(f"{link}:", *(f"{name}={prior}" for name, prior in learnt.written().items()))

    vague = dataclasses.replace(wide, sd=mt.Uniform(0, 10))
    judged, tied, papers = (Surfaces.of(judging, link, each) for each in (wide, loose, vague))
    ours = equal(judged, *spread, widened)
    paper = papers.evidence(-2 * np.log(np.cosh(FISHER_Z)), same, of_effect(widened))
    gains = {
        "the SD's and rho's priors, over the paper's": ours - paper,
        "the widened effect, over the learnt one": ours - equal(judged, *spread, effect),
        "the learnt ratio, over a wide one": unequal(tied, ratio) - unequal(tied, WIDE_RATIO_SCALE),
        "the learnt ratio, over none": unequal(tied, ratio) - unequal(tied, 1e-3),
    }
    for name, gain in gains.items():
        print(f"  held-out gain an analysis, {name}: {gain.mean():.2f} (SE {stats.sem(gain):.2f})")
    sys.stdout.flush()


if __name__ == "__main__":
    # The largest analyses would take the time.
    teaching, judging = (
        list(filter(has_information, by_review(half(held_out), 2, 60, each)))
        for held_out, each in ((False, 10), (True, 1))
    )
    reviews = len({table["review"].iloc[0] for table in teaching})
    print(f"Learnt from {len(teaching)} analyses of {reviews} reviews; judged on {len(judging)}.")
    print("Gains are in log marginal likelihood.")
    for link in sys.argv[1:] or WIDE:
        learn(link, teaching, judging)
