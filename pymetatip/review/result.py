"""The result of `run_review`."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..files import PathLike
from ..results.base import Result
from ..results.findings import Findings
from .findings import VERDICTS, review_findings, verdict_counts

_TEXT = {"verdict", "conclusion", "measure", "parameter", "tipping_range"}
_TEXT |= {"notes", "error", "report"}
COLUMNS = (
    *("verdict", "probability", "studies", "measure", "median", "lower", "upper", "conclusion"),
    *("parameter", "tipping_start", "tipping_end", "tipping_range", "notes", "error", "report"),
)
_SIZES = {"2": 2, "3": 3, "4": 4, "5–6": 6, "7–9": 9, "10–19": 19, "20+": math.inf}
_USED = ("model", "family", "link", "level", "priors", "prior_sources")


def summary_row(tip: Any) -> dict[str, Any]:
    """What the summary keeps of one result; ``used`` has the settings that the data can change."""
    row = {"verdict": tip.verdict, "studies": tip.data["study"].nunique(), "error": ""}
    row |= {"parameter": tip.parameter, "notes": " ".join(tip.notes)}
    row["used"] = {
        name: tip.settings[name] for name in (*_USED, tip.parameter) if name in tip.settings
    }
    if tip.original.empty:
        return row
    found = tip.subjects()
    worst = found.by_worry[0]
    flips = worst.flips
    return row | {
        "probability": tip.probability,
        "measure": ", ".join(filter(None, [worst.measure, worst.about])),
        **{end: float(worst.row[end]) for end in ("median", "lower", "upper")},
        "conclusion": tip.conclusion,
        "tipping_start": min((flip["start"] for flip in flips), default=math.nan),
        "tipping_end": max((flip["end"] for flip in flips), default=math.nan),
        "tipping_range": "; ".join(map(found.stretch, flips)),
    }


def failed_row(reason: str) -> dict[str, Any]:
    """The summary's row for an analysis that could not run."""
    return {"verdict": "not_run", "error": reason}


def ranked(rows: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
    """The rows with every column, by falling tipping probability; ties keep the source's order."""
    table = rows.reindex(columns=[*groups, *COLUMNS])
    table = table.astype(dict.fromkeys(_TEXT, object)).fillna(dict.fromkeys(_TEXT, ""))
    table = table.astype({name: str if name in _TEXT else float for name in COLUMNS})
    order = pd.DataFrame(
        {"p": -table["probability"], "v": table["verdict"].map(list(VERDICTS).index)}
    )
    ordered = table.loc[order.sort_values(["p", "v"]).index].reset_index(drop=True)
    return ordered.astype({"studies": "Int64" if table["studies"].hasnans else int})


def verdicts_by_size(summary: pd.DataFrame) -> pd.DataFrame:
    """How many of the analyses that ran got each verdict, by their number of studies."""
    ran = summary[summary["error"] == ""]
    sizes = pd.cut(ran["studies"].astype(int), [1, *_SIZES.values()], labels=list(_SIZES))
    counts = pd.crosstab(sizes, ran["verdict"])
    return counts[[verdict for verdict in VERDICTS if verdict in counts]]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ReviewResult(Result):
    """The tipping verdicts of many meta-analyses."""

    kind = "review"

    summary: pd.DataFrame
    """A row for each analysis, most fragile first.

    The grouping columns; ``verdict`` and the ``probability`` of tipping; ``studies``; the original
    ``measure, median, lower, upper`` and its ``conclusion``; ``tipping_start, tipping_end`` and,
    stretch by stretch, ``tipping_range``; ``notes``; ``error``; and the path of its ``report``.
    """

    @property
    def verdict(self) -> str:
        """The most worrying verdict of any analysis."""
        return next(iter(verdict_counts(self.summary)))

    def findings(self) -> Findings:
        return review_findings(self)

    def save_table(self, path: PathLike) -> None:
        """Write the summary as CSV or Excel, by the ending of `path`."""
        from .spreadsheet import write_table

        write_table(self.summary, path)
