"""The quantities that a model reports."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .. import checks
from ..errors import InputError
from ..results.measures import LINEAR, LOG, LOGIT, Scale, quantity

LONG_TAILED_LOG = Scale(
    lambda x: LOG.natural(np.sinh(x)), lambda y: np.arcsinh(np.log(y)), LOG.limits
)
"""For one study's odds ratio, whose log has tails too long to interpolate under cloglog."""
PROPORTION = LOGIT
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
    steers: bool = True
    """Whether its precision sets the work. It need not, if it follows from others that do."""


def pooled_measures(
    code: str, variances: np.ndarray, keys: dict[str, str] | None = None
) -> tuple[Measure, Measure]:
    """The pooled effect, and that in a new study, of estimates on the scale of analysis `code`."""
    of = quantity(code, variances)
    pooled = Measure(of.code, of.scale, keys or {}, null=of.null, decides=True)
    return pooled, Measure(of.code, of.scale, keys or {}, tips_by_size=False, predicts=True)


def led_by(measures: Sequence[Measure], name: str | None) -> list[Measure]:
    """Make the verdict about the measure `name`, if one is given."""
    if name is None:
        return list(measures)
    checks.choice("measure", name, dict.fromkeys(m.name for m in measures if m.null is not None))
    return [dataclasses.replace(m, decides=m.name == name and m.null is not None) for m in measures]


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
