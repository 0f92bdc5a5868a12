"""The checked tables that analyses start from."""

from dataclasses import KW_ONLY, dataclass, field

import pandas as pd

TREATED, CONTROL = "treated", "control"
"""The treatments of a wide table, which does not name them."""
ARM_COLUMNS = {"binary": ("events", "n"), "rate": ("events", "time"), "mean": ("mean", "sd", "n")}
"""What each kind of outcome records of an arm. ``events`` and ``n`` are integers."""
COUNT_MEASURES = ("OR", "RR", "RD")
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
    """What the fit tests against: no effect, unless it was given a ``null.effect``."""
    level: float
    method: str = "inverse variance"
    """How it pooled: that, "Mantel-Haenszel", "Peto", "GLMM", "weights" (the user's, or by sample
    size), "arm-level" (it models each arm, and pools no contrasts) or "other"."""
    tau2: float | None = None
    """The between-study variance of the contrast: 0 for a common effect, None if it has no one."""


@dataclass(frozen=True, eq=False)
class Moderators:
    """The meta-regression, or the subgroups, of the user's own R fit."""

    design: pd.DataFrame
    """Its model matrix, indexed by study in the table's order, with R's names for the columns."""
    coefficients: pd.DataFrame
    """``term, estimate, lower, upper`` on the scale of ``yi``: a row for each column."""
    description: str
    tau2: float | None = None
    """The residual between-study variance, if there is one for all the studies."""
    subgroup: str = ""
    """The name of meta's ``subgroup=``. Then each column marks a subgroup, and is named for it."""


@dataclass(frozen=True, eq=False)
class Source:
    """A table, with what its reader knows about it. Only `Arms` and `Effects` are checked."""

    table: pd.DataFrame
    reference: str = ""
    """The control treatment; empty while it is not known."""
    _: KW_ONLY
    notes: tuple[str, ...] = ()
    """What was assumed, mapped, restored or left out in reading, as sentences."""
    measure: str = ""
    """metafor's name for the source's own measure, such as "OR" or "SMD"; empty if it has none."""
    fit: FittedEstimate | None = None
    level: float | None = None
    """That of the intervals of the user's fit, even where `fit` is None."""
    null: float | None = None
    """The fit's ``null.effect`` on the scale of ``yi`` in `measure`, if the user gave it one."""
    labels: dict[str, str] = field(default_factory=dict)
    """The user's own words for any of "treated", "control" and "outcome"."""
    moderators: Moderators | None = None
    league: pd.DataFrame | None = None
    """The user's network fit: ``treatment, comparator, lower, upper`` on the scale of ``yi``."""
    small_values: str | None = None
    """Whether the user told that fit that they are "desirable" or "undesirable"."""
    covariates: pd.DataFrame | None = None
    """Those asked for, indexed by study in the table's order: floats, or else categories."""


@dataclass(frozen=True, eq=False)
class StudyRows(Source):
    """A table in which each row is known to be one study, as a review's own analysis is."""


@dataclass(frozen=True, eq=False)
class Arms(Source):
    """``study, treatment`` and the `ARM_COLUMNS` of its kind: a row for each arm that exists."""

    @property
    def kind(self) -> str:
        """Which of `ARM_COLUMNS` the table has: "binary", "rate" or "mean"."""
        return next(k for k, names in ARM_COLUMNS.items() if set(names) <= set(self.table))

    @property
    def treatments(self) -> list[str]:
        """The reference, then the others as they first appear."""
        others = [name for name in self.table["treatment"].unique() if name != self.reference]
        return [self.reference, *others]

    def by_study(self, column: str) -> pd.DataFrame:
        """A column as studies by treatments; an absent arm has 0."""
        wide = self.table.pivot(index="study", columns="treatment", values=column)
        ordered = wide.reindex(index=self.table["study"].unique(), columns=self.treatments)
        return ordered.fillna(0).astype(self.table[column].dtype)


@dataclass(frozen=True, eq=False)
class Effects(Source):
    """``study, yi, vi`` on the scale of analysis. The measure is "GEN" if it is unknown.

    A network has ``treatment, comparator`` too, and a row for every pair of a study's arms.
    """

    @property
    def is_network(self) -> bool:
        return "comparator" in self.table


@dataclass(frozen=True, eq=False)
class Analysis:
    """One meta-analysis among the many of a review. Its table has not been checked yet."""

    labels: dict[str, str]
    """Its value in each grouping column."""
    source: Source
    error: str = ""
    """Why it cannot be analysed, if reading the file has shown that already."""
