"""The settings that every sweep shares, and the making of a result from tables."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import checks
from ..data.tables import FittedEstimate
from ..engine.toolchain import cmdstan_version
from ..errors import InputError
from ..results.base import installed_versions
from ..results.tables import Table, typed_table
from . import frames
from .absolute import absolute_effects
from .result import TippingResult

MODELS = {
    "sd": str,
    **dict.fromkeys(["mean_deviance", "p_d", "dic"], float),
    "selected": bool,
    "mc_error": float,
    "verdict": str,
    "probability": float,
    "measure": str,
    **dict.fromkeys(["median", "lower", "upper"], float),
}
HIGHEST_LEVEL = 0.9999


@dataclass(frozen=True)
class Criteria:
    """What counts as tipping, and how effects are put."""

    level: float = 0.95
    thresholds: Sequence[float] = ()
    null: Any = None
    control_risk: float | None = None

    @classmethod
    def checked(cls, level: Any, thresholds: Any, null: Any, control_risk: Any) -> "Criteria":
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


def criteria_of(result: TippingResult) -> Criteria:
    """The criteria that made `result`."""
    return Criteria(**{f.name: result.settings[f.name] for f in dataclasses.fields(Criteria)})


def make_result(
    tables: dict[str, Table],
    parameter: str,
    criteria: Criteria,
    settings: dict[str, Any],
    notes: list[str],
    fit: FittedEstimate | None = None,
) -> TippingResult:
    """Add what follows from the sweep's `tables`, and the tables that do not apply."""
    ranks = {parameter: float, "treatment": str, "rank": int, "probability": float}
    defaults = {"models": typed_table([], MODELS), "ranks": typed_table([], ranks)}
    verdict = {"verdict": "not_assessable", "probability": None, "conclusion": None}
    if not tables["conclusions"].empty:
        verdict = frames.overall(tables["conclusions"])
    fields: dict[str, Any] = defaults | tables | verdict
    return TippingResult(
        **fields,
        absolute=absolute_effects(tables["original"], tables["curve"], criteria.control_risk),
        parameter=parameter,
        fit=None if fit is None else dataclasses.asdict(fit),
        settings=settings | dataclasses.asdict(criteria),
        versions=installed_versions("scipy", "cmdstanpy", cmdstan=cmdstan_version()),
        notes=notes,
    )
