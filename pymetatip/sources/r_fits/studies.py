"""What ``extract-studies.R`` finds in an R object, and its study labels."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...data.cells import label
from ...data.columns import Columns, match_columns, study_labels
from ...errors import InputError
from ...results.text import listing
from ...rlink.objects import extract


@dataclass(frozen=True, eq=False)
class Studies:
    """Each array has an entry for every row that ``subset=`` and ``exclude=`` left."""

    data: pd.DataFrame | None = None
    """Those rows of the user's table."""
    rows: np.ndarray | None = None
    """Their numbers in that table; None unless the object is a fit."""
    labels: np.ndarray | None = None
    excluded: np.ndarray | None = None
    """The labels of the rows that ``exclude=`` removed."""
    yi: np.ndarray | None = None
    vi: np.ndarray | None = None
    measure: str = "GEN"
    sizes: np.ndarray | None = None
    """The patients in both arms together."""
    counts: pd.DataFrame | None = None
    """``events_t, n_t, events_c, n_c``, if the fit was given counts."""
    pooled: np.ndarray | None = None
    """Whether the fit used each row."""
    named_in_call: dict[str, str] = field(default_factory=dict)
    """The arguments of the fit's call that were bare names."""
    moderators: np.ndarray | None = None
    design: pd.DataFrame | None = None
    """The model matrix, if there are moderators."""
    grouping: list[str] = field(default_factory=list)
    """The two names in ``random = ~ inner | outer``."""
    subgroups: bool = False
    dependent: bool = False
    """Whether the fit treats some rows as correlated."""
    pairwise: bool = False
    reference: str | None = None
    estimate: dict[str, Any] | None = None
    """``description, coefficients, covariance, lower, upper, level``, on the fit's scale."""


def read_studies(source: Any) -> Studies:
    """Extract the studies from an R source."""
    return as_studies(extract(source, "extract_studies"))


def as_studies(extracted: dict[str, Any]) -> Studies:
    """What the extractor found. Row names label studies only where each row is one."""
    found = {name: value for name, value in extracted.items() if value is not None}
    names = found["data"].columns.tolist() if "data" in found else []
    if (tidy := list(map(label, names))) != names:
        found["data"].columns = tidy
    if "row_names" in found:
        found["data"].index = found.pop("row_names")
    found["named_in_call"] = dict(found.get("named_in_call", {}))  # an empty one comes as a list
    return Studies(**found)


def row_labels(studies: Studies, columns: Columns | None, notes: list[str]) -> list[str]:
    """A different label for each row: the named column's, the object's own, or its data's."""
    named = {"study": columns["study"]} if columns and "study" in columns else None
    if studies.labels is not None and not named:
        labels = [label(cell) for cell in studies.labels.tolist()]
    elif studies.data is not None:
        labels = study_labels(studies.data, match_columns(studies.data, {}, named).get("study"))
    elif named:
        raise InputError("This fit keeps no data in which to find columns=. Refit it with data=.")
    else:
        labels = []
    # A study without a label takes the number that it had before subset=, as in R's own output.
    rows = range(1, len(labels) + 1) if studies.rows is None else studies.rows
    if labels == [f"Study {row}" for row in range(1, len(labels) + 1)] and studies.labels is None:
        labels = [""] * len(rows)
    labels = [name or f"Study {row}" for name, row in zip(labels, rows, strict=True)]
    return _numbered_if_repeated(labels, notes)


def model_notes(studies: Studies, moderators: np.ndarray | None) -> list[str]:
    """What the user's fit did that ours does not."""
    notes = []
    if moderators is not None and len(moderators):
        notes.append(
            f"The R fit has moderators ({listing(moderators)}). This analysis ignores them and "
            "pools all the studies, so it answers another question and the fit's coefficients "
            "are not shown. To analyse one subgroup, refit with subset=."
        )
    if studies.subgroups and not studies.pairwise:
        notes.append("The R fit has subgroups, a moderator that this analysis ignores.")
    if studies.excluded is not None and len(studies.excluded):
        notes.append(f"Left out, as the R fit's exclude= asks: {listing(studies.excluded, 50)}.")
    return notes


def require_independent(studies: Studies) -> None:
    """Refuse a multilevel, clustered or multivariate fit."""
    if studies.dependent:
        raise InputError(
            "This fit is multilevel, clustered or multivariate: some of its rows are correlated, "
            "and this analysis takes studies to be independent. Refit with one row a study."
        )


def _numbered_if_repeated(labels: list[str], notes: list[str]) -> list[str]:
    """Labels as metafor tells them apart: A.1, A.2."""
    totals, seen = Counter(name.casefold() for name in labels), Counter[str]()
    repeated = dict.fromkeys(name for name in labels if totals[name.casefold()] > 1)
    if repeated:
        notes.append(
            f"Rows with the same label were numbered and kept as separate studies, as R keeps "
            f"them: {listing(repeated)}."
        )
    numbered = []
    for name in labels:
        seen[name.casefold()] += 1
        numbered.append(f"{name}.{seen[name.casefold()]}" if name in repeated else name)
    return numbered
