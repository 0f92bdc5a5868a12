"""The result of `run_review`."""

import math
import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from ..files import PathLike, write_text
from ..results.base import Result
from ..results.text import columns, interval, paragraph, percent
from ..tipping.text import manuscript, wording

VERDICTS = {
    "fragile": "tipped inside the credible interval of {}",
    "borderline": "had an interval that ends within Monte Carlo error of the null",
    "tips_outside": "tipped only outside the credible interval of {}",
    "robust": "did not tip in the range searched",
    "not_assessable": "had an arm with no events, or only events, and could not be assessed",
    "not_run": "could not be run",
}
"""From the most worrying, each with what it says of an analysis."""
_TEXT = ("verdict", "conclusion", "measure", "tipping_range", "notes", "error", "report")
COLUMNS = (
    *("verdict", "probability", "studies", "measure", "median", "lower", "upper", "conclusion"),
    *("tipping_start", "tipping_end", "tipping_range", "notes", "error", "report"),
)
_SIZES = {"2": 2, "3": 3, "4": 4, "5–6": 6, "7–9": 9, "10–19": 19, "20+": math.inf}
_MOST_PRINTED, _LABEL_WIDTH = 20, 32


def summary_row(tip: Any) -> dict[str, Any]:
    """What the summary keeps of one result; ``used`` has the settings that the data can change."""
    row = {"verdict": tip.verdict, "studies": tip.data["study"].nunique(), "error": ""}
    row["notes"] = " ".join(tip.notes)
    row["used"] = {name: tip.settings[name] for name in ("priors", tip.parameter)}
    if tip.original.empty:
        return row
    worst = max(wording.deciding(tip), key=lambda conclusion: conclusion["probability"])
    original, flips = wording.original_row(tip, worst), wording.flips(tip, worst)
    return row | {
        "probability": tip.probability,
        "measure": wording.subject(worst) if "comparator" in worst else worst["measure"],
        **{end: float(original[end]) for end in ("median", "lower", "upper")},
        "conclusion": worst["conclusion"],
        "tipping_start": min((flip["start"] for flip in flips), default=math.nan),
        "tipping_end": max((flip["end"] for flip in flips), default=math.nan),
        "tipping_range": "; ".join(wording.stretch(tip, flip) for flip in flips),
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
        return next(iter(self._counts()))

    def __str__(self) -> str:
        shown = self._shown()[:_MOST_PRINTED]
        lines = [[_joined(r["labels"]), r["verdict"], *(r["cells"] or [""] * 4)] for r in shown]
        unshown = len(self.summary) - len(shown)
        failures = [f"{_joined(r['labels'])}: {r['error']}" for r in self._shown() if r["error"]]
        if len(failures) > 5:
            failures[5:] = [f"{len(failures) - 5} more could not be run; the summary says why."]
        parts = [
            f"Tipping points in {self._total()}, most fragile first",
            columns([["Analysis", *self._headings()], *lines])
            + f"\n  and {unshown:,} more" * bool(unshown),
            "\n".join(paragraph(remark, "- ") for remark in [*self.notes, *failures]),
            self.settings["out"] and f"Overview: {Path(self.settings['out'], 'index.html')}",
            paragraph(f"Verdict: {self._tally()}"),
        ]
        return "\n\n".join(filter(None, parts))

    def paragraphs(self, digits: int = 3) -> dict[str, str]:
        """Methods and results text for a paper."""
        results = self._tally()
        if (top := self.summary.iloc[0])["probability"] > 0:
            results += (
                f" The probability of tipping was highest, at {percent(top['probability'])}, for "
                f"{', '.join(filter(None, top[self.settings['by']]))} "
                f"({self._parameter()} from {top['tipping_range']})."
            )
        return {"methods": self._methods(), "results": results}

    def citations(self) -> list[str]:
        """What a paper that uses this result should cite."""
        return [manuscript.HAN]

    def save_table(self, path: PathLike) -> None:
        """Write the summary as CSV or Excel, by the ending of `path`."""
        from .spreadsheet import write_table

        write_table(self.summary, path)

    def report(self, path: PathLike) -> None:
        """Write an HTML overview, which links to the report of each analysis that has one."""
        from ..report.page import report_html

        rows, folder = self._shown(), Path(path).expanduser().resolve().parent
        used = [i for i, name in enumerate(self.settings["by"]) if self.summary[name].any()]
        for row, report in zip(rows, self.summary["report"], strict=True):
            target = report and os.path.relpath(Path(self.settings["out"], report), folder)
            row["link"] = target and quote(os.fsencode(Path(target).as_posix()))
            row["labels"] = [row["labels"][i] for i in used]
        headings = [*(self.settings["by"][i] for i in used), *self._headings()]
        write_text(path, report_html(self, template="overview.html", rows=rows, headings=headings))

    def _methods(self) -> str:
        settings, name = self.settings, self._parameter()
        model, meaning = "contrast-based random-effects model", "between-study SD"
        if name == "rho":
            sds = "equal or unequal (by DIC)" if settings["sd"] == "auto" else settings["sd"]
            model = f"arm-based model with a {settings['link']} link and {sds} between-study SDs"
            meaning = "between-arm correlation"
        span, priors = "over a range", "The priors are given with each analysis."
        if isinstance(settings[name], list):
            span = "from {:.3g} to {:.3g}".format(*settings[name])
        if isinstance(settings["priors"], dict):
            written = (f"{wording.rounded(p)} for {of}" for of, p in settings["priors"].items())
            priors = f"Priors were {', '.join(written)}."
        null = "no effect" if settings["null"] is None else "the decision threshold"
        return (
            f"As a sensitivity analysis, we fitted a Bayesian {model} to each meta-analysis. "
            f"{priors} Following Han et al. (2024), we fixed the {meaning} ({name}) at values "
            f"{span}, and recorded where the {100 * settings['level']:g}% credible interval "
            f"changed its position relative to {null}, and the posterior probability of those "
            f"values. We used pymetatip {self.versions['pymetatip']} (seed {settings['seed']:.0f})."
        )

    def _parameter(self) -> str:
        return "tau" if self.settings["model"] == "contrast" else "rho"

    def _total(self) -> str:
        return wording.counted(len(self.summary), "meta-analysis", "meta-analyses")

    def _counts(self) -> dict[str, int]:
        counts = Counter(self.summary["verdict"])
        return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}

    def _tally(self) -> str:
        clauses = [
            f"{count:,} {VERDICTS[verdict].format(self._parameter())} ({verdict})"
            for verdict, count in self._counts().items()
        ]
        return f"Of {self._total()}, {'; '.join(clauses)}."

    def _headings(self) -> list[str]:
        estimate = f"Original ({100 * self.settings['level']:g}% interval)"
        return ["Verdict", "Studies", estimate, f"Tips at {self._parameter()}", "Probability"]

    def _shown(self) -> list[dict[str, Any]]:
        return [
            {
                "labels": [row[name] for name in self.settings["by"]],
                "verdict": row["verdict"],
                "error": row["error"],
                "notes": row["notes"],
                "cells": [] if row["error"] else [f"{row['studies']:.0f}", *_estimates(row)],
            }
            for row in self.summary.to_dict("records")
        ]


def _estimates(row: dict[str, Any]) -> list[str]:
    if math.isnan(row["median"]):
        return ["-"] * 3
    return [
        f"{row['measure']} {interval(row['median'], row['lower'], row['upper'])}",
        row["tipping_range"] or "nowhere",
        percent(row["probability"]) if row["tipping_range"] else "-",
    ]


def _joined(labels: list[str]) -> str:
    """The labels in one short cell; the first and the last tell analyses apart best."""
    parts = list(filter(None, labels))
    if len(" ".join(parts)) > _LABEL_WIDTH:
        parts[1:-1] = []
    text = " ".join(parts)
    return text if len(text) <= _LABEL_WIDTH else f"{text[: _LABEL_WIDTH - 1]}…"
