"""Learns the default priors: ``python -m validation.learn_priors [LINK...]``.

Half of the Cochrane reviews teach, by maximum marginal likelihood, and the other half judge. Each
analysis is sampled once under a wide prior. Its likelihood is then known over the SD (or the SDs'
ratio, or the effect) and rho, and so under any narrower prior. The lines that it prints are the
package's.
"""

import sys
from collections.abc import Callable
from functools import partial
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

from .cochrane_corpus import by_review
from .models import problem_of

ANCHORS = [-2.6, -1.4, -0.4, 0.4, 1.1, 1.8, 2.5, 3.2, 4.0, 5.0]
FISHER_Z = np.linspace(-5, 8, 131)
EDGES = np.linspace(-4, 4, 161)
LOGS = (EDGES[1:] + EDGES[:-1]) / 2
DF = 5
WIDE_SD = {"logit": (0, 0.8), "probit": (-0.7, 0.8), "cloglog": (-0.2, 0.8)}
WIDE_EFFECT = {
    "logit": mt.Normal(0, 2.8),
    "probit": mt.Normal(0, 1.5),
    "cloglog": mt.Normal(0, 2.8),
}
WIDENING = 2
"""The effect's prior is to restrain empty cells, not to shrink a review towards all others."""
WIDE_RATIO = mt.LogT(3, 0, 0.25)


def surface(table: pd.DataFrame, link: str, priors: mt.Priors, of: str) -> np.ndarray:
    """(anchor, bin): log posterior mass `of` the log "sd", the log "ratio" or the "effect"."""
    with engine.limit_cores(1), engine.one_blas_thread():
        wants = ["measures"] if of == "effect" else []
        model = QuadratureModel(problem_of(table, link=link, priors=priors), of != "ratio", wants)
        rows = []
        for draws in model.draws(dict.fromkeys(ANCHORS, 0)).values():
            logs = np.log(model.spread.sds(draws.x[: model.sds]))
            pair = draws.measures[2:4] if of == "effect" else logs
            x = (logs[0] if of == "sd" else pair[1] - pair[0]).clip(EDGES[0], EDGES[-1])
            top = draws.log_weight.max()
            mass = np.histogram(x, EDGES, weights=np.exp(draws.log_weight - top))[0]
            rows.append(top + np.log(mass / draws.log_weight.size + 1e-300))
    return np.array(rows)


def surfaces(tables: list[pd.DataFrame], link: str, priors: mt.Priors, of: str) -> np.ndarray:
    """`surface` for each analysis."""
    jobs = (joblib.delayed(surface)(table, link, priors, of) for table in tables)
    return np.array(joblib.Parallel(n_jobs=-1)(jobs))


def evidence(masses: np.ndarray, log_ratio: np.ndarray, log_rho: np.ndarray) -> np.ndarray:
    """Each analysis's log marginal likelihood, with its bins reweighted and rho integrated out."""
    along = interpolate(ANCHORS, logsumexp(masses + log_ratio, axis=2).T, FISHER_Z)
    return logsumexp(along.T + log_rho - logsumexp(log_rho), axis=1)


def best(log_likelihoods: Callable[..., np.ndarray], start: list[float]) -> np.ndarray:
    """The arguments that maximise their sum."""
    bounds = [(x - 1.5, x + 1.5) if x <= 0 else (x / 8, 4 * x) for x in start]
    return optimize.minimize(lambda x: -log_likelihoods(*x).sum(), start, bounds=bounds).x


