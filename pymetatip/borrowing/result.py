"""The result of `borrowing_of_strength`."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..results.base import Result
from ..results.findings import Findings
from . import words
from .verdict import conclusion_changes


def _from_format_1(fields: dict[str, Any]) -> None:
    """Format 1 held several outcomes, with one random effect of each in each study."""
    summary, between, settings = fields["summary"], fields["between"], fields["settings"]
    slope = np.array([f"y_{name}" not in fields["data"] for name in summary["outcome"]])
    fields["summary"] = summary = summary.assign(evidence="mixed", slope=slope)
    changes = conclusion_changes(summary, fields["univariate"], settings["measure"])
    fields["univariate"] = fields["univariate"].assign(conclusion_changes=changes)
    fields["between"] = between.assign(level="study")
    sds = dict(zip(between["outcome"], between["tau"], strict=True))
    sds |= dict(zip(between["other"], between["tau_other"], strict=True))
    components = pd.DataFrame(
        {"level": "study", "outcome": list(sds), "sd": list(sds.values()), "correlation": np.nan}
    )
    fields["components"] = components.iloc[:0] if settings["method"] == "common" else components
    fields["cautions"] = []
    settings |= {"outcomes": len(sds), "intervals": "normal"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BorrowingResult(Result):
    """Borrowing of strength (BoS) and study weights in one meta-analysis. Shares are in percent.

    Estimates in the frames are on the scale of the fit. A network's frames name each comparison
    in ``outcome``, and add ``treatment`` and ``comparator``.
    """

    kind = "borrowing"
    migrations: ClassVar = {1: (_from_format_1,)}

    summary: pd.DataFrame
    """``outcome, estimate, se, lower, upper, bos, studies, extra_studies, evidence, slope``.

    A Bayesian fit adds ``bos_lower, bos_upper, bos_mc_error``.
    """
    weights: pd.DataFrame
    """``study, outcome, direct, borrowed, total``."""
    univariate: pd.DataFrame
    """``outcome, estimate, se, lower, upper, tau, variance_reduction, conclusion_changes``: each
    outcome, or each comparison's direct evidence, fitted alone."""
    between: pd.DataFrame
    """``outcome, other, tau, tau_other, correlation, studies, level``, a row a pair of outcomes."""
    components: pd.DataFrame
    """``level, outcome, sd, correlation``: the SD of each random effect."""
    cap: pd.DataFrame
    """``outcome, cap, estimate, se, bos, bos_change`` under a lower cap, if any was applied."""
    data: pd.DataFrame
    """The wide table of estimates, variances and correlations; or ``study, outcome, yi, vi``."""
    counts: pd.DataFrame
    """The binary outcomes, if the source had them, with ``corrected`` and ``capped``."""
    verdict: str
    """ "negligible", "modest" or "substantial", by the largest BoS; or "nothing_to_borrow"."""
    boundary: str | None
    """The explanation of a singular between-study covariance."""
    cautions: list[str]
    """Whatever else qualifies the verdict."""
    diagnostics: dict[str, float]
    """The log likelihood; or the sampler's R-hat, share of divergent draws, and draws."""

    def findings(self) -> Findings:
        return words.findings(self)
