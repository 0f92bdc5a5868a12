"""The fast method: quadrature in Stan, and importance sampling at anchors."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from ....sweep import marginal
from ....sweep.anchors import LOOSEST_TOLERANCE, Efforts
from ....sweep.posterior import Posterior, copies, mc_error, probabilities, summarise
from ...distributions import log_shape
from ..measures import tallies
from ..model import ArmModel, Deviance, plummer_penalty
from ..problem import ArmProblem
from .driving import Steps, drive
from .importance import REPLICATES, AnchorSampler, Draws
from .likelihood import GROUP, Likelihood
from .proposal import efficiency

_LAST_FIT_STAGE = 4  # the probit link's penalty has tails so heavy that more gains little
_CONCEIVABLE = 3.5  # prior scores
_DIC_SLACK = 0.005  # of rho's posterior; the deviance changes by a few points across it
_NETWORK_TOLERANCE = 0.75  # for four coefficients; a lattice gains less in many dimensions


class QuadratureModel(ArmModel):
    """The arm-based model, by importance sampling of its SDs and coefficients."""

    method = "quadrature"
    tolerance = 0.42
    most_effort = 7

    def __init__(
        self, problem: ArmProblem, equal_sds: bool, wants: Iterable[str] = ("measures",)
    ) -> None:
        """`wants` says what to keep at every point, as `Likelihood.evaluate` names it."""
        super().__init__(problem, equal_sds)
        if (count := problem.coefficients) > 2:
            # The worst of more numbers, each with a noisy error, overstates the typical by more.
            grown = _NETWORK_TOLERANCE * max(1, count / 4) ** 0.15
            self.tolerance = min(grown, LOOSEST_TOLERANCE)
        self._likelihood = Likelihood(problem, self.sds)
        self._wants = frozenset(wants)
        self._samplers: dict[float, AnchorSampler] = {}
        self._fit_stages: dict[float, int] = {}
        """At each anchor, 0 for the usual nodes, 1 for fine ones, and then doublings of points."""
        tail = probabilities(self.level)[0]
        doublings = np.log2(50 / tail**0.85 / (REPLICATES * GROUP))
        self.usual_effort = int(np.clip(np.ceil(doublings), 2, self.most_effort))
        # A prior on the SD's log leaves no funnel, and so a steadier tipping point.
        more = 1 if log_shape(problem.priors.sd) else 2
        self.tipping_effort = min(self.usual_effort + more, self.most_effort)
        if count > 3:
            self.usual_effort = min(self.usual_effort + 1, self.most_effort)

    def first_efforts(self) -> Efforts:
        anchors = self.problem.rho.anchors()
        known = [*self._fit_stages, *anchors]
        return {a: self.usual_effort * (anchors[0] <= a <= anchors[-1]) for a in known}

    def draws(self, efforts: Efforts) -> dict[float, Draws]:
        """The weighted points at each anchor."""
        self._extend(efforts, self._wants)
        return {position: self._samplers[position].draws for position in efforts}

    def _compute(self, efforts: Efforts) -> dict[float, Posterior]:
        found = {}

        def steps(position: float, effort: int) -> Steps:
            yield from self._sampler(position).extend(effort, self._wants)
            found[position] = self._posterior(position, self._samplers[position].draws)

        drive(self._likelihood, [steps(*anchor) for anchor in _by_effort(efforts)])
        return found

    def _posterior(self, position: float, draws: Draws) -> Posterior:
        found = weighted_posterior(self.values(position, draws), draws.log_weight, self.level)
        extras = tallies(self.problem, self._printed(draws), _weights(draws.log_weight))
        return dataclasses.replace(found, extras=extras)

    def values(self, position: float, draws: Draws) -> np.ndarray:
        """Every measure at every point of an anchor."""
        sd = self.spread.sds(draws.x[: self.sds])
        return self.measure_values(self._printed(draws), sd, self.parameter.from_line(position))

    def _printed(self, draws: Draws) -> np.ndarray:
        return draws.measures.reshape(len(self.problem.terms.settings), -1, *draws.log_weight.shape)

    def deviance(self, error: float) -> Deviance:
        # With many studies or treatments, a tenth of a point of DIC is out of reach and needless.
        error *= (max(1, len(self.problem.n) / 40) * len(self.problem.treatments) / 2) ** 0.5
        if log_shape(self.problem.priors.sd):
            error *= 1.5  # SDs that are tied seldom bring the choice near its threshold
        stages, start = self._fit_stages, self.problem.rho.anchors()
        if not stages:
            stages |= dict.fromkeys(self._likely(start), 0)
        while True:
            # A mean deviance is noisier than a likelihood, and nodes cure that faster than points.
            self._extend({a: 0 for a in stages if not stages[a]}, frozenset({"moments"}))
            fine = {a: stage - 1 for a, stage in stages.items() if stage}
            self._extend(fine, frozenset({"moments", "fine"}))
            anchors = sorted(stages)
            drawn = [self._samplers[anchor].draws for anchor in anchors]
            evidence = np.array([_log_evidence(draws.log_weight) for draws in drawn])
            weighting = marginal.ParameterPosterior.from_evidence(self.parameter, anchors, evidence)
            if missing := marginal.missing_anchors(
                self.parameter, anchors, evidence, weighting, _DIC_SLACK
            ):
                # The sweep will add its own anchors, and none should crowd another.
                spare = [anchor for anchor in start if anchor not in stages]
                stages |= {next((a for a in spare if abs(a - p) < 0.6), p): 0 for p in missing}
                continue
            weights = weighting.anchor_weights(anchors)
            fit = _deviance(self.problem, np.array([_moments(draws) for draws in drawn]), weights)
            heavy = np.array(anchors)[weights[0] > weights[0].max() / 5].tolist()
            more = {a: stages[a] + 1 for a in heavy if stages[a] < _LAST_FIT_STAGE}
            if mc_error(fit.dic) <= error or not more:
                return fit
            stages |= more

    def _likely(self, anchors: list[float]) -> list[float]:
        """Those where a survey puts rho's posterior."""
        values = self.parameter.from_line(anchors)
        scores = self.problem.priors.rho.score(values, self.parameter.support)
        # Unequal SDs are dear to survey, and are seldom chosen and swept.
        if self.sds > 1 and (abs(scores) < _CONCEIVABLE).sum() > 5:
            anchors = np.array(anchors)[abs(scores) < _CONCEIVABLE].tolist()
        drive(self._likelihood, [self._sampler(anchor).survey() for anchor in anchors])
        rough = np.array([[self._samplers[anchor].rough_log_evidence()] for anchor in anchors])
        return marginal.needed_anchors(self.parameter, anchors, rough, _DIC_SLACK)

    def diagnostics(self, efforts: Efforts) -> dict[str, list[float]]:
        weights = [draws.log_weight for draws in self.draws(efforts).values()]
        return {
            "points": [w.size for w in weights],
            "effective_points": [round(w.size * efficiency(w)) for w in weights],
        }

    def _sampler(self, position: float) -> AnchorSampler:
        if position not in self._samplers:
            self._samplers[position] = AnchorSampler(self.problem, self.sds, position)
        return self._samplers[position]

    def _extend(self, efforts: Efforts, wants: frozenset[str]) -> None:
        lacking = {a: e for a, e in efforts.items() if not self._sampler(a).has(e, wants)}
        drive(self._likelihood, [self._sampler(a).extend(e, wants) for a, e in _by_effort(lacking)])


