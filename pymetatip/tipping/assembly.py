"""The making of a result from a sweep's tables."""

import dataclasses
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from .. import engine
from ..data.tables import FittedEstimate
from ..results.base import installed_versions
from ..results.measures import quantity
from ..results.tables import records, typed_table
from ..sweep import frames
from ..sweep.criteria import Criteria
from ..sweep.doubts import BORDERLINE_ERRORS
from ..sweep.rules import DIC_THRESHOLD
from .absolute import absolute_effects
from .result import TippingResult
from .text.findings import search_cautions
from .text.models import words_of
from .text.subjects import Subjects

MODELS = {
    "sd": str,
    **dict.fromkeys(["mean_deviance", "p_d", "dic"], float),
    "selected": bool,
    "mc_error": float,
    "verdict": str,
    "conclusion": str,
    "probability": float,
    "measure": str,
    **dict.fromkeys(["median", "lower", "upper"], float),
}


def make_result(
    tables: dict[str, pd.DataFrame],
    parameter: str,
    criteria: Criteria,
    settings: dict[str, Any],
    notes: list[str],
    fit: FittedEstimate | None = None,
    cautions: Sequence[str] = (),
) -> TippingResult:
    """Add what follows from the sweep's `tables`, and the tables that do not apply.

    `cautions` are notes that qualify the verdict, and so are written to go into a paper too.
    """
    ranks = {parameter: float, "treatment": str, "rank": int, "probability": float, "sucra": float}
    defaults = {"models": typed_table([], MODELS), "ranks": typed_table([], ranks)}
    verdict = {"verdict": "not_assessable", "probability": None, "conclusion": None}
    if not tables["conclusions"].empty:
        tables = tables | {"conclusions": _allowing_for_choice(defaults | tables)}
        verdict = frames.overall(tables["conclusions"])
    fields: dict[str, Any] = defaults | tables | verdict
    settings = settings | dataclasses.asdict(criteria)
    found = Subjects(words_of(settings, tables), tables)
    cautions = [*cautions, *search_cautions(found)]
    return TippingResult(
        **fields,
        absolute=absolute_effects(tables, found.leading, criteria.control_risk),
        parameter=parameter,
        fit=None if fit is None else dataclasses.asdict(fit),
        settings=settings,
        versions=installed_versions("scipy", **engine.versions()),
        notes=[*notes, *_null_notes(found), *cautions],
        cautions=cautions,
    )


def _allowing_for_choice(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The conclusions, made borderline if chance chose between two models that disagree."""
    conclusions, models = tables["conclusions"], tables["models"]
    swept = [row for row in records(models) if pd.notna(row["verdict"])]
    if len({(row["verdict"], str(row["conclusion"])) for row in swept}) < 2:
        return conclusions
    gain, error = -models["dic"].diff().iloc[-1], np.linalg.norm(models["mc_error"])
    verdict = frames.overall(conclusions)["verdict"]
    if abs(gain - DIC_THRESHOLD) > BORDERLINE_ERRORS * error or verdict == "borderline":
        return conclusions
    doubted = conclusions.copy()
    doubted.loc[conclusions["verdict"] == verdict, ["verdict", "doubt"]] = ["borderline", "model"]
    return doubted


def _null_notes(found: Subjects) -> list[str]:
    """A bare number does not name its scale, which is not that of the user's estimates."""
    null, analysed = (found.words.settings.get(name) for name in ("null", "measure"))
    if not isinstance(null, Real) or found.leading != [(of := quantity(analysed)).code]:
        return []
    if analysed in (None, of.code):
        return []
    return [f"null={null:g} is read as the {of.words} itself, and not on the scale of {analysed}."]
