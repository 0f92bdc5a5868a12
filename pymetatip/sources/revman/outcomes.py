"""Turns a review's outcomes into the meta-analyses that it pools, each study counted once."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from ...data.tables import Analysis, Source, StudyRows
from ...errors import InputError
from .evidence import RowsMeaning, check_patients, proved_reading, total_weight
from .rows import BINARY, CONTINUOUS, Row
from .studies import study_table

__all__ = ["BINARY", "CONTINUOUS", "Outcome", "analyses"]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """An outcome as any of Cochrane's formats records it. None is what the file does not say."""

    number: str
    comparison: str
    name: str
    data_type: str | None
    """`BINARY`, `CONTINUOUS`, `GENERIC`, `OBSERVED_EXPECTED`, or empty for any other."""
    measure: str
    pooled: bool | None
    """Whether the review totals across subgroups."""
    swapped: bool | None
    subtotals: bool | None = None
    """Whether it totals within them."""
    patients: str = ""
    """How many it says that it pools."""
    rows: list[Row] = field(default_factory=list)


def analyses(outcome: Outcome) -> Iterator[Analysis]:
    """The outcome as one analysis, or one for each subgroup if the review keeps them apart."""
    overall = [row for row in outcome.rows if row.get("scope") != "subgrouponly"]
    subgroups: dict[tuple[str, str], list[Row]] = {}
    for row in outcome.rows:
        if row.get("scope") != "overallonly":
            subgroups.setdefault((row["subgroup_number"], row["subgroup"]), []).append(row)
    try:
        totals = _totals(outcome, overall, subgroups)
        reading = proved_reading(outcome.rows, outcome.data_type, outcome.measure, outcome.swapped)
    except InputError as error:
        yield Analysis(_labels(outcome, "", ""), Source(pd.DataFrame()), str(error))
        return
    if totals:
        yield _analysis(_labels(outcome, "", ""), overall, reading)
    else:
        for (number, name), rows in subgroups.items():
            yield _analysis(_labels(outcome, number, name), rows, reading)


def _totals(
    outcome: Outcome, overall: list[Row], subgroups: dict[tuple[str, str], list[Row]]
) -> bool:
    """Whether the review pools the whole outcome, as opposed to each subgroup."""
    if not outcome.rows:
        raise InputError("This outcome has no studies.")
    pooled, subtotals = outcome.pooled, outcome.subtotals
    # The studies' weights add up to 100 in whatever the review pools.
    if not pooled and (weight := total_weight(overall)) is not None:
        subtotals = subtotals is not False and weight > 0
        if pooled is None:
            shares = list(filter(None, map(total_weight, subgroups.values())))
            apart = len(shares) > 1 and all(abs(share - 100) < 1 for share in shares)
            pooled = weight > 0 and not apart
    if pooled is None:
        pooled = len(subgroups) < 2 or len({row["study"] for row in overall}) == len(overall)
    if not pooled and (subtotals is False or not any(name for _, name in subgroups)):
        raise InputError(
            "The review shows these studies without pooling them: its totals are switched off. "
            "To pool them all the same, switch totals on, or copy the rows into a plain table."
        )
    if pooled and overall:
        check_patients(overall, outcome.patients)
    return (pooled and bool(overall)) or not subgroups


def _labels(outcome: Outcome, number: str, subgroup: str) -> dict[str, str]:
    return {
        "analysis": f"{outcome.number}.{number}" if number else outcome.number,
        "comparison": outcome.comparison,
        "outcome": outcome.name,
        "subgroup": subgroup,
    }


def _analysis(labels: dict[str, str], rows: list[Row], reading: RowsMeaning) -> Analysis:
    notes = [
        f"The review's footnote on {r['study']}: {r['footnote']}" for r in rows if r["footnote"]
    ]
    try:
        table = study_table(rows, reading, notes)
    except InputError as error:
        return Analysis(labels, Source(pd.DataFrame()), str(error))
    return Analysis(labels, StudyRows(table, notes=tuple(notes), measure=reading.measure))
