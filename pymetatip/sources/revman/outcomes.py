"""Turns a review's outcomes into the meta-analyses that it pools, each study counted once."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...data.cells import counts, numbers, refuse
from ...data.columns import key
from ...data.tables import Analysis, Source
from ...errors import InputError

BINARY, CONTINUOUS = "dichotomous", "continuous"

_ARMS = (["events_t", "n_t"], ["events_c", "n_c"])
_MEASURES = {"md": "MD", "meandifference": "MD", "smd": "SMD"} | dict.fromkeys(
    ("stdmeandifference", "standardizedmeandifference", "standardisedmeandifference"), "SMD"
)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """An outcome as any of Cochrane's formats records it."""

    number: str
    comparison: str
    name: str
    data_type: str
    """`BINARY`, `CONTINUOUS`, or empty for any other."""
    measure: str
    pooled: bool | None
    """Whether the review totals across subgroups; None if the file does not say."""
    swapped: bool
    rows: list[dict[str, str]] = field(default_factory=list)


def analyses(outcome: Outcome) -> Iterator[Analysis]:
    """The outcome as one analysis, or one for each subgroup if the review keeps them apart."""
    overall = [row for row in outcome.rows if row.get("scope") != "subgrouponly"]
    subgroups: dict[tuple[str, str], list[dict[str, str]]] = {}
    for row in outcome.rows:
        if row.get("scope") != "overallonly":
            subgroups.setdefault((row["subgroup_number"], row["subgroup"]), []).append(row)
    pooled = outcome.pooled
    if pooled is None:
        pooled = len({row["study"] for row in overall}) == len(overall)
    if (pooled and overall) or not subgroups:
        yield _analysis(outcome, "", "", overall)
    else:
        for (number, name), rows in subgroups.items():
            yield _analysis(outcome, number, name, rows)


def _analysis(outcome: Outcome, number: str, subgroup: str, rows: list[dict[str, str]]) -> Analysis:
    labels = {
        "analysis": f"{outcome.number}.{number}" if number else outcome.number,
        "comparison": outcome.comparison,
        "outcome": outcome.name,
        "subgroup": subgroup,
    }
    cells = pd.DataFrame(rows, dtype=object)
    notes = [
        f"The review's footnote on {r['study']}: {r['footnote']}" for r in rows if r["footnote"]
    ]
    try:
        if outcome.data_type not in (BINARY, CONTINUOUS):
            raise InputError("This outcome has neither counts of events nor means.")
        if not rows:
            raise InputError("This outcome has no studies.")
        table = (_binary if outcome.data_type == BINARY else _continuous)(outcome, cells, notes)
    except InputError as error:
        return Analysis(labels, Source(pd.DataFrame()), str(error))
    measure = "" if outcome.data_type == BINARY else _MEASURES[key(outcome.measure)]
    return Analysis(labels, Source(table, notes=tuple(notes), measure=measure))


def _binary(outcome: Outcome, cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    studies = cells["study"].tolist()
    rows = pd.DataFrame({name: counts(cells[name], studies) for arm in _ARMS for name in arm})
    for events, n in _ARMS:
        refuse(rows[events] > rows[n], cells[events], studies, f"exceeds {n}. Correct the review.")
        blank = rows[events].isna() != rows[n].isna()
        refuse(blank, cells[events], studies, f"and {n} must be both given or both blank.")
        if outcome.swapped:
            rows[events] = rows[n] - rows[events]
    if outcome.swapped:
        notes.append("Events and non-events were swapped, as they are in the review.")
    merged = [
        [study, *_once(str(study), own.fillna(0), notes)]
        for study, own in rows.groupby(np.array(studies), sort=False)
    ]
    return pd.DataFrame(merged, columns=["study", *rows.columns])


def _once(study: str, rows: pd.DataFrame, notes: list[str]) -> list[float]:
    """One row from a study's rows, which a pooled analysis takes to hold different patients."""
    if len(rows) == 1:
        return rows.iloc[0].tolist()
    # Reviewers share out a multi-arm trial's control between its rows, so each has a small one.
    small_control = rows["n_c"].max() * np.sqrt(len(rows)) < rows["n_t"].min()
    if small_control and not rows.duplicated(_ARMS[0]).any():
        kept = rows.sum().tolist()
        how = "Its control seems to be shared out between its rows, so they were added together"
    elif len(rows[["n_t", "n_c"]].drop_duplicates()) == 1:
        kept = rows.iloc[0].tolist()
        how = "Its rows have the same arm sizes and may be the same patients, so the first was kept"
    else:
        kept = [total for arm in _ARMS for total in rows[arm].drop_duplicates().sum()]
        how = "Its rows were added together, counting a repeated arm once"
    shown = "{:.0f}/{:.0f} against {:.0f}/{:.0f}".format(*kept)
    notes.append(f"{study} is listed {len(rows)} times. {how}: {shown}.")
    return kept


def _continuous(outcome: Outcome, cells: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Mean differences, or Hedges' g, by RevMan's formulas."""
    measure = _MEASURES.get(key(outcome.measure))
    if measure is None:
        raise InputError("This outcome is continuous, and the file does not say if MD or SMD.")
    studies = cells["study"].tolist()
    mean, sd, n = (
        np.array([numbers(cells[f"{name}_{arm}"], studies) for arm in "tc"])
        for name in ("mean", "sd", "n")
    )
    # RevMan calls a study with an empty arm or no SD "not estimable".
    n[:, ((n <= 0) | (sd <= 0)).any(axis=0)] = np.nan
    yi, vi, total = mean[0] - mean[1], (sd**2 / n).sum(axis=0), n.sum(axis=0)
    if measure == "SMD":
        total[total < 4] = np.nan
        yi *= (1 - 3 / (4 * total - 9)) / np.sqrt(((n - 1) * sd**2).sum(axis=0) / (total - 2))
        vi = total / n.prod(axis=0) + yi**2 / (2 * (total - 3.94))
    table = pd.DataFrame({"study": studies, "yi": yi, "vi": vi})
    table.loc[np.isnan(yi + vi), ["yi", "vi"]] = np.nan
    return table
