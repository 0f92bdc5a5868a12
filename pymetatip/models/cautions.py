"""Where a prior, and not the data, sets an answer; and where the two conflict."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..results.text import figure
from .distributions import HalfNormal, Range, RhoPrior, SdPrior, Uniform

_CONFLICT, _CONFLICT_THAT_NARROWS = 2.33, 1.645
"""Data beyond 1% of what the prior foretold; or 5%, where the prior makes intervals narrower."""
_PRIORS_SHARE = 0.6


@dataclass(frozen=True)
class Update:
    """A posterior on the scale where its prior is standard normal."""

    centre: float
    variance: float
    """Also the prior's share of the posterior's precision."""

    @property
    def surprise(self) -> float:
        """How far the data alone lie from what the prior foretold, in SDs (Box 1980)."""
        return self.centre / np.sqrt(self._datas_share)

    @property
    def pull(self) -> float:
        """About how far the prior has moved the estimate, in the posterior's SDs."""
        return abs(self.centre) * np.sqrt(max(self.variance, 0)) / self._datas_share

    @property
    def _datas_share(self) -> float:
        return max(1 - self.variance, 0.25)


def about_prior(
    subject: str,
    prior: SdPrior | RhoPrior,
    support: Range,
    limits: np.ndarray,
    level: float,
    few: bool = False,
    number: Callable[[float], str] = lambda value: figure(value, 2),
) -> list[str]:
    """What to say of a parameter whose posterior has these `limits`: lower, median and upper.

    With `few` studies the prior is known to matter, however narrow the posterior looks beside it.
    """
    lower, centre, upper = prior.score(np.asarray(limits, float), support).clip(-8, 8)
    update = Update(centre, ((upper - lower) / (2 * ndtri((1 + level) / 2))) ** 2)
    found = "{1} ({0} to {2})".format(*map(number, limits))
    # A prior that is level up to a limit foretells nothing against values near it.
    level_there = isinstance(prior, Uniform) or (isinstance(prior, HalfNormal) and centre < 0)
    # Heterogeneity grows with an SD, and falls with a correlation.
    narrows = (centre > 0) == (support[1] == np.inf)
    if (
        abs(update.surprise) > (_CONFLICT_THAT_NARROWS if narrows else _CONFLICT)
        and not level_there
    ):
        side, pull = ("higher", "down") if centre > 0 else ("lower", "up")
        return [
            f"The data conflict with the prior for {subject}: they put it {side} than the prior "
            f"expects, at {found}, and the prior still pulls it {pull}."
        ]
    if update.variance > _PRIORS_SHARE or few:
        return [
            f"The prior rather than the data sets {subject}, at {found}, and with it how far "
            "heterogeneity widens the intervals."
        ]
    return []
