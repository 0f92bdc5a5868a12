"""Prior distributions, as small objects that check themselves.

A distribution's *score* is the standard normal value with the same probability below it. That
keeps both tails precise, and puts every prior on one scale for comparing with a posterior.
"""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from .. import checks
from ..errors import InputError

Range = tuple[float, float]

_LOG_ROOT_2_PI = 0.5 * math.log(2 * math.pi)
_SIGNED = ("mean", "location", "lower", "upper")
_REACH = 12  # scales of a prior on the log, beyond which computation stops


@dataclass(frozen=True)
class Distribution:
    """What every prior can do."""

    def __post_init__(self) -> None:
        for name, value in dataclasses.asdict(self).items():
            least = -math.inf if name in _SIGNED else 0
            checked = checks.number(f"{type(self).__name__}'s {name}", value, above=least)
            object.__setattr__(self, name, checked)

    def __str__(self) -> str:
        values = (repr(value).removesuffix(".0") for value in dataclasses.astuple(self))
        return f"{type(self).__name__}({', '.join(values)})"


@dataclass(frozen=True)
class Normal(Distribution):
    """A normal prior for the means or their differences, by its mean and SD."""

    mean: float
    sd: float


@dataclass(frozen=True)
class StudentT(Distribution):
    """A prior for the difference between two means, whose heavy tails let the data overrule it."""

    df: float
    location: float
    scale: float


@dataclass(frozen=True)
class Uniform(Distribution):
    """A uniform prior for an SD or for rho."""

    lower: float
    upper: float

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.lower >= self.upper:
            raise InputError(f"{self} is empty. Put the lower limit first.")

    def limits(self, support: Range) -> Range:
        """The part of a parameter's `support` that the prior covers."""
        return self.lower, self.upper

    def score(self, x: np.ndarray, support: Range) -> np.ndarray:
        """The score of each value."""
        return special.ndtri(np.clip((x - self.lower) / (self.upper - self.lower), 0, 1))

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """The log density at each value."""
        inside = (x >= self.lower) & (x <= self.upper)
        return np.where(inside, -math.log(self.upper - self.lower), -np.inf)


@dataclass(frozen=True)
class HalfNormal(Distribution):
    """A half-normal prior for an SD, by the SD of the normal that is folded."""

    scale: float

    def limits(self, support: Range) -> Range:
        """Computation stops where the prior leaves 2 in 10^23 beyond."""
        return 0.0, 10 * self.scale

    def score(self, x: np.ndarray, support: Range) -> np.ndarray:
        """The score of each value."""
        return -special.ndtri(special.erfc(x / (self.scale * math.sqrt(2))))

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """The log density at each value."""
        return math.log(2 / self.scale) - _LOG_ROOT_2_PI - 0.5 * (x / self.scale) ** 2


@dataclass(frozen=True)
class LogNormal(Distribution):
    """A prior for an SD whose log is normal, by the mean and SD of that log."""

    mean: float
    sd: float

    def limits(self, support: Range) -> Range:
        """Computation stops far out in the upper tail."""
        return 0.0, math.exp(min(self.mean + _REACH * self.sd, 100))

    def score(self, x: np.ndarray, support: Range) -> np.ndarray:
        """The score of each value."""
        return (_log(x) - self.mean) / self.sd

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """The log density at each value."""
        return -0.5 * self.score(x, (0, np.inf)) ** 2 - np.log(x * self.sd) - _LOG_ROOT_2_PI


@dataclass(frozen=True)
class LogT(Distribution):
    """A prior for an SD whose log is Student's t. Its heavy tails let the data overrule it."""

    df: float
    location: float
    scale: float

    def limits(self, support: Range) -> Range:
        """Computation stops far out in the upper tail."""
        return 0.0, math.exp(min(self.location + _REACH * self.scale, 100))

    def score(self, x: np.ndarray, support: Range) -> np.ndarray:
        """The score of each value."""
        t = (_log(x) - self.location) / self.scale
        return -np.sign(t) * special.ndtri(special.stdtr(self.df, -abs(t)))

    def log_density(self, x: np.ndarray) -> np.ndarray:
        """The log density at each value."""
        t, df = (_log(x) - self.location) / self.scale, self.df
        constant = special.betaln(0.5, df / 2) + 0.5 * math.log(df)
        return -(df + 1) / 2 * np.log1p(t**2 / df) - constant - np.log(x * self.scale)


@dataclass(frozen=True)
class Beta(Distribution):
    """A beta prior for rho, scaled to all that rho can be: (-1, 1) for two treatments."""

    a: float
    b: float

    def limits(self, support: Range) -> Range:
        """All of a parameter's `support`."""
        return support

    def score(self, x: np.ndarray, support: Range) -> np.ndarray:
        """The score of each value."""
        share = np.clip((x - support[0]) / (support[1] - support[0]), 0, 1)
        below, above = (f(self.a, self.b, share) for f in (special.betainc, special.betaincc))
        return np.where(below < above, special.ndtri(below), -special.ndtri(above))


@dataclass(frozen=True)
class FisherNormal(Distribution):
    """A prior for rho under which atanh(rho) is normal, cut off where rho cannot be."""

    mean: float
    sd: float

    def limits(self, support: Range) -> Range:
        """All of a parameter's `support`."""
        return support

    def score(self, x: np.ndarray, support: Range) -> np.ndarray:
        """The score of each value, before any is cut off."""
        with np.errstate(divide="ignore"):
            return (np.arctanh(x) - self.mean) / self.sd


SdPrior = Uniform | HalfNormal | LogNormal | LogT
RhoPrior = Uniform | Beta | FisherNormal


def log_shape(prior: SdPrior) -> tuple[float, float] | None:
    """The location and scale of an SD's log, if its prior is stated on that."""
    if isinstance(prior, LogT):
        return prior.location, prior.scale
    return (prior.mean, prior.sd) if isinstance(prior, LogNormal) else None


def stretched(prior: SdPrior, factor: float) -> SdPrior:
    """The prior of an SD that is `factor` times as large."""
    match prior:
        case Uniform():
            return Uniform(prior.lower * factor, prior.upper * factor)
        case HalfNormal():
            return HalfNormal(prior.scale * factor)
        case LogNormal():
            return LogNormal(prior.mean + math.log(factor), prior.sd)
    return LogT(prior.df, prior.location + math.log(factor), prior.scale)


def _log(x: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.log(x)
