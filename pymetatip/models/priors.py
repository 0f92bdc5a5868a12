"""Prior distributions, as small objects that check themselves."""

import dataclasses
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from .. import checks
from ..errors import InputError

LARGEST_SD = 100.0
"""The cost of a marginal risk grows with the SD, and on a link's scale 10 is already vast."""


@dataclass(frozen=True)
class _Distribution:
    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            least = -math.inf if name in ("mean", "lower", "upper") else 0
            checked = checks.number(f"{type(self).__name__}'s {name}", value, above=least)
            object.__setattr__(self, name, checked)

    def __str__(self) -> str:
        values = (repr(value).removesuffix(".0") for value in dataclasses.astuple(self))
        return f"{type(self).__name__}({', '.join(values)})"


@dataclass(frozen=True)
class Normal(_Distribution):
    """A normal prior for the means, by its mean and SD."""

    mean: float
    sd: float


@dataclass(frozen=True)
class HalfNormal(_Distribution):
    """A half-normal prior for an SD, by the SD of the normal that is folded."""

    scale: float

    @property
    def lower(self) -> float:
        """The least value."""
        return 0.0

    @property
    def upper(self) -> float:
        """Where computation stops; the prior leaves 2 in 10^23 beyond."""
        return 10 * self.scale

    def cdf(self, x: np.ndarray) -> np.ndarray:
        """The prior probability below `x`, less 1, which keeps the far tail's precision."""
        return -special.erfc(x / (self.scale * math.sqrt(2)))


@dataclass(frozen=True)
class Uniform(_Distribution):
    """A uniform prior for an SD or for rho."""

    lower: float
    upper: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lower >= self.upper:
            raise InputError(f"{self} is empty. Put the lower limit first.")

    def cdf(self, x: np.ndarray) -> np.ndarray:
        """The prior probability below `x`."""
        return np.clip((x - self.lower) / (self.upper - self.lower), 0, 1)


@dataclass(frozen=True)
class Beta(_Distribution):
    """A beta prior for rho, scaled to all that rho can be: (-1, 1) for two treatments."""

    a: float
    b: float

    def cdf(self, share: np.ndarray) -> np.ndarray:
        """The prior probability below the point `share` of the way along rho's range."""
        return special.betainc(self.a, self.b, share)


_FAMILIES: dict[str, tuple[type[_Distribution], ...]] = {
    "mean": (Normal,),
    "sd": (Uniform, HalfNormal),
    "rho": (Uniform, Beta),
}
_WRITTEN = re.compile(r"\s*([A-Za-z_ -]+)\(([^()]*)\)\s*")


@dataclass(frozen=True)
class Priors:
    """The priors of a tipping-point analysis. Any left out keeps its default.

    Each is a distribution object, or the same as text, such as ``"HalfNormal(1)"``.

    Parameters
    ----------
    mean
        For each treatment's mean on the link's scale; by default ``Normal(0, 100)``.
    sd
        For the between-study SDs; by default ``Uniform(0, 10)``.
    rho
        For the between-arm correlation; by default uniform over all that it can be.
    """

    mean: Normal | None = None
    sd: Uniform | HalfNormal | None = None
    rho: Uniform | Beta | None = None

    def __post_init__(self) -> None:
        for name in _FAMILIES:
            if (prior := getattr(self, name)) is not None:
                object.__setattr__(self, name, _distribution(name, prior))
        if self.sd is not None and self.sd.lower < 0:
            raise InputError(f"The prior {self.sd} allows a negative SD. Start it at 0.")
        if isinstance(self.rho, Uniform) and not -1 <= self.rho.lower < self.rho.upper <= 1:
            raise InputError(f"The prior {self.rho} for rho must lie within -1 to 1.")

    def written(self) -> dict[str, str]:
        """The priors that are set, as text that `Priors` reads back."""
        return {name: str(prior) for name in _FAMILIES if (prior := getattr(self, name))}


@dataclass(frozen=True)
class ArmPriors:
    """The priors of an arm-based model, with every default filled in."""

    mean: Normal
    sd: Uniform | HalfNormal
    rho: Uniform | Beta

    @classmethod
    def of(cls, priors: Priors, least_rho: float) -> "ArmPriors":
        """Fill in the paper's priors; rho cannot fall below `least_rho`."""
        sd, rho = priors.sd or Uniform(0, 10), priors.rho or Uniform(least_rho, 1)
        if sd.upper > LARGEST_SD:
            raise InputError(
                f"The prior {sd} is too wide for an SD on the link's scale. Go no wider than "
                f"Uniform(0, {LARGEST_SD:g}) or HalfNormal({LARGEST_SD / 10:g})."
            )
        if isinstance(rho, Uniform) and rho.lower < least_rho:
            raise InputError(
                f"The prior {rho} for rho must start at {least_rho:.4g} or above: this many "
                "treatments cannot share a lower correlation."
            )
        return cls(priors.mean or Normal(0, 100), sd, rho)

    def written(self) -> dict[str, str]:
        """The priors as text that `Priors` reads back."""
        return Priors(self.mean, self.sd, self.rho).written()

    def stan_data(self) -> dict[str, float]:
        """The priors of the means and SDs, as both arm-based programs take them."""
        return {
            "mean_prior_mean": self.mean.mean,
            "mean_prior_sd": self.mean.sd,
            "sd_prior_precision": self.sd.scale**-2 if isinstance(self.sd, HalfNormal) else 0.0,
        }


def as_priors(priors: Any) -> Priors:
    """Read the ``priors=`` argument. ``"paper"`` is a choice of the vague priors, None is none."""
    if priors is None:
        return Priors()
    if isinstance(priors, Priors):
        return priors
    if isinstance(priors, Mapping):
        return Priors(**{checks.choice("a prior's name", k, _FAMILIES): priors[k] for k in priors})
    if isinstance(priors, str) and priors == "paper":
        return Priors(Normal(0, 100), Uniform(0, 10))
    raise InputError(
        f'priors={priors!r} is not known. Use "paper", or name them, as in '
        '{"mean": "Normal(0, 2.5)", "sd": "HalfNormal(1)", "rho": "Beta(2, 2)"}.'
    )


def _distribution(name: str, prior: Any) -> _Distribution:
    families = _FAMILIES[name]
    if isinstance(prior, families):
        return prior
    written = _WRITTEN.fullmatch(prior) if isinstance(prior, str) else None
    for family in families:
        if written and re.sub(r"[_ -]", "", written[1]).lower() == family.__name__.lower():
            try:
                return family(*map(float, written[2].split(",")))
            except InputError:
                raise
            except (TypeError, ValueError):
                break
    forms = (f"{f.__name__}({', '.join(x.name for x in dataclasses.fields(f))})" for f in families)
    raise InputError(f"The prior for {name} must be {' or '.join(forms)}; got {prior}.")