def _by_effort(efforts: Efforts) -> list[tuple[float, int]]:
    """In an order that deals the work out evenly."""
    return sorted(efforts.items(), key=lambda anchor: anchor[::-1])


def weighted_posterior(
    values: np.ndarray, log_weight: np.ndarray, level: float, order: np.ndarray | None = None
) -> Posterior:
    """The posterior and evidence of draws (measure, replicate, point) with importance weights."""
    posterior = summarise(values, _weights(log_weight), level, order)
    return dataclasses.replace(posterior, log_evidence=_log_evidence(log_weight))


def _weights(log_weight: np.ndarray) -> np.ndarray:
    """Relative to the largest, and never zero."""
    return np.exp(np.maximum(log_weight - log_weight.max(), -600))


def _log_evidence(log_weight: np.ndarray) -> np.ndarray:
    largest = log_weight.max()
    each = np.exp(log_weight - largest).mean(axis=1)
    return copies(largest + np.log(each.mean()), each / each.mean())


def _moments(draws: Draws) -> np.ndarray:
    """(copy, moment): posterior means at one anchor."""
    weights = _weights(draws.log_weight).reshape(REPLICATES, -1, GROUP).sum(axis=-1)
    sums = np.einsum("rb,mrb->rm", weights, draws.moments)
    return copies(sums.sum(axis=0) / weights.sum(), sums / weights.sum(axis=1)[:, None])


def _deviance(problem: ArmProblem, moments: np.ndarray, weights: np.ndarray) -> Deviance:
    """From `_moments` at each anchor, and the anchors' weights."""
    fits, arms = np.split(np.einsum("ca,acm->cm", weights, moments), [len(problem.n)], axis=1)
    penalty = plummer_penalty(problem.n[problem.present], *(arms[:, k::3] for k in range(3)))
    return Deviance(-2 * fits.sum(axis=1), penalty)
