"""The priors that a user chooses, as objects or as text."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from .. import checks
from ..errors import InputError
from .distributions import (
    Distribution,
    LogNormal,
    LogT,
    Normal,
    RhoPrior,
    SdPrior,
    StudentT,
    Uniform,
)

_KINDS: dict[str, tuple[type[Distribution], ...]] = {
    "mean": (Normal,),
    "effect": (Normal, StudentT),
    "sd": get_args(SdPrior),
    "sd_ratio": (LogNormal, LogT),
    "rho": get_args(RhoPrior),
}
_WRITTEN = re.compile(r"\s*([A-Za-z_ -]+)\(([^()]*)\)\s*")


@dataclass(frozen=True)
class Priors:
    """The priors of a tipping-point analysis. Any left out keeps its default.

    Each is a distribution object, or the same as text, such as ``"HalfNormal(1)"``.

    Parameters
    ----------
    mean
        For each treatment's mean on the link's scale, independently.
    sd
        For each between-study SD, independently; for tau in the contrast-based model.
    rho
        For the between-arm correlation.
    effect
        For the difference between any two means, centred on 0. It ties the means together, and
        `mean` is then for the level about which they lie.
    sd_ratio
        For the ratio of any two unequal SDs, centred on 1. It ties the SDs together, and `sd` is
        then for their geometric mean.
    """

    mean: Normal | None = None
    sd: SdPrior | None = None
    rho: RhoPrior | None = None
    effect: Normal | StudentT | None = None
    sd_ratio: LogNormal | LogT | None = None

    def __post_init__(self) -> None:
        for name in _KINDS:
            if (prior := getattr(self, name)) is not None:
                object.__setattr__(self, name, _distribution(name, prior))
        if isinstance(self.sd, Uniform) and self.sd.lower < 0:
            raise InputError(f"The prior {self.sd} allows a negative SD. Start it at 0.")
        if isinstance(self.rho, Uniform) and not -1 <= self.rho.lower < self.rho.upper <= 1:
            raise InputError(f"The prior {self.rho} for rho must lie within -1 to 1.")
        for name, tie in (("effect", self.effect), ("sd_ratio", self.sd_ratio)):
            if (
                tie is not None
                and (tie.location if isinstance(tie, LogT | StudentT) else tie.mean) != 0
            ):
                raise InputError(
                    f"The prior for {name} treats all arms alike, so must centre on 0; got {tie}."
                )

    def written(self) -> dict[str, str]:
        """The priors that are set, as text that `Priors` reads back."""
        return {name: str(prior) for name in _KINDS if (prior := getattr(self, name))}


@dataclass(frozen=True)
class PaperPriors(Priors):
    """Asks for the vague priors of Han et al. (2024) in place of the defaults."""


def as_priors(priors: Any) -> Priors:
    """Read the ``priors=`` argument."""
    if priors is None:
        return Priors()
    if isinstance(priors, Priors):
        return priors
    if isinstance(priors, Mapping):
        return Priors(**{checks.choice("a prior's name", k, _KINDS): priors[k] for k in priors})
    if isinstance(priors, str) and priors == "paper":
        return PaperPriors()
    raise InputError(
        f'priors={priors!r} is not known. Use "paper", or name them, as in '
        '{"mean": "Normal(0, 2.5)", "sd": "HalfNormal(1)", "rho": "Beta(2, 2)"}.'
    )


def _distribution(name: str, prior: Any) -> Distribution:
    kinds = _KINDS[name]
    if isinstance(prior, kinds):
        return prior
    written = _WRITTEN.fullmatch(prior) if isinstance(prior, str) else None
    for kind in kinds:
        if written and re.sub(r"[_ -]", "", written[1]).lower() == kind.__name__.lower():
            try:
                return kind(*map(float, written[2].split(",")))
            except InputError:
                raise
            except TypeError, ValueError:
                break
    forms = (f"{k.__name__}({', '.join(x.name for x in dataclasses.fields(k))})" for k in kinds)
    raise InputError(f"The prior for {name} must be {' or '.join(forms)}; got {prior}.")
