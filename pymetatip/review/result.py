"""The result of `run_review`."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..files import PathLike
from ..results.base import Result
from ..results.findings import Findings
from .findings import VERDICTS, review_findings, verdict_counts

_TEXT = (
    "verdict",
    "conclusion",
    "measure",
    "tipping_range",
    "notes",
    "error",
    "report",
    "parameter",
    "likelihood",
)
COLUMNS = (
    *("verdict", "probability", "studies", "measure", "median", "lower", "upper", "conclusion"),
    *("tipping_start", "tipping_end", "tipping_range", "notes", "error", "report"),
    *("parameter", "likelihood"),
)
_SIZES = {"2": 2, "3": 3, "4": 4, "5–6": 6, "7–9": 9, "10–19": 19, "20+": math.inf}
_USED = ("model", "family", "link", "method", "level", "priors", "prior_sources")


def summary_row(tip: Any) -> dict[str, Any]:
    """What the summary keeps of one result; ``used`` has the settings that the data can change."""
    row = {"verdict": tip.verdict, "studies": tip.data["study"].nunique(), "error": ""}
    row["notes"] = " ".join(tip.notes)
    row |= {"parameter": tip.parameter, "likelihood": tip.settings.get("family", "")}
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


def settings_used(rows: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """What the defaults came to in every analysis; and under ``kinds``, in each kind of them."""

    def shared(used: list[dict[str, Any]]) -> dict[str, Any]:
        return {k: v for k, v in used[0].items() if all(each.get(k) == v for each in used)}

    by_kind = defaultdict(list)
    for used in (row["used"] for row in rows if "used" in row):
        by_kind[used["model"], used.get("family", ""), str(used.get("prior_sources"))].append(used)
    kinds = [shared(used) | {"analyses": len(used)} for _, used in sorted(by_kind.items())]
    everywhere = shared([used for own in by_kind.values() for used in own]) if kinds else {}
    return everywhere | {"kinds": kinds}


def _from_format_1(fields: dict[str, Any]) -> None:
    """All the analyses of a review were of one kind."""
    settings, summary = fields["settings"], fields["summary"]
    arms, ran = settings["model"] == "arm", summary["error"] == ""
    settings["kinds"] = [{"family": "binomial" if arms else None, "analyses": int(ran.sum())}]
    fields["summary"] = summary.assign(
        parameter=np.where(ran, "rho" if arms else "tau", ""),
        likelihood=np.where(ran & arms, "binomial", ""),
    )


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
    migrations: ClassVar = {1: (_from_format_1,)}

    summary: pd.DataFrame
    """A row for each analysis, most fragile first.

    The grouping columns; ``verdict`` and the ``probability`` of tipping; ``studies``; the original
    ``measure, median, lower, upper`` and its ``conclusion``; ``tipping_start, tipping_end`` and,
    stretch by stretch, ``tipping_range``; ``notes``; ``error``; the path of its ``report``;
    the ``parameter`` that was swept; and the ``likelihood`` of its arms, if it has arms.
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
