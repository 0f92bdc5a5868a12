"""The quantities that a model reports."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit, logit

from .. import checks
from ..errors import InputError


@dataclass(frozen=True)
class Scale:
    """The map from the scale on which a measure is interpolated to its natural one, and back."""

    natural: Callable[[Any], Any]
    working: Callable[[Any], Any]
    limits: tuple[float, float]


LINEAR = Scale(np.asarray, np.asarray, (-np.inf, np.inf))
LOG = Scale(lambda x: np.exp(np.minimum(x, 700)), np.log, (0, np.inf))
LONG_TAILED_LOG = Scale(
    lambda x: LOG.natural(np.sinh(x)), lambda y: np.arcsinh(np.log(y)), LOG.limits
)
"""For one study's odds ratio, whose log has tails too long to interpolate under cloglog."""
PROPORTION = Scale(expit, logit, (0, 1))
DIFFERENCE = dataclasses.replace(LINEAR, limits=(-1, 1))


@dataclass(frozen=True)
class Measure:
    """One reported quantity."""

    name: str
    scale: Scale
    keys: dict[str, str] = field(default_factory=dict)
    """Which treatments or outcome it belongs to, where there are several."""
    null: float | None = None
    """The value, on the natural scale, that its interval is compared with."""
    decides: bool = False
    """Whether its conclusion enters the verdict."""
    follows: str | None = None
    """A measure that is on the same side of its null in every draw, and so tips with it."""
    tips_by_size: bool = True
    predicts: bool = False
    """Whether it is the effect in a new study, which is tabulated apart."""


def with_nulls(measures: Sequence[Measure], null: Any) -> list[Measure]:
    """Put the user's decision thresholds in place of no effect; they then decide the verdict."""
    if null is None:
        return list(measures)
    names = list(dict.fromkeys(m.name for m in measures if m.tips_by_size))
    if not isinstance(null, Mapping) and len(names) == 1:
        null = {names[0]: null}
    if not isinstance(null, Mapping) or not null:
        raise InputError(f'null must name its measure, as in null={{"RR": 0.8}}; got {null!r}.')
    for name in null:
        checks.choice("null's measure", name, names)

    def changed(measure: Measure) -> Measure:
        if measure.name not in null:
            follows = None if measure.follows in null else measure.follows
            return dataclasses.replace(measure, decides=False, follows=follows)
        value = checks.number(f"null for {measure.name}", null[measure.name], *measure.scale.limits)
        follows = measure.follows if value == measure.null and measure.follows not in null else None
        return dataclasses.replace(measure, null=value, decides=True, follows=follows)

    return [changed(measure) for measure in measures]