def learn(link: str, teaching: list[pd.DataFrame], judging: list[pd.DataFrame]) -> mt.Priors:
    """The priors for one link. Prints them, and how they fare on the held-out reviews."""
    wide = stats.norm(*WIDE_SD[link]).logpdf(LOGS)
    first = mt.Priors(sd=mt.LogNormal(*WIDE_SD[link]), effect=WIDE_EFFECT[link])
    taught, judged = (surfaces(part, link, first, "sd") for part in (teaching, judging))

    def of_sd(masses: np.ndarray, df: float) -> Callable[..., np.ndarray]:
        return lambda location, scale, mean, sd: evidence(
            masses,
            stats.t.logpdf(LOGS, df, location, scale) - wide,
            stats.norm.logpdf(FISHER_Z, mean, sd),
        )

    start = [WIDE_SD[link][0], 0.4, 2, 1]
    heavy, light = (best(of_sd(taught, df), start).round(2) for df in (DF, 1e6))
    sd, rho = mt.LogT(DF, *heavy[:2]), mt.FisherNormal(*heavy[2:])

    second = mt.Priors(sd=sd, sd_ratio=WIDE_RATIO, effect=WIDE_EFFECT[link])

    def of_scale(of: str, df: float, wide: Any) -> list[Callable[..., np.ndarray]]:
        """For each half, the likelihoods of a t's scale, from draws under the `wide` prior."""
        bins = np.diff(wide.cdf(np.concatenate([[-np.inf], EDGES[1:-1], [np.inf]])))

        def likelihoods(masses: np.ndarray, scale: float) -> np.ndarray:
            own = np.diff(np.concatenate([[0], stats.t.cdf(EDGES[1:-1], df, 0, scale), [1]]))
            log_rho = stats.norm.logpdf(FISHER_Z, rho.mean, rho.sd)
            return evidence(masses, np.log(own / bins + 1e-300), log_rho)

        return [
            partial(likelihoods, surfaces(part, link, second, of)) for part in (teaching, judging)
        ]

    of_ratio, tie = of_scale("ratio", WIDE_RATIO.df, stats.t(WIDE_RATIO.df, 0, WIDE_RATIO.scale))
    of_effect, effects = of_scale("effect", DF, stats.norm(0, WIDE_EFFECT[link].sd))
    (ratio,), (effect,) = best(of_ratio, [0.15]).round(2), best(of_effect, [0.5]).round(2)
    learnt = mt.Priors(
        effect=mt.StudentT(DF, 0, WIDENING * effect),
        sd=sd,
        sd_ratio=mt.LogT(WIDE_RATIO.df, 0, ratio),
        rho=rho,
    )
    print(f"{link}: effect={learnt.effect}, sd={sd}, sd_ratio={learnt.sd_ratio}, rho={rho}")

    vague = surfaces(judging, link, mt.Priors(sd=mt.Uniform(0, 10), effect=WIDE_EFFECT[link]), "sd")
    paper = evidence(vague, 0 * LOGS, -2 * np.log(np.cosh(FISHER_Z)))
    gains = {
        "learnt, log-t": of_sd(judged, DF)(*heavy) - paper,
        "learnt, log-normal": of_sd(judged, 1e6)(*light) - paper,
    }
    gains["widened effect, over the learnt one"] = effects(WIDENING * effect) - effects(effect)
    gains["learnt ratio, over a wide one"] = tie(ratio) - tie(WIDE_RATIO.scale)
    gains["learnt ratio, over none"] = tie(ratio) - tie(1e-3)
    for name, gain in gains.items():
        print(f"  held-out gain an analysis, {name}: {gain.mean():.2f} (SE {stats.sem(gain):.2f})")
    sys.stdout.flush()
    return learnt


def halves(turned: bool = False) -> tuple[list[pd.DataFrame], list[pd.DataFrame]]:
    """The analyses that teach and those that judge; if `turned`, the reviews swap parts."""
    # Two studies say next to nothing of an SD, and the largest analyses would take the time.
    return by_review(turned, 3, 50, each=3), by_review(not turned, 3, 50, each=1)


if __name__ == "__main__":
    teaching, judging = halves()
    reviews = len({table["review"].iloc[0] for table in teaching})
    print(f"Learnt from {len(teaching)} analyses of {reviews} reviews; judged on {len(judging)}.")
    print("Gains are in log marginal likelihood; the first two over the paper's SD and rho.")
    for link in sys.argv[1:] or WIDE_SD:
        learn(link, teaching, judging)
