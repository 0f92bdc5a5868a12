"""The other assumptions under which a sensitivity analysis repeats a result."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..models.arm.model import LINKS
from ..models.priors import Beta, HalfNormal, Priors, Uniform
from .result import TippingResult
from .text.wording import rounded

CHECKS = ("priors", "sd", "link", "single_arm", "double_zero", "leave_one_out")
_SD_PRIORS = (HalfNormal(1), HalfNormal(2.5), Uniform(0, 5), Uniform(0, 10))
_RHO_PRIORS = (Beta(2, 2), Beta(4, 1.5), Uniform(0, 1), Beta(1, 1))


@dataclass(frozen=True)
class Variation:
    """One change to an analysis."""

    check: str
    label: str
    changes: dict[str, Any] = field(default_factory=dict)
    dropped: tuple[str, ...] = ()


def variations(result: TippingResult, priors: Priors) -> Iterator[Variation]:
    """Every variation that applies to `result`, which was made with `priors`."""
    by_model = _of_arms if result.settings["model"] == "arm" else _of_effects
    yield from by_model(result, priors)
    for study in result.data["study"].unique():
        yield Variation("leave_one_out", f"Without {study}", dropped=(study,))


def _prior(priors: Priors, name: str, words: str, prior: Any) -> Variation:
    changed = dataclasses.replace(priors, **{name: prior})
    return Variation("priors", f"{words} {rounded(str(prior))}", {"priors": changed})


def _of_arms(result: TippingResult, priors: Priors) -> Iterator[Variation]:
    settings = result.settings
    yield from (
        _prior(priors, "rho", "rho", p)
        for p in _RHO_PRIORS
        if str(p) != str(priors.rho or Beta(1, 1))
    )
    yield from (
        _prior(priors, "sd", "SDs", p) for p in _SD_PRIORS if str(p) != settings["priors"]["sd"]
    )
    other = "unequal" if selected_sd(result) == "equal" else "equal"
    yield Variation("sd", f"{other.capitalize()} SDs", {"sd": other})
    for link in (link for link in LINKS if link != settings["link"]):
        yield Variation("link", f"{link.capitalize()} link", {"link": link})
    events = result.data.groupby("study", sort=False)["events"]
    single = events.size() == 1
    for check, found in (("single_arm", single), ("double_zero", (events.sum() == 0) & ~single)):
        if found.any():
            label = f"Without {check.replace('_', '-')} studies ({found.sum()})"
            yield Variation(check, label, dropped=tuple(found.index[found]))


def _of_effects(result: TippingResult, priors: Priors) -> Iterator[Variation]:
    assert priors.sd is not None
    scale = priors.sd.scale if isinstance(priors.sd, HalfNormal) else priors.sd.upper / 3
    for prior in (HalfNormal(scale / 2), HalfNormal(2 * scale), Uniform(0, 5 * scale)):
        yield _prior(priors, "sd", "tau", prior)


def selected_sd(result: TippingResult) -> str:
    """The SD structure that `result` reports."""
    return result.models.loc[result.models["selected"], "sd"].item()
