"""Fits any number of multivariate meta-analyses in one call of ``stan/borrowing.stan``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ... import engine
from ...data.outcomes import Design, Outcomes
from ...errors import EngineError

_BOS, _FIT, _WEIGHTS = range(3)
_NOT_CONVERGED = (
    "The search for the between-study covariance did not converge. Look for a mistyped estimate "
    'or variance, or use method="bayes".'
)


class Problem(NamedTuple):
    """One meta-analysis, as arrays that have passed the checks of `Outcomes`."""

    y: np.ndarray
    """Studies by outcomes, NaN where not reported."""
    within: np.ndarray
    """Each study's covariance matrix, zero where not reported."""
    method: str = "common"
    """ "common", "ml" or "reml"."""
    design: Design | None = None
    psi: np.ndarray | None = None
    """The between-study covariance if it is known; given a stack, the results are averaged."""
    weights: bool = False
    """Whether to return the study weights."""

    @classmethod
    def of(
        cls, data: Outcomes, method: str, psi: np.ndarray | None = None, weights: bool = False
    ) -> "Problem":
        return cls(data.y, data.within, method, data.design, psi, weights)

    def alone(self, outcome: int) -> "Problem":
        """The univariate meta-analysis of one outcome."""
        rows, design = ~np.isnan(self.y[:, outcome]), self.design
        if design:
            own = np.flatnonzero(design.outcome == outcome)
            design = Design([design.names[p] for p in own], 0 * own, design.x[np.ix_(rows, own)])
        within = self.within[rows, outcome, outcome]
        return Problem(self.y[rows, outcome, None], within[:, None, None], self.method, design)

    def spare_studies(self) -> np.ndarray:
        """For each outcome, how many more studies report it than it has coefficients."""
        used = np.bincount(self.design.outcome) if self.design else 1
        return (~np.isnan(self.y)).sum(axis=0) - used

    def spread(self) -> np.ndarray:
        """Each outcome's rough scale: how far its estimates scatter, and at least a typical SE."""
        spreads = []
        for y, variance in zip(self.y.T, np.diagonal(self.within, 0, 1, 2).T, strict=True):
            y, variance = y[variance > 0], variance[variance > 0]
            typical = np.sort(variance)[(len(y) - 1) // 2]
            weight = 1 / (variance + typical)
            weight /= weight.sum()
            spreads.append(np.sqrt(typical + weight @ (y - weight @ y) ** 2))
        return np.array(spreads)


@dataclass(frozen=True, eq=False)
class Fit:
    """One problem's answer, with an entry for each coefficient."""

    estimate: np.ndarray
    vcov: np.ndarray
    psi: np.ndarray
    bos: np.ndarray
    log_likelihood: float
    """The restricted one under "reml", without metafor's term in the design alone."""
    direct: np.ndarray
    """Coefficients by studies, in percent, as is `total`; empty unless asked for."""
    total: np.ndarray

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(np.diag(self.vcov))


def fit_all(problems: Sequence[Problem]) -> list[Fit]:
    """Fit each problem, estimating its between-study covariance unless that is given."""
    details = [_WEIGHTS if problem.weights else _FIT for problem in problems]
    data, lengths = _stan_data(problems, details)
    found = engine.run("borrowing", data)
    if not found["print"]:
        raise EngineError(_NOT_CONVERGED)
    millionths, billionths = found["print"]
    found["weights"] = (millionths + billionths / 1e9) / 1e6
    parts = [np.split(found[name], np.cumsum(length)[:-1]) for name, length in lengths.items()]
    return [_fit(*answer) for answer in zip(*parts, strict=True)]


def common_effect_bos(within: np.ndarray) -> np.ndarray:
    """BoS under a common effect, for covariances shaped (..., study, outcome, outcome)."""
    *shape, _, outcomes, _ = within.shape
    designs = within.reshape(-1, *within.shape[-3:])
    y = np.zeros(designs.shape[1:3])  # the estimates play no part
    data, _ = _stan_data([Problem(y, design) for design in designs], [_BOS] * len(designs))
    return engine.run("borrowing", data)["bos"].reshape(*shape, outcomes)


def _stan_data(problems: Sequence[Problem], details: list[int]) -> tuple[dict, dict]:
    """Stan's input, and the length of each problem's part of each result."""
    n, k = np.array([problem.y.shape for problem in problems]).T
    designs = [problem.design for problem in problems]
    p = np.array([len(d.names) if d else size for d, size in zip(designs, k, strict=True)])
    starts, psis = zip(*map(_search, problems), strict=True)
    detail = np.array(details)
    arrays = {
        "all_y": np.nan_to_num(_joined([problem.y for problem in problems])),
        "all_within": _joined([problem.within for problem in problems]),
        "all_x": _joined([design.x for design in designs if design]),
        "all_outcome": _joined([design.outcome + 1 for design in designs if design]).astype(int),
        "all_psi": _joined(psis),
    }
    lengths = {
        "bos": p,
        "fits": (detail >= _FIT) * (2 + p + p * p + k * k),
        "weights": (detail >= _WEIGHTS) * 2 * n * p,
    }
    data = arrays | {
        "problems": len(problems),
        "studies": n,
        "outcomes": k,
        "coefficients": p,
        "restricted": [problem.method == "reml" for problem in problems],
        "starts": starts,
        "givens": np.where(starts, 0, np.array([psi.size for psi in psis]) // k**2),
        "has_covariates": [design is not None for design in designs],
        "detail": detail,
        "sizes": [*map(len, arrays.values()), *map(np.sum, lengths.values())],
    }
    return data, lengths


def _search(problem: Problem) -> tuple[int, np.ndarray]:
    """How many starts to search from, with the outcomes' spreads; or none, with the given psi."""
    if problem.psi is not None or problem.method == "common":
        return 0, np.empty(0) if problem.psi is None else problem.psi
    spare = problem.spare_studies()
    # With no spare study, nothing tells an outcome's between-study variance from its mean.
    return start_count(max(1, spare.min()), len(spare)), problem.spread() * (spare > 0)


def start_count(spare_studies: int, outcomes: int) -> int:
    """Rival maxima arise where few studies inform each entry of psi."""
    most = 6 if outcomes == 1 else 24 if outcomes <= 6 else 8
    return min(most, 3 + 60 * outcomes // spare_studies)


def _joined(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0), *arrays], axis=None)


def _fit(bos: np.ndarray, packed: np.ndarray, weights: np.ndarray) -> Fit:
    p = len(bos)
    (log_likelihood, still_expected), estimate, vcov, psi = np.split(
        packed, [2, 2 + p, 2 + p + p * p]
    )
    if not still_expected < 1e-3 or not np.isfinite(packed).all():
        raise EngineError(_NOT_CONVERGED)
    k = round(len(psi) ** 0.5)
    direct, total = weights.reshape(2, p, -1)
    return Fit(estimate, vcov.reshape(p, p), psi.reshape(k, k), bos, log_likelihood, direct, total)
