"""Sends points to the two-arm Stan program, and reads back their weights and measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .... import engine
from ..model import ArmProblem

BLOCK = 128
"""Points that Stan takes together: enough to vectorise, few enough to stay in cache."""
_SHIFTS = 1024
_OUTPUTS = ("studies", "weights", "survey", "measures", "moments")  # as the program prints them
_UNIT = 1e-5  # of the program's fixed-point output
_FIBONACCI = np.array([8, 13, 21, 34, 55, 89])


@dataclass(frozen=True)
class Points:
    """Parameter values at one rho. The last axis has a multiple of `BLOCK` points."""

    rho: float
    sd: np.ndarray
    standard_mean: np.ndarray
    log_proposal: np.ndarray
    offsets: np.ndarray
    """(2, block): random numbers that choose each study's quadrature nodes."""


@dataclass(frozen=True)
class Evaluation:
    """What Stan found at some `Points`; what was not asked for is empty."""

    log_weight: np.ndarray
    measures: np.ndarray
    """(4, point): the control's and treated log odds, the contrast, and a new study's log OR."""
    moments: np.ndarray
    """(study, 7, block): each block's weighted means, for the DIC."""
    by_study: np.ndarray
    """(study, point): log likelihoods."""
    survey: np.ndarray
    """(4, point): the two centres and log spreads of the standardised means, given the SDs."""


def random_offsets(points: int, rng: np.random.Generator) -> np.ndarray:
    """`Points.offsets` for this many points."""
    return rng.integers(_SHIFTS, size=(2, points // BLOCK))


class Likelihood:
    """The two-arm program, with a problem's data."""

    def __init__(self, problem: ArmProblem, sds: int) -> None:
        self._seed = problem.seed
        self._rule = _rule(problem.events, problem.n)
        self._data = problem.stan_data() | {
            "events": problem.events,
            "n": problem.n,
            "sds": sds,
            "P": _SHIFTS,
            "B": BLOCK,
        }

    def evaluate(self, batches: Sequence[Points], wants: frozenset[str]) -> list[Evaluation]:
        """One Stan run. `wants` holds "survey", or any of "measures", "moments" and "studies".

        With "fine" too, each study gets over twice its nodes.
        """

        def units(name: str, unit: float, wanted: bool = True) -> np.ndarray:
            if not wanted:
                return np.empty(0, dtype=int)
            joined = np.concatenate([np.atleast_2d(getattr(batch, name)) for batch in batches], 1)
            blocked = joined.reshape(len(joined), -1, BLOCK).swapaxes(0, 1)
            return np.rint(blocked / unit).clip(-2e9, 2e9).astype(int).ravel()

        counts = [batch.offsets.shape[1] for batch in batches]
        start, stride = np.concatenate([batch.offsets for batch in batches], axis=1)
        nodes, rule_of = np.unique(
            _FIBONACCI[self._rule + 2 * ("fine" in wants)], return_inverse=True
        )
        data = {
            "rules": len(nodes),
            "nodes": nodes,
            "rule_of": rule_of + 1,
            **self._data,
            **{f"want_{name}": name in wants for name in _OUTPUTS},
            "blocks": sum(counts),
            "rho": np.repeat([batch.rho for batch in batches], counts),
            "sd_units": np.maximum(units("sd", 1e-6), 1),
            "mean_units": units("standard_mean", 1e-4, "survey" not in wants),
            "log_q_units": units("log_proposal", 1e-4, "moments" in wants),
            "start": start,
            "stride": stride | 1,
        }
        lines = engine.run("arm_quadrature", data, self._seed)["print"]
        names = [name for name in _OUTPUTS if name in wants | {"weights"}]
        edges = np.cumsum([0, *counts]) * len(names)
        return [
            _read({n: np.array(lines[a + i : b : len(names)]) for i, n in enumerate(names)}, batch)
            for batch, a, b in zip(batches, edges[:-1], edges[1:], strict=True)
        ]


def _read(lines: dict[str, np.ndarray], points: Points) -> Evaluation:
    whole, fraction = lines["weights"][:, :1], lines["weights"][:, 1:] * _UNIT
    blocks = len(whole)

    def by_point(name: str) -> np.ndarray:
        values = lines.get(name, np.empty((blocks, 0))) * _UNIT
        rows = values.shape[1] // BLOCK
        return values.reshape(blocks, rows, BLOCK).swapaxes(0, 1).reshape(rows, blocks * BLOCK)

    sums = lines.get("moments", np.empty((blocks, 0)))
    means = sums / np.exp(fraction).sum(axis=1, keepdims=True)
    return Evaluation(
        (whole + fraction).ravel() - (0 if "moments" in lines else points.log_proposal),
        by_point("measures"),
        means.T.reshape(-1, 7, blocks),
        by_point("studies"),
        by_point("survey"),
    )


def _rule(events: np.ndarray, n: np.ndarray) -> np.ndarray:
    """For each study, the index of a rule that keeps the whole likelihood's noise near 20%.

    A rule's relative noise is about `roughness` / nodes², and few events make a study rough. Past
    a few hundred studies the noise is let grow, so that the cost grows only as their number.
    """
    rarer = np.where(n > 0, np.minimum(events, n - events), np.inf)
    roughness = (0.2 + 1.5 / (1 + rarer) ** 0.8).sum(axis=1) + 4 * (rarer == 0).all(axis=1)
    needed = np.sqrt(roughness * np.sqrt(min(len(n), 250)) / 0.2)
    return np.searchsorted(_FIBONACCI[:-3], needed)
