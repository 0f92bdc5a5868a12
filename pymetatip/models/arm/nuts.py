"""The arm-based model sampled whole by NUTS: the independent check, and the last resort."""

from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ... import engine
from ...sweep.anchors import FREE, LOOSEST_TOLERANCE, Efforts, Original
from ...sweep.marginal import ParameterPosterior
from ...sweep.posterior import Posterior, copies, mc_error, summarise
from ..distributions import FisherNormal, HalfNormal, LogNormal, LogT, Uniform, log_shape
from .measures import tallies
from .model import ArmModel, Deviance, plummer_penalty
from .priors import SUPPORT
from .problem import ArmProblem

_BATCHES = 5  # a chain; each batch is one replicate
_DRAWS = 2000
_KEPT = ("measures", "sd", "rho", "each_mean", "each_canonical", "deviance")
_SD_PRIORS = (Uniform, HalfNormal, LogNormal, LogT)  # as the program numbers them


@dataclass(frozen=True)
class _Run:
    """Draws as (replicate, draw, ...), and how the sampler fared."""

    effort: int
    draws: dict[str, np.ndarray]
    health: dict[str, float]


class NutsModel(ArmModel):
    """The arm-based model for any number of treatments."""

    method = "nuts"
    most_effort = 4

    def __init__(self, problem: ArmProblem, equal_sds: bool) -> None:
        super().__init__(problem, equal_sds)
        # For a network NUTS may be the answer, and not only a check on it.
        self.usual_effort, self.tolerance = (
            (1, 1.0) if len(problem.treatments) > 2 else (0, LOOSEST_TOLERANCE)
        )
        self._runs: dict[float, _Run] = {}

    def first_efforts(self) -> Efforts:
        anchors = dict.fromkeys(self.problem.rho.anchors(), self.usual_effort)
        return anchors | {FREE: self._free_effort()}

    def _free_effort(self) -> int:
        return self._runs[FREE].effort if FREE in self._runs else 1

    def _compute(self, efforts: Efforts) -> dict[float, Posterior]:
        self._sample(efforts)
        return {position: self._summary(self._runs[position].draws) for position in efforts}

    def original(self, posteriors: Any) -> Original:
        positions = self.parameter.to_line(self._runs[FREE].draws["rho"])
        spread = positions.std()
        lower, upper = self.parameter.prior_limits()
        ends = max(lower, positions.min() - spread), min(upper, positions.max() + spread)
        edges = np.linspace(*ends, 601)
        counts = np.array([np.histogram(row, edges)[0] for row in positions], dtype=float)
        # Narrow enough to move no quantile by more than a quarter of a band.
        smooth = gaussian_filter1d(counts, 0.1 * spread / (edges[1] - edges[0]), axis=1)
        each = np.pad(smooth.cumsum(axis=1), [(0, 0), (1, 0)]) / positions.shape[1]
        cdf = np.maximum.accumulate(copies(each.mean(axis=0), each), axis=1)
        return Original(posteriors[FREE], ParameterPosterior(edges, cdf), {FREE: 1})

    def deviance(self, error: float) -> Deviance:
        # The deviance is noisy, so the DIC is only as precise as the choice of model needs.
        for effort in range(self._free_effort(), 4):
            self._sample({FREE: effort})
            draws = self._runs[FREE].draws
            mean, canonical = (
                draws[name] - draws[name].mean(axis=(0, 1))
                for name in ("each_mean", "each_canonical")
            )
            moments = (each.mean(axis=1) for each in (mean, canonical, mean * canonical))
            penalty = plummer_penalty(self.problem.n[self.problem.present], *moments)
            terms = draws["deviance"].mean(axis=1), penalty
            fit = Deviance(*(copies(each.mean(), each) for each in terms))
            if mc_error(fit.dic) <= 12 * error:
                break
        return fit

    def diagnostics(self, efforts: Efforts) -> dict[str, list[float]]:
        rows = [self._runs[position].health for position in efforts]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def _summary(self, draws: dict[str, np.ndarray]) -> Posterior:
        printed = np.moveaxis(draws["measures"], (0, 1), (2, 3))
        values = self.measure_values(printed, np.moveaxis(draws["sd"], -1, 0), draws["rho"])
        weights = np.ones(values.shape[1:])
        posterior = summarise(values, weights, self.level)
        extras = tallies(self.problem, printed, weights)
        return Posterior(posterior.summary, posterior.table, extras=extras)

    def _sample(self, efforts: Efforts) -> None:
        jobs = [
            (position, effort)
            for position, effort in sorted(efforts.items(), key=lambda job: -job[1])
            if position not in self._runs or self._runs[position].effort < effort
        ]
        runs = engine.in_parallel(lambda job: self._healthy_run(*job), jobs)
        self._runs |= {position: run for (position, _), run in zip(jobs, runs, strict=True)}

    def _healthy_run(self, position: float, effort: int) -> _Run:
        data = self._stan_data(position)
        seed = int(self.problem.random_stream(self.sds, position).integers(2**31))
        # Steps that were too long here before, or with rho free, will be too long again.
        earlier = [self._runs[p].health["adapt_delta"] for p in (position, FREE) if p in self._runs]
        rho = "free" if position == FREE else f"at {data['rho_limits'][0]:.4g}"
        chains = engine.sample(
            "arm_sampler",
            data,
            seed,
            draws=_DRAWS << effort,
            watch=lambda draws: _watched(draws, position == FREE),
            subject=f"with rho {rho}",
            cure='Try more informative priors, or sd="equal".',
            least_adapt_delta=max(earlier, default=0),
        )
        batch = (_DRAWS << effort) // _BATCHES
        kept = {
            k: v.reshape(-1, batch, *v.shape[2:]) for k, v in chains.draws.items() if k in _KEPT
        }
        return _Run(effort, kept, chains.health)

    def _stan_data(self, position: float) -> dict[str, Any]:
        problem, sd, rho = self.problem, self.spread.prior, self.problem.priors.rho
        limits = rho.limits(problem.rho.support)
        shape = log_shape(sd) or (0, sd.scale if isinstance(sd, HalfNormal) else 1)
        return problem.stan_data(self.sds) | {
            "sd_prior": _SD_PRIORS.index(type(sd)) + 1,
            "sd_limits": sd.limits(SUPPORT),
            "sd_shape": [*shape, sd.df if isinstance(sd, LogT) else 1],
            "sd_ratio": self.spread.tie_shape,
            "rho_is_free": position == FREE,
            "rho_limits": limits if position == FREE else [problem.rho.from_line(position)] * 2,
            "rho_is_fisher": isinstance(rho, FisherNormal),
            "rho_shape": [1, 1] if isinstance(rho, Uniform) else astuple(rho),
        }


def _watched(draws: dict[str, np.ndarray], rho_is_free: bool) -> list[np.ndarray]:
    """What must converge: the means, their contrasts, the SDs and a free rho."""
    count = draws["sd"].shape[-1]
    mu = draws["measures"][..., count : 2 * count]
    always = [mu, np.diff(mu), draws["sd"]]
    return [*always, draws["rho"]] if rho_is_free else always
