"""What ``extract-studies.R`` and ``extract-fits.R`` find in an R object."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...data.cells import label
from ...data.covariates import Covariates
from ...data.tables import ARM_COLUMNS
from ...errors import InputError, NotPairwiseError
from ...results.text import listing
from ...rlink.objects import extract

Values = np.ndarray
"""What was observed, shaped (arm, column, row): the treated and the control arm, or just one arm,
each with the `ARM_COLUMNS` of its kind."""


class NoArmsError(InputError):
    """An object's effects cannot be traced to arms, though they can be analysed as they are."""


@dataclass(frozen=True, eq=False)
class RFit:
    """A fit's coefficients on the scale of ``yi``, and what it takes to rebuild them."""

    description: str
    method: str
    """As in `FittedEstimate`."""
    pooled: np.ndarray
    """Whether it used each row."""
    coefficients: np.ndarray
    covariance: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    level: float
    design: pd.DataFrame | None = None
    """The model matrix, if there are moderators."""
    tau2: np.ndarray | None = None
    """One value, or one for each row; each pooled row, if there is a `marginal`."""
    marginal: np.ndarray | None = None
    """The row, column and value of each covariance among the pooled rows."""
    weights: np.ndarray | None = None
    """Each row's, if they are not inverse variances."""
    users_weights: bool = False
    correction: np.ndarray | None = None
    """What the Mantel-Haenszel or Peto method added to the cells of each arm and row."""


@dataclass(frozen=True, eq=False)
class Studies:
    """Each array has an entry for every row that ``subset=`` and ``exclude=`` left."""

    data: pd.DataFrame | None = None
    """Those rows of the user's table."""
    rows: np.ndarray | None = None
    """Their numbers in that table; None unless the object is a fit."""
    labels: np.ndarray | None = None
    escalc_labels: np.ndarray | None = None
    """Those that escalc attached to ``yi``, where they stand in for the object's own."""
    escalc_table: pd.DataFrame | None = None
    """The table that they belong to, before a fit's ``subset=``."""
    excluded: np.ndarray | None = None
    """The labels of the rows that ``exclude=`` removed."""
    yi: np.ndarray | None = None
    vi: np.ndarray | None = None
    measure: str = "GEN"
    sizes: np.ndarray | None = None
    """The patients, or the time, in both arms together."""
    kind: str = ""
    arms: Values | None = None
    """Those of that kind which the fit was given."""
    corrections: list[np.ndarray] = field(default_factory=list)
    """What it may have added to their cells to get ``yi``, by arm and row."""
    named_in_call: dict[str, str] = field(default_factory=dict)
    """The arguments of the fit's call that were bare names."""
    fit: RFit | None = None
    overall: bool = True
    """Whether it shows an estimate for all its subgroups together."""
    subgroup: str = ""
    subgroup_fits: dict[str, RFit] = field(default_factory=dict)
    variables: pd.DataFrame | None = None
    """The columns that its moderators were made from."""
    scale_terms: np.ndarray | None = None
    """The moderators of its heterogeneity."""
    null: float | None = None
    words: dict[str, str | None] = field(default_factory=dict)
    """meta's labels for "treated", "control" and "outcome"."""
    grouping: list[str] = field(default_factory=list)
    """The two names in ``random = ~ inner | outer``."""
    dependent: bool = False
    """Whether the fit treats some rows as correlated."""
    pairwise: bool = False
    """Whether each row of `data` compares its ``treat1`` with its ``treat2``."""
    pairwise_yi: np.ndarray | None = None
    """The effects that ``pairwise()`` gave those rows, where ``yi`` may be taken from them."""
    reference: str | None = None
    network: dict[str, Any] = field(default_factory=dict)
    """The ``league``, ``level`` and ``small_values`` of a netmeta fit, as `Source` has them."""
    covariates: Covariates = None
    """The columns of `data` that the user asks for, in place of the fit's moderators."""

    @property
    def fits(self) -> list[RFit]:
        """The fit to all the rows and that to each subgroup, of those that the user was shown."""
        whole = [self.fit] if self.fit and self.overall else []
        return [*whole, *self.subgroup_fits.values()]


def read_studies(source: Any) -> Studies:
    """Extract the studies from an R source."""
    return as_studies(extract(source, "extract_studies"))


def as_studies(extracted: dict[str, Any]) -> Studies:
    """What the extractor found. Row names label studies only where each row is one."""
    found = {name: value for name, value in extracted.items() if value is not None}
    for table in (found[name] for name in ("data", "variables") if name in found):
        if (tidy := list(map(label, table.columns))) != table.columns.tolist():
            table.columns = tidy
    if "row_names" in found:
        found["data"].index = found.pop("row_names")
    for name in {"yi", "vi", "arms"} & set(found):
        found[name] = np.where(np.isfinite(found[name]), found[name], np.nan)
    if "arms" in found:
        found["arms"] = found["arms"].reshape(2, len(ARM_COLUMNS[found["kind"]]), -1)
    if "fit" in found:
        found["fit"] = RFit(**found["fit"])
    found["subgroup_fits"] = {k: RFit(**v) for k, v in found.get("subgroup_fits", {}).items()}
    found["named_in_call"] = dict(found.get("named_in_call", {}))  # an empty one comes as a list
    return Studies(**found)


def fit_notes(studies: Studies) -> list[str]:
    """What the user's fit left out, and what it did that no model here does."""
    notes = []
    if studies.scale_terms is not None and len(studies.scale_terms):
        notes.append(
            f"The R fit's heterogeneity has moderators ({listing(studies.scale_terms)}). Here it "
            "is the same in every study."
        )
    if studies.fit and studies.fit.method == "weights":
        notes.append(
            "The R fit has weights of its own. Here each study counts for as much as its data "
            "tell, whatever its weight."
        )
    if studies.excluded is not None and len(studies.excluded):
        notes.append(f"Left out, as the R fit's exclude= asks: {listing(studies.excluded, 50)}.")
    return notes


def require_independent(studies: Studies) -> None:
    """Refuse a multilevel, clustered or multivariate fit."""
    if studies.dependent:
        raise NotPairwiseError(
            "This fit is multilevel, clustered or multivariate: some of its rows are correlated, "
            "and this analysis takes studies to be independent. Refit with one row a study."
        )
