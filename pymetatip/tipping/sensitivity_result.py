"""The result of a sensitivity analysis."""

from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from ..results.base import Result
from ..results.findings import Findings
from . import format_1
from .text.variations import sensitivity_findings


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class SensitivityResult(Result):
    """A tipping-point analysis repeated under other assumptions, and without each study."""

    kind: ClassVar[str] = "sensitivity"
    migrations: ClassVar = {1: format_1.SENSITIVITY}

    summary: pd.DataFrame
    """A row for each variation: its estimate, verdict, tipping range and probability.

    ``start`` and ``end`` span all stretches that tip, and ``tips`` lists each. ``changed`` says
    whether the conclusion differs from the original's, or has moved into or out of fragile;
    ``original_conclusion`` and ``original_verdict`` are what it was compared with.
    """
    ranges: pd.DataFrame
    """A row for each stretch in which a variation's conclusion tips."""
    data: pd.DataFrame
    verdict: str
    """``stable``, or ``sensitive`` if any variation is ``changed``."""
    parameter: str

    def findings(self) -> Findings:
        return sensitivity_findings(self)
