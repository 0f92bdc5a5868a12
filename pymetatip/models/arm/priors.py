"""The priors of an arm-based model, with every default filled in."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ..distributions import (
    HalfNormal,
    LogNormal,
    LogT,
    Normal,
    RhoPrior,
    SdPrior,
    StudentT,
    Uniform,
    log_shape,
)
from ..priors import PaperPriors, Priors
from .families.base import Family

LARGEST_SD = 100.0
"""The cost of a marginal risk grows with the SD, and on a link's scale 10 is already vast."""
SUPPORT = (0.0, np.inf)


@dataclass(frozen=True)
class ArmPriors:
    """As `Priors` describes them. Without a tie, the means or the SDs are independent."""

    mean: Normal
    effect: Normal | StudentT | None
    sd: SdPrior
    sd_ratio: LogNormal | LogT | None
    rho: RhoPrior

    @classmethod
    def of(cls, chosen: Priors, family: Family, least_rho: float) -> ArmPriors:
        """Fill in what was not `chosen`; rho cannot fall below `least_rho`."""
        is_paper = isinstance(chosen, PaperPriors)
        usual = vague(family, least_rho) if is_paper else family.default_priors()
        mean, sd, rho = chosen.mean or usual.mean, chosen.sd or usual.sd, chosen.rho or usual.rho
        assert mean and sd and rho
        _check_width(sd, family.unit)
        if isinstance(rho, Uniform) and rho.lower < least_rho:
            raise InputError(
                f"The prior {rho} for rho must start at {least_rho:.4g} or above: this many "
                "treatments cannot share a lower correlation."
            )
        effect = chosen.effect or (None if chosen.mean else usual.effect)
        return cls(
            mean, effect, sd, chosen.sd_ratio or (None if chosen.sd else usual.sd_ratio), rho
        )

    def as_chosen(self) -> Priors:
        """The choice that gives exactly these, whatever the defaults."""
        return Priors(self.mean, self.sd, self.rho, self.effect, self.sd_ratio)

    def of_means(self, family: Family, treatments: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the treatments' means, in the family's units.

        An `effect` that is Student's t is stood in for by a normal, as `heavy_effect` says.
        """
        level = (self.mean.sd / family.unit) ** 2
        covariance = level * np.eye(treatments)
        if isinstance(self.effect, StudentT):
            centring = np.eye(treatments) - 1 / treatments
            covariance = level + self.heavy_effect(family)[2] ** 2 / 2 * centring
        elif self.effect:
            covariance = level + (self.effect.sd / family.unit) ** 2 / 2 * np.eye(treatments)
        return np.full(treatments, (self.mean.mean - family.origin) / family.unit), covariance

    def heavy_effect(self, family: Family) -> tuple[float, float, float]:
        """A t's degrees of freedom and scale, and the SD of its stand-in; zeros for a normal."""
        if not isinstance(self.effect, StudentT):
            return 0, 0, 0
        scale = self.effect.scale / family.unit
        # The stand-in steers the samplers, which must see where the data overrule the t.
        return self.effect.df, scale, 4 * scale


def sources(chosen: Priors, used: ArmPriors, family: Family) -> dict[str, str]:
    """Where each prior came from: chosen, paper, weak, widened, or the family's `prior_source`."""

    def source(name: str) -> str:
        if name in chosen.written():
            return "chosen"
        if isinstance(chosen, PaperPriors):
            return "paper"
        if name == "effect" and isinstance(used.effect, StudentT):
            return "widened"
        return "weak" if name in ("mean", "effect") else family.prior_source

    return {name: source(name) for name in used.as_chosen().written()}


def vague(family: Family, least_rho: float) -> Priors:
    """The paper's priors, in the family's units."""
    unit = family.unit
    return Priors(Normal(family.origin, 100 * unit), Uniform(0, 10 * unit), Uniform(least_rho, 1))


def _check_width(prior: SdPrior, unit: float) -> None:
    largest = LARGEST_SD * unit
    if log_shape(prior):
        too_wide = float(prior.score(np.array(largest), SUPPORT)) < 2.33
    else:
        too_wide = prior.limits(SUPPORT)[1] > largest
    if too_wide:
        raise InputError(
            f"The prior {prior} is too wide for an SD on the link's scale. Go no wider than "
            f"{Uniform(0, largest)} or {HalfNormal(largest / 10)}, and leave at most 1% beyond "
            f"{largest:g}."
        )
