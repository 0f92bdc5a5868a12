"""R data frames as tables. Those of meta's read.rm5() and read.cdir() hold a whole review."""

import re
from typing import Any

import pandas as pd

from ...data.cells import label
from ...data.tables import Source
from ...errors import InputError
from ...results.text import listing
from .studies import Studies, read_studies

_OUTCOME = ["comp.no", "outcome.no"]
_DATA_TYPES = {"D": "Dichotomous", "C": "Continuous"}
_EXPORTED = {
    f"{ours}.{arm}": f"{theirs} {number}"
    for ours, theirs in (("event", "Events"), ("n", "Total"), ("mean", "Mean"), ("sd", "SD"))
    for arm, number in (("e", 1), ("c", 2))
}


def r_table(source: Any) -> Source:
    """An R data frame or tibble, or an .rds file that holds one."""
    studies = read_studies(source)
    if studies.rows is not None:
        raise InputError("This analysis reads a table, not a fitted model. Give the fit's data.")
    return as_table(studies)


def as_table(studies: Studies) -> Source:
    """The frame; a review's as RevMan exports it, which keeps its outcomes apart."""
    assert studies.data is not None
    if is_review(studies.data):
        return Source(_as_exported(studies.data))
    return Source(studies.data, studies.reference or "")


def is_review(table: pd.DataFrame) -> bool:
    """Whether meta made `table` from one of Cochrane's files."""
    return {*_OUTCOME, "studlab", "type"} <= set(table)


def require_one_analysis(review: pd.DataFrame) -> None:
    """Refuse a review unless it has one outcome, or one binary outcome."""
    outcomes = review.drop_duplicates(_OUTCOME)
    if len(outcomes) > 1 and (outcomes["type"] == "D").sum() != 1:
        names = [f"{_number(row)} ({_title(row, 'outclab')})" for _, row in outcomes.iterrows()]
        raise InputError(
            f"The review holds several analyses: {listing(names)}. Choose one with "
            "metacr(review, comp.no, outcome.no), or analyse them all with run_review."
        )
    chosen = outcomes.sort_values("type", key=lambda types: types != "D").iloc[0]
    rows = review[(review[_OUTCOME] == chosen[_OUTCOME]).all(axis="columns")]
    if _total(chosen) == 0 and "group.no" in rows and rows["group.no"].nunique() > 1:
        raise InputError(
            f"The review does not pool the subgroups of analysis {_number(chosen)}. Keep the rows "
            "of one group.no, or analyse them all with run_review."
        )


def _as_exported(review: pd.DataFrame) -> pd.DataFrame:
    """A heading for each comparison, outcome and subgroup, and under it the studies."""
    records: list[dict[str, object]] = []

    def add(numbers: tuple[object, ...], name: str, fields: dict[str, object]) -> None:
        places = ("Comparison Number", "Outcome Number", "Subgroup Number")
        records.append(dict(zip(places, numbers, strict=True)) | {"Name": name} | fields)

    for comparison, outcomes in review.groupby("comp.no", sort=False):
        add((comparison, 0, 0), _title(outcomes.iloc[0], "complab"), {})
        for outcome, rows in outcomes.groupby("outcome.no", sort=False):
            add((comparison, outcome, 0), _title(rows.iloc[0], "outclab"), _settings(rows.iloc[0]))
            groups = [label(cell) for cell in rows.get("group.no", [""] * len(rows))]
            for count, (group, members) in enumerate(rows.groupby(pd.Index(groups), sort=False), 1):
                place = (comparison, outcome, group if group.isdecimal() else count if group else 0)
                if group not in ("", "0"):
                    add(place, label(members.iloc[0].get("grplab")) or group, {})
                for _, row in members.iterrows():
                    numbers = {theirs: row.get(ours) for ours, theirs in _EXPORTED.items()}
                    if (
                        "TE.pooled" in row
                    ):  # only read.rm5() keeps the estimates, which prove a swap
                        numbers["Effect Estimate"] = row.get("TE")
                    add(place, label(row["studlab"]), numbers)
    return pd.DataFrame(records, dtype=object).dropna(axis="columns", how="all").map(label)


def _settings(row: pd.Series) -> dict[str, object]:
    return {
        "Data Type": _DATA_TYPES.get(row["type"], "Other"),
        "Effect Measure": row.get("sm"),
        "Swap event and non-event": {True: "Yes", False: "No"}.get(row.get("swap.events")),
        "Effect Estimate": _total(row),
        "Group Label 1": row.get("label.e"),
        "Group Label 2": row.get("label.c"),
    }


def _total(row: pd.Series) -> float:
    """An export shows by a total of 0 that the review does not pool an outcome's subgroups."""
    return float(row["overall"] if "overall" in row else row.get("TE.pooled", 1))


def _number(row: pd.Series) -> str:
    return ".".join(label(row[name]) for name in _OUTCOME)


def _title(row: pd.Series, column: str) -> str:
    """meta puts the number before the name."""
    return re.sub(r"^[\d.]+ ", "", label(row.get(column)))
