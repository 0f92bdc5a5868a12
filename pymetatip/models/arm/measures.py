"""What the arm-based model reports, and its values from what Stan gives."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from ...results.measures import LOG, Scale
from ...sweep.measures import Measure, led_by, with_nulls
from .problem import ArmProblem
from .spread import Spread


def measures_of(problem: ArmProblem, spread: Spread) -> list[Measure]:
    """In the order of `values_of`."""
    family, terms, names = problem.family, problem.terms, problem.treatments
    if len(names) > 2:
        pairs = [{"treatment": names[t], "comparator": names[c]} for c, t in problem.pairs]
        arms = [("", {"treatment": name}) for name in names]
    else:
        pairs, arms = [{}], [("_t", {}), ("_c", {})]
    comparisons = led_by(family.comparisons(), problem.measure)
    one_arm, found = family.arm_measure(), []
    for term in map(terms.keys, terms.labels):
        found += [dataclasses.replace(m, keys=term | pair) for pair in pairs for m in comparisons]
        found += [
            dataclasses.replace(one_arm, name=one_arm.name + suffix, keys=term | keys)
            for suffix, keys in arms
        ]
    found += [
        dataclasses.replace(family.interaction(), keys=terms.keys(each.label) | pair)
        for each in terms.interactions
        for pair in pairs
    ]
    sd, tau = (_in_units(scale, family.unit) for scale in (spread.scale, LOG))
    found += [Measure(f"sd{suffix}", sd, keys, tips_by_size=False) for suffix, keys in arms]
    return with_nulls([*found, Measure("tau", tau, tips_by_size=False, steers=False)], problem.null)


def values_of(
    problem: ArmProblem,
    spread: Spread,
    printed: np.ndarray,
    sd: np.ndarray,
    rho: np.ndarray | float,
) -> Iterator[np.ndarray]:
    """Draws of each measure, on its working scale.

    `printed` is (setting, 3 K - 1, ...), as the programs give it. `sd` has a row for each
    treatment, or one for all.
    """
    family, count = problem.family, len(problem.treatments)
    order = [1, 0] if count == 2 else list(range(count))
    for setting in printed:
        marginal, mu, new = np.split(setting, [count, 2 * count])
        new = [0, *new]
        for c, t in problem.pairs:
            yield from family.compare(marginal[c], marginal[t], mu[t] - mu[c], new[t] - new[c])
        yield from family.arm_values(marginal[order])
    for each in problem.terms.interactions:
        ends = printed[[each.start, each.end]]
        for c, t in problem.pairs:
            effects = family.effect(ends[:, c], ends[:, t], ends[:, count + t] - ends[:, count + c])
            yield (effects[1] - effects[0]) / each.per
    yield from np.broadcast_to(spread.scale.working(sd), (count, *sd.shape[1:]))[order]
    yield _log_tau(np.broadcast_to(sd, (count, *sd.shape[1:])), rho)


def tallies(problem: ArmProblem, printed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A row for each treatment: its probability of each rank, then two moments of its prior score.

    The score is of its mean; if the means are tied, of its difference from the first, and for the
    first of their average.
    """
    count = len(problem.treatments)
    marginal, mu = (printed[0, k * count : (k + 1) * count].reshape(count, -1) for k in (0, 1))
    shares = weights.ravel() / weights.sum()
    ranked = marginal.argsort(axis=0)
    ranks = np.array([np.bincount(holder, shares, count) for holder in ranked]).T
    combinations = np.eye(count)
    if problem.priors.effect:
        combinations[0], combinations[1:, 0] = 1 / count, -1
    mean, covariance = problem.priors.of_means(problem.family, count)
    sds = np.sqrt(np.diag(combinations @ covariance @ combinations.T))
    if scale := problem.priors.heavy_effect(problem.family)[1]:
        sds[1:] = 1.5 * scale  # a normal with about the 99% range of a t on 5 degrees of freedom
    scores = combinations @ (mu - mean[:, None]) / sds[:, None]
    return np.column_stack([ranks, scores @ shares, scores**2 @ shares])


def _log_tau(sd: np.ndarray, rho: np.ndarray | float) -> np.ndarray:
    """The SD of a study's contrast; among many treatments, the root mean square over pairs."""
    count, squares = len(sd), (sd**2).sum(axis=0)
    products = (sd.sum(axis=0) ** 2 - squares) / (count * (count - 1))
    return 0.5 * np.log(np.maximum(2 * (squares / count - rho * products), 1e-24))


def _in_units(scale: Scale, unit: float) -> Scale:
    limits = scale.limits[0] * unit, scale.limits[1] * unit
    return Scale(lambda x: unit * scale.natural(x), lambda y: scale.working(y / unit), limits)
