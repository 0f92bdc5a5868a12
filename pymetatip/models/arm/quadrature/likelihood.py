"""Sends points to the Stan program, and reads back their weights and measures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .... import engine
from ..problem import ArmProblem
from .rules import study_rules

GROUP = 128
"""The fewest points of a replicate, and those over which Stan averages the DIC's moments."""
_BLOCK = 512
"""Points that Stan takes together: enough to spread its cost for each statement."""
_WORTH_A_PROCESS = 2**15  # points times studies
_SHIFTS = 1024
_OUTPUTS = ("studies", "weights", "survey", "measures", "moments")  # as the program prints them
_UNIT = 1e-5  # of the program's fixed-point output


@dataclass(frozen=True)
class Points:
    """Parameter values at one rho. The last axis has `GROUP` points times a power of two."""

    rho: float
    sd: np.ndarray
    standard_mean: np.ndarray
    log_proposal: np.ndarray
    """The proposal's log density, less that of the SDs' prior, which Stan leaves out."""
    offsets: np.ndarray
    """(2, block): random numbers that choose each study's quadrature nodes."""


@dataclass(frozen=True)
class Evaluation:
    """What Stan found at some `Points`; what was not asked for is empty."""

    log_weight: np.ndarray
    measures: np.ndarray
    """(measure, point), as ``arm_quadrature.stan`` lists them."""
    moments: np.ndarray
    """(moment, group): weighted means for the DIC; one for each study, then three for each arm."""
    by_study: np.ndarray
    """(study, point): log likelihoods."""
    survey: np.ndarray
    """The centres, then the log spreads, of the standardised coefficients given the SDs."""


def random_offsets(points: int, rng: np.random.Generator) -> np.ndarray:
    """`Points.offsets` for this many points."""
    return rng.integers(_SHIFTS, size=(2, max(1, points // _BLOCK)))


class Likelihood:
    """The program, with a problem's data."""

    def __init__(self, problem: ArmProblem, sds: int) -> None:
        self._seed = problem.seed
        self._rules = [study_rules(problem, fine) for fine in (False, True)]
        self._data = problem.stan_data(sds) | {"pool": _SHIFTS, "G": GROUP}
        self._data["beta_margins"] = problem.family.beta_margins

    def evaluate(self, batches: Sequence[Points], wants: frozenset[str]) -> list[Evaluation]:
        """`wants` holds "survey", or any of "measures", "moments" and "studies".

        With "fine" too, each study gets over twice its nodes. Each spare core takes some blocks.
        """
        block = min(_BLOCK, batches[0].log_proposal.size)

        def units(name: str, unit: float, wanted: bool = True) -> np.ndarray:
            if not wanted:
                return np.empty((sum(counts), 0), dtype=int)
            joined = np.concatenate([np.atleast_2d(getattr(batch, name)) for batch in batches], 1)
            blocked = joined.reshape(len(joined), -1, block).swapaxes(0, 1)
            return np.rint(blocked / unit).clip(-2e9, 2e9).astype(int)

        counts = [batch.offsets.shape[1] for batch in batches]
        start, stride = np.concatenate([batch.offsets for batch in batches], axis=1)
        by_block = {
            "rho": np.repeat([batch.rho for batch in batches], counts),
            "sd_units": np.maximum(units("sd", 1e-6), 1),
            "mean_units": units("standard_mean", 1e-4, "survey" not in wants),
            "log_q_units": units("log_proposal", 1e-4, "moments" in wants),
            "start": start,
            "stride": stride | 1,
        }
        shared = {
            **self._rules["fine" in wants],
            **self._data,
            **{f"want_{name}": name in wants for name in _OUTPUTS},
            "B": block,
        }

        def run(blocks: np.ndarray) -> list[np.ndarray]:
            own = {name: values[blocks].ravel() for name, values in by_block.items()}
            data = shared | own | {"blocks": len(blocks)}
            return engine.run("arm_quadrature", data, self._seed)["print"]

        worthwhile = max(1, sum(counts) * block * self._data["studies"] // _WORTH_A_PROCESS)
        shares = np.array_split(range(sum(counts)), min(engine.cores(), sum(counts), worthwhile))
        lines = [line for printed in engine.in_parallel(run, shares) for line in printed]
        names = [name for name in _OUTPUTS if name in wants | {"weights"}]
        edges = np.cumsum([0, *counts]) * len(names)
        return [
            _read({n: np.array(lines[a + i : b : len(names)]) for i, n in enumerate(names)}, batch)
            for batch, a, b in zip(batches, edges[:-1], edges[1:], strict=True)
        ]


def _read(lines: dict[str, np.ndarray], points: Points) -> Evaluation:
    whole, fraction = lines["weights"][:, :1], lines["weights"][:, 1:] * _UNIT
    blocks, block = fraction.shape

    def by_point(name: str) -> np.ndarray:
        values = lines.get(name, np.empty((blocks, 0))) * _UNIT
        rows = values.shape[1] // block
        return values.reshape(blocks, rows, block).swapaxes(0, 1).reshape(rows, blocks * block)

    means = lines.get("moments", np.empty(0))
    groups = fraction.size // GROUP
    return Evaluation(
        (whole + fraction).ravel() - (0 if "moments" in lines else points.log_proposal),
        by_point("measures"),
        means.reshape(groups, means.size // groups).T,
        by_point("studies"),
        by_point("survey"),
    )
