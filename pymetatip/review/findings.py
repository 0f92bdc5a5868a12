"""A review's findings."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from ..results.findings import Findings, Table, verdict_in_words
from ..results.measures import quantity
from ..results.text import counted, percent
from ..tipping.text.findings import methods
from ..tipping.text.models import words_of

VERDICTS = {
    "fragile": "tipped inside the credible interval of {} (fragile)",
    "borderline": "could not be called, within Monte Carlo error (borderline)",
    "tips_outside": "tipped only outside the credible interval of {}",
    "robust": "did not tip in the range searched",
    "no_null": "had no null value, and so no conclusion to tip",
    "not_assessable": "had too few events, or too few without one, to be assessed",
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
    models, by = _models(settings), settings["by"]
    total = counted(len(summary), "meta-analysis", "meta-analyses")
    rows = summary.to_dict("records")
    cells = [[_joined(row, by), *cells_of(row)] for row in rows[:_MOST_PRINTED]]
    unshown = len(rows) - len(cells)
    failures = [f"{_joined(row, by)}: {row['error']}" for row in rows if row["error"]]
    if untold := len(failures[_MOST_FAILURES:]):
        failures[_MOST_FAILURES:] = [f"{untold} more could not be run; the summary says why."]
    key = f'The table "summary" has {unshown:,} more.' if unshown else ""
    return Findings(
        title=f"Tipping points in {total}",
        verdict=result.verdict,
        meaning=_meaning(summary, total, _symbols(settings), by),
        facts={"Overview": str(Path(settings["out"], "index.html"))} if settings["out"] else {},
        tables=[Table("Most fragile first", ["Analysis", *headings(result)], cells, key)],
        notes=[*result.notes, *failures],
        methods=[
            "We made the same sensitivity analysis of each meta-analysis."
            if len(models) == 1
            else "We varied rho in each meta-analysis that had arms, and tau in the others.",
            *dict.fromkeys(line for words in models for line in methods(words, result.versions)),
        ],
        citations=list(dict.fromkeys(work for words in models for work in words.citations())),
    )


def headings(result: Any) -> list[str]:
    """Those of `cells_of`."""
    estimate = f"Original ({100 * result.settings['level']:g}% interval)"
    symbol = _symbols(result.settings)
    return ["Verdict", "Studies", estimate, f"Tips for {symbol}", "Probability"]


def cells_of(row: dict[str, Any]) -> list[str]:
    """A row of the summary, to be read."""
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
        _where(row),
        percent(row["probability"]) if row["tipping_range"] else "-",
    ]


def _models(settings: dict[str, Any]) -> list[Any]:
    """The words of each model that the review used."""
    return [words_of(settings | own, {}) for own in settings.get("models") or [{}]]


def _symbols(settings: dict[str, Any]) -> str:
    return " or ".join(words.axis.symbol for words in _models(settings))


def _meaning(summary: pd.DataFrame, total: str, symbol: str, by: list[str]) -> list[str]:
    counts = verdict_counts(summary)
    clauses = [f"{count:,} {VERDICTS[verdict].format(symbol)}" for verdict, count in counts.items()]
    told = [f"Of {total}, {'; '.join(clauses)}."]
    if unclear := ((summary["verdict"] == "robust") & (summary["conclusion"] == "across")).sum():
        told.append(
            f"Of those that did not tip, {counted(unclear, 'was', 'were')} inconclusive "
            "throughout, with an interval that included the null at every value."
        )
    if (top := summary.iloc[0])["probability"] > 0:
        swept = top.get("parameter", symbol)
        told.append(
            f"The probability of tipping was highest, at {percent(top['probability'])}, for "
            f"{', '.join(filter(None, top[by]))} ({swept} from {top['tipping_range']})."
        )
    return told


def _where(row: dict[str, Any]) -> str:
    """The range that tips. A review may mix models, so tau, the rarer parameter, is named."""
    name = "tau " if row.get("parameter") == "tau" else ""
    return name + row["tipping_range"] if row["tipping_range"] else "nowhere"


def _joined(row: dict[str, Any], by: list[str]) -> str:
    """The labels in one short cell; the first and the last tell analyses apart best."""
    parts = list(filter(None, (row[name] for name in by)))
    if len(" ".join(parts)) > _LABEL_WIDTH:
        parts[1:-1] = []
    text = " ".join(parts)
    return text if len(text) <= _LABEL_WIDTH else f"{text[: _LABEL_WIDTH - 1]}…"
