"""The checked tables that analyses start from."""

from dataclasses import dataclass

import pandas as pd

TREATED, CONTROL = "treated", "control"
"""The treatments of a wide table, which does not name them."""
LOG_MEASURES = ("OR", "RR", "PETO", "IRR", "HR", "ROM", "VR", "CVR", "MPOR", "MPRR", "ROMC")
"""metafor's names for the measures that are analysed as logs and reported as ratios."""


@dataclass(frozen=True)
class FittedEstimate:
    """The pooled result of the user's own R fit, to show beside ours."""

    description: str
    """Such as "metafor rma.uni, REML"."""
    measure: str
    """Such as "OR", "RR", "RD" or "SMD"."""
    estimate: float
    """On the natural scale, as are `lower`, `upper` and `null`; treated against control."""
    lower: float
    upper: float
    null: float
    level: float


@dataclass(frozen=True, eq=False)
class Arms:
    """Arm-level counts that have passed every check."""

    table: pd.DataFrame
    """``study, treatment, events, n``: a row for each arm that exists, in the source's order."""
    reference: str
    """The control treatment."""
    notes: tuple[str, ...] = ()
    """What was assumed, mapped, restored or left out in reading, as sentences."""
    fit: FittedEstimate | None = None

    @property
    def treatments(self) -> list[str]:
        """The reference, then the others as they first appear."""
        others = [name for name in self.table["treatment"].unique() if name != self.reference]
        return [self.reference, *others]

    def by_study(self, column: str) -> pd.DataFrame:
        """``events`` or ``n`` as studies by treatments; an absent arm has 0 of each."""
        wide = self.table.pivot(index="study", columns="treatment", values=column)
        ordered = wide.reindex(index=self.table["study"].unique(), columns=self.treatments)
        return ordered.fillna(0).astype(int)


@dataclass(frozen=True, eq=False)
class Effects:
    """One estimate and its variance for each study, that have passed every check."""

    table: pd.DataFrame
    """``study, yi, vi``, on the scale of analysis."""
    measure: str
    """metafor's name for the measure, such as "OR", "MD" or "SMD"; "GEN" if unknown."""
    notes: tuple[str, ...] = ()
    fit: FittedEstimate | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    """One meta-analysis among the many of a review. Its table has not been checked yet."""

    labels: dict[str, str]
    """Its value in each grouping column."""
    table: pd.DataFrame
    error: str = ""
    """Why it cannot be analysed, if reading the file has shown that already."""
