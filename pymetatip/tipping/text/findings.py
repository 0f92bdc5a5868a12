"""A tipping result's findings, with paragraphs for PRISMA 2020 items 13f and 20d."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ...results.findings import Findings, Phrased, Statement
from ...results.text import percent
from ...sweep.words import Words
from . import tables, verdict
from .subjects import Subjects

_WORTH_A_CAUTION = 0.01
"""The share of the posterior that a search may leave out without one."""


def tipping_findings(result: Any, found: Subjects) -> Findings:
    """Everything that `result` says."""
    words = found.words
    meaning, notes = [*verdict.meaning(found), Phrased("", _parameter(found))], list(result.notes)
    narrative: list[Statement] = [f"{_analysis(words)} included {words.sample()}."]
    differs, comparison = verdict.beside_fit(found, result.fit)
    cautions: list[Statement] = [*words.cautions(), *result.cautions]
    if isinstance(comparison, Phrased) and differs:
        alert = comparison.to_user.partition(". ")
        meaning = [Phrased(f"{alert[0]}.", ""), *meaning]
        cautions.insert(0, Phrased(alert[2], comparison.for_paper))
    elif isinstance(comparison, Phrased):
        notes.insert(0, comparison.to_user)
        meaning.append(Phrased("", comparison.for_paper))
    if result.verdict == "no_null":
        notes.append("To judge the interval against a value, give it as null=.")
    shown = []
    done = [
        f"We used pymetatip {result.versions['pymetatip']} to check whether the data allow a "
        "tipping-point analysis (Han et al. 2024)."
    ]
    if found.deciding:
        done = [*methods(words, weighed=found.posterior is not None), software(result.versions)]
        narrative += [*_estimates(found), *words.more_results()]
        shown = [tables.tipping_ranges(found), tables.estimates(found), *words.more_tables()]
        shown.append(tables.changes(found))
    facts = {"Outcome": words.label("outcome"), "Data": words.sample()} | words.facts()
    return Findings(
        title=f"Tipping points of the {found.axis.words}",
        verdict=result.verdict,
        meaning=meaning,
        cautions=cautions,
        facts={k: text for k, text in (facts | {"Search": _search(found)}).items() if text},
        tables=shown,
        notes=notes,
        methods=done,
        narrative=narrative,
        citations=words.citations(),
    )


def methods(words: Words, weighed: bool = True) -> list[str]:
    """The model and the sweep. A `weighed` parameter has a posterior."""
    settings, axis = words.settings, words.axis
    span = f"from {words.searched()}" if settings[axis.name] else "over a range"
    null = "no effect" if settings["null"] is None else "the decision threshold"
    recorded = []
    if "conclusions" not in words.tables or words.tables["conclusions"]["null"].notna().any():
        recorded.append(
            f"where the {words.interval_name()} changed its position relative to {null}"
        )
    if sizes := " or ".join(f"{100 * size:g}%" for size in _listed(settings["thresholds"])):
        recorded.append(f"where the estimate changed by more than {sizes}")
    return [
        *words.methods(),
        f"To find tipping points (after Han et al. 2024), we fixed the {axis.words} at values "
        f"{span} and recorded {', and '.join(recorded) or 'the estimate'}.",
        f"The tipping probability is the posterior probability of such values, with {axis.symbol} "
        "left free."
        if weighed
        else "",
    ]


def software(versions: Mapping[str, str]) -> str:
    """What computed it."""
    stan = f" with CmdStan {versions['cmdstan']}" if "cmdstan" in versions else ""
    return f"We used pymetatip {versions['pymetatip']}{stan}."


def search_cautions(found: Subjects) -> list[str]:
    """Whether the search missed enough of the posterior to matter."""
    if not found.left_out() >= _WORTH_A_CAUTION:
        return []
    symbol = found.axis.symbol
    return [
        f"The search, from {found.words.searched()}, left out {percent(found.left_out())} of the "
        f"posterior of {symbol}; the conclusion was not examined there."
    ]


def _listed(thresholds: Any) -> Sequence[float]:
    return thresholds if isinstance(thresholds, list | tuple) else [thresholds]


def _analysis(words: Words) -> str:
    return f"The analysis of {outcome}" if (outcome := words.label("outcome")) else "The analysis"


def _search(found: Subjects) -> str:
    if not found.deciding:
        return ""
    text, share = f"{found.axis.symbol} from {found.words.searched()}", found.left_out()
    return text if math.isnan(share) else f"{text}, leaving out {percent(share)} of its posterior"


def _estimates(found: Subjects) -> list[str]:
    """Those that the verdict's own sentences do not give."""
    interval = found.words.interval_name()
    told = []
    if len(found.deciding) > 1:
        subjects = [s for s in tables.listed(found) if s.row.get("decides")]
        each = "; ".join(f"{s.name}, {s.estimate()}" for s in subjects[: tables.MOST_ROWS])
        which = "The estimates"
        if len(subjects) > tables.MOST_ROWS:
            which = f"Of {len(subjects):,} estimates, the {tables.MOST_ROWS} likeliest to tip"
        told.append(f"{which}, with their {interval}s, were: {each}.")
    return told


def _parameter(found: Subjects) -> str:
    if found.posterior is None:
        return ""
    median, ends = found.parameter_estimate().split(" (")
    return f"The {found.axis.words} was {median} ({found.words.interval_name()} {ends}."
