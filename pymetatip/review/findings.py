"""A review's findings."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from ..results.findings import Findings, Table, verdict_in_words
from ..results.measures import quantity
from ..results.references import HAN
from ..results.text import counted, percent
from ..sweep.words import Words
from ..tipping.text.findings import methods, software
from ..tipping.text.models import words_of

VERDICTS = {
    "fragile": "tipped inside the credible interval of {} (fragile)",
    "borderline": "could not be called, within Monte Carlo error (borderline)",
    "tips_outside": "tipped only outside the credible interval of {}",
    "robust": "did not tip in the range searched",
    "no_null": "had no null value, and so no conclusion to tip",
    "not_assessable": "had no events, or only events, and could not be assessed",
    "not_run": "could not be run",
}
"""From the most worrying, each with what it says of an analysis."""
_MOST_PRINTED, _MOST_FAILURES, _LABEL_WIDTH = 20, 5, 32


def verdict_counts(summary: pd.DataFrame) -> dict[str, int]:
    """How many analyses got each verdict, the most worrying first."""
    counts = Counter(summary["verdict"])
    return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}


def review_findings(result: Any) -> Findings:
    """Everything that `result` says."""
    settings, summary = result.settings, result.summary
    kinds, by = [words_of(settings | own, {}) for own in settings["kinds"]], settings["by"]
    total = counted(len(summary), "meta-analysis", "meta-analyses")
    rows = summary.to_dict("records")
    mixed = is_mixed(summary)
    cells = [[_joined(row, by), *cells_of(row, mixed)] for row in rows[:_MOST_PRINTED]]
    unshown = len(rows) - len(cells)
    failures = [f"{_joined(row, by)}: {row['error']}" for row in rows if row["error"]]
    if untold := len(failures[_MOST_FAILURES:]):
        failures[_MOST_FAILURES:] = [f"{untold} more could not be run; the summary says why."]
    key = f'The table "summary" has {unshown:,} more.' if unshown else ""
    return Findings(
        title=f"Tipping points in {total}",
        verdict=result.verdict,
        meaning=_meaning(summary, total, by),
        facts={"Overview": str(Path(settings["out"], "index.html"))} if settings["out"] else {},
        tables=[Table("Most fragile first", ["Analysis", *headings(result)], cells, key)],
        notes=[*result.notes, *failures],
        methods=_methods(kinds, result.versions),
        citations=list(dict.fromkeys([HAN, *(c for words in kinds for c in words.citations())])),
    )


def _methods(kinds: list[Words], versions: dict[str, str]) -> list[str]:
    told = ["We made a tipping-point analysis (Han et al. 2024) of each meta-analysis."]
    for words in kinds:
        opening, *rest = methods(words)
        if len(kinds) > 1:
            count = words.settings["analyses"]
            opening = f"For {count:,} of them, {opening[0].lower()}{opening[1:]}"
        told += [opening, *rest]
    return [*told, software(versions)]


def _swept(summary: pd.DataFrame) -> list[str]:
    return sorted(set(summary["parameter"].unique()) - {""})


def is_mixed(summary: pd.DataFrame) -> bool:
    """Whether the analyses sweep different parameters."""
    return len(_swept(summary)) > 1


def headings(result: Any) -> list[str]:
    """Those of `cells_of`."""
    levels = {own.get("level", result.settings["level"]) for own in result.settings["kinds"]}
    estimate = f"Original ({100 * levels.pop():g}% interval)" if len(levels) == 1 else "Original"
    symbol = " or ".join(_swept(result.summary))
    return ["Verdict", "Studies", estimate, f"Tips for {symbol}", "Probability"]


def cells_of(row: dict[str, Any], mixed: bool) -> list[str]:
    """A row of the summary, to be read. In a `mixed` review it names its parameter."""
    verdict = verdict_in_words(row["verdict"])
    if row["error"]:
        return [verdict, *[""] * 4]
    if math.isnan(row["median"]):
        return [verdict, f"{row['studies']:.0f}", *["-"] * 3]
    if (row["verdict"], row["conclusion"]) == ("robust", "across"):
        verdict = "inconclusive throughout"
    estimate = quantity(row["measure"]).interval(row["median"], row["lower"], row["upper"])
    return [
        verdict,
        f"{row['studies']:.0f}",
        f"{row['measure']} {estimate}",
        (f"{row['parameter']}: " if mixed else "") + (row["tipping_range"] or "nowhere"),
        percent(row["probability"]) if row["tipping_range"] else "-",
    ]


def _meaning(summary: pd.DataFrame, total: str, by: list[str]) -> list[str]:
    counts, symbol = verdict_counts(summary), " or ".join(_swept(summary))
    clauses = [f"{count:,} {VERDICTS[verdict].format(symbol)}" for verdict, count in counts.items()]
    told = [f"Of {total}, {'; '.join(clauses)}."]
    if unclear := ((summary["verdict"] == "robust") & (summary["conclusion"] == "across")).sum():
        told.append(
            f"Of those that did not tip, {counted(unclear, 'was', 'were')} inconclusive "
            "throughout, with an interval that included the null at every value."
        )
    if (top := summary.iloc[0])["probability"] > 0:
        told.append(
            f"The probability of tipping was highest, at {percent(top['probability'])}, for "
            f"{', '.join(filter(None, top[by]))} ({top['parameter']} from {top['tipping_range']})."
        )
    return told


def _joined(row: dict[str, Any], by: list[str]) -> str:
    """The labels in one short cell; the first and the last tell analyses apart best."""
    parts = list(filter(None, (row[name] for name in by)))
    if len(" ".join(parts)) > _LABEL_WIDTH:
        parts[1:-1] = []
    text = " ".join(parts)
    return text if len(text) <= _LABEL_WIDTH else f"{text[: _LABEL_WIDTH - 1]}…"
