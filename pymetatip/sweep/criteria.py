"""What counts as tipping."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..errors import InputError

HIGHEST_LEVEL = 0.9999


@dataclass(frozen=True)
class Criteria:
    """What counts as tipping, and how effects are put."""

    level: float = 0.95
    thresholds: Sequence[float] = ()
    null: Any = None
    control_risk: float | None = None

    @classmethod
    def checked(cls, level: Any, thresholds: Any, null: Any, control_risk: Any) -> Criteria:
        """Check the arguments; `null` is checked against a model's measures."""
        if checks.level(level) > HIGHEST_LEVEL:
            raise InputError(f"level can be at most {HIGHEST_LEVEL}; got {level}.")
        name = "Each of thresholds (a proportion, such as 0.15)"
        listed = [thresholds] if np.ndim(thresholds) == 0 else thresholds
        sizes = sorted({abs(checks.number(name, value, -10, 10)) for value in listed})
        if 0 in sizes:
            raise InputError("A threshold of 0 would tip everywhere. Use one such as 0.15.")
        if control_risk is not None:
            control_risk = checks.number("control_risk (a proportion)", control_risk, 0, 1)
        return cls(float(level), sizes, null, control_risk)
