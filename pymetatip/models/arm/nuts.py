"""The arm-based model sampled whole by NUTS: the independent check, and the way to networks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from ... import engine
from ...sweep.anchors import FREE, Efforts, Original
from ...sweep.marginal import ParameterPosterior
from ...sweep.posterior import Posterior, copies, mc_error, summarise
from ..priors import Beta
from .model import ArmModel, ArmProblem, Fit

_BATCHES = 5  # a chain; each batch is one replicate
_DRAWS = 2000
_KEPT = ("mu", "sd", "rho", "log_odds", "new_study_log_odds", "arm_log_odds", "deviance")


@dataclass(frozen=True)
class _Run:
    """Draws as (replicate, draw, ...), and how the sampler fared."""

    effort: int
    draws: dict[str, np.ndarray]
    health: dict[str, float]


class NutsModel(ArmModel):
    """The arm-based model for any number of treatments."""

    most_effort = 4

    def __init__(self, problem: ArmProblem, equal_sds: bool) -> None:
        super().__init__(problem, equal_sds)
        # A network has no faster method, so here NUTS is the answer and not only a check on it.
        self.usual_effort, self.tolerance = (1, 1.0) if len(problem.treatments) > 2 else (0, 1.4)
        self._present = problem.n > 0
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

    def fit(self, error: float) -> Fit:
        # The deviance is noisy, so the DIC is only as precise as the choice of model needs.
        for effort in range(self._free_effort(), 4):
            self._sample({FREE: effort})
            draws = self._runs[FREE].draws
            logit, risk = draws["arm_log_odds"], expit(draws["arm_log_odds"])
            products = (risk - risk.mean(axis=(0, 1))) * (logit - logit.mean(axis=(0, 1)))
            terms = draws["deviance"].mean(1), products.mean(1) @ self.problem.n[self._present]
            fit = Fit(*(copies(each.mean(), each) for each in terms))
            if mc_error(fit.dic) <= 12 * error:
                break
        return fit

    def diagnostics(self, efforts: Efforts) -> dict[str, list[float]]:
        rows = [self._runs[position].health for position in efforts]
        return {name: [row[name] for row in rows] for name in rows[0]}

    def _summary(self, draws: dict[str, np.ndarray]) -> Posterior:
        mu, sd, log_odds, new = (
            np.moveaxis(draws[name], -1, 0)
            for name in ("mu", "sd", "log_odds", "new_study_log_odds")
        )
        c, t = np.transpose(self.problem.pairs)
        sd = self.problem.sd_scale.working(sd)
        values = self.measure_values(log_odds, sd, mu[t] - mu[c], new[t] - new[c])
        posterior = summarise(values, np.ones(values.shape[1:]), self.level)
        rank = log_odds.reshape(len(log_odds), -1).argsort(axis=0).argsort(axis=0)
        shares = np.array([np.bincount(row, minlength=len(rank)) / len(row) for row in rank])
        return Posterior(posterior.summary, posterior.table, extras=shares)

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
            cure='Try more informative priors, sd="equal", or for two treatments '
            'method="quadrature".',
            least_adapt_delta=max(earlier, default=0),
        )
        batch = (_DRAWS << effort) // _BATCHES
        kept = {
            k: v.reshape(-1, batch, *v.shape[2:]) for k, v in chains.draws.items() if k in _KEPT
        }
        return _Run(effort, kept, chains.health)

    def _stan_data(self, position: float) -> dict[str, Any]:
        problem, prior = self.problem, self.problem.priors.rho
        study, treatment = np.nonzero(self._present)
        limits = problem.rho.support if isinstance(prior, Beta) else (prior.lower, prior.upper)
        return problem.stan_data() | {
            "treatments": len(problem.treatments),
            "arms": len(study),
            "study": study + 1,
            "treatment": treatment + 1,
            "events": problem.events[self._present],
            "n": problem.n[self._present],
            "sds": self.sds,
            "sd_limits": problem.sd_scale.limits,
            "rho_is_free": position == FREE,
            "rho_limits": limits if position == FREE else [problem.rho.from_line(position)] * 2,
            "rho_shapes": [prior.a, prior.b] if isinstance(prior, Beta) else [1, 1],
        }


def _watched(draws: dict[str, np.ndarray], rho_is_free: bool) -> list[np.ndarray]:
    """What must converge: the means, their contrasts, the SDs and a free rho."""
    always = [draws["mu"], np.diff(draws["mu"]), draws["sd"]]
    return [*always, draws["rho"]] if rho_is_free else always
