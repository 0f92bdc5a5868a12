"""Phrases that the printed result, the paragraphs and the figures share."""

import math
import re
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...data.tables import Arms
from ...results.tables import records, where
from ...results.text import figure, interval, listing, percent

if TYPE_CHECKING:
    from ..result import TippingResult

MEASURE_NAMES = {
    "OR": "Odds ratio",
    "RR": "Risk ratio",
    "RD": "Risk difference",
    "conditional_OR": "Conditional odds ratio",
    "risk_t": "Risk, treated",
    "risk_c": "Risk, control",
    "sd_t": "Between-study SD, treated",
    "sd_c": "Between-study SD, control",
    "rho": "Between-arm correlation (rho)",
    "tau": "Between-study SD (tau)",
    "within_correlation": "Within-study correlation",
    "HR": "Hazard ratio",
    "IRR": "Rate ratio",
    "PETO": "Peto odds ratio",
    "ROM": "Ratio of means",
    "MD": "Mean difference",
    "SMD": "Standardised mean difference",
    "GEN": "Pooled estimate",
}


def measure_name(measure: str) -> str:
    """A measure's name in words."""
    return MEASURE_NAMES.get(measure, measure)


def in_sentence(measure: str) -> str:
    """The same, not starting a sentence."""
    name = measure_name(measure)
    return name[0].lower() + name[1:] if measure in MEASURE_NAMES and measure != "PETO" else name


def symbol(result: "TippingResult") -> str:
    """The swept parameter, briefly."""
    return "the correlation" if result.parameter == "within_correlation" else result.parameter


def subject(row: Any) -> str:
    """What a row of a frame is about: a measure, a comparison or an outcome."""
    if "outcome" in row:
        return str(row["outcome"])
    if isinstance(row.get("comparator"), str):
        return f"{row['measure']}, {row['treatment']} against {row['comparator']}"
    if isinstance(row.get("treatment"), str):
        return f"{row['measure']}, {row['treatment']}"
    return measure_name(row["measure"])


def estimate(row: Any) -> str:
    """A row's median with its interval."""
    return interval(row["median"], row["lower"], row["upper"])


def interval_name(result: "TippingResult") -> str:
    """Such as "95% credible interval"."""
    kind = "confidence" if result.settings["model"] == "multivariate" else "credible"
    return f"{100 * result.settings['level']:g}% {kind} interval"


def value(result: "TippingResult", number: float) -> str:
    """A value of the swept parameter; a correlation near 1 keeps the digits that tell it from 1."""
    if result.parameter == "tau":
        return figure(number)
    digits = (
        2 if abs(number) <= 0.99 else min(6, 1 - math.floor(math.log10(1 + 1e-9 - abs(number))))
    )
    return f"{number:.{digits}f}"


def stretch(result: "TippingResult", row: Any) -> str:
    """The ends of a row of `ranges`."""
    return f"{value(result, row['start'])} to {value(result, row['end'])}"


def searched(result: "TippingResult") -> str:
    """The range that was searched."""
    start, end = result.settings[result.parameter]
    return f"{value(result, start)} to {value(result, end)}"


def lies(conclusion: str, null: float) -> str:
    """Where an interval lies, as a predicate."""
    return f"includes {null:g}" if conclusion == "across" else f"lies {conclusion} {null:g}"


def matching(table: pd.DataFrame, row: Any, **wanted: Any) -> pd.DataFrame:
    """The rows of `table` about the same measure, comparison or outcome as `row`."""
    keys = [key for key in ("treatment", "comparator", "outcome", "measure") if key in table]
    same = {key: row[key] if isinstance(row[key], str) else None for key in keys}
    return where(table, **same, **wanted)


def original_row(result: "TippingResult", row: Any) -> Any:
    """The original estimate of what `row` is about."""
    return records(matching(result.original, row))[0]


def flips(result: "TippingResult", row: Any) -> list[Any]:
    """The stretches where the conclusion about `row` tips."""
    return records(matching(result.ranges, row, criterion="interval"))


def deciding(result: "TippingResult") -> list[Any]:
    """The rows of `conclusions` that the verdict is about."""
    return records(result.conclusions, decides=True)


def parameter_row(result: "TippingResult") -> Any:
    """The swept parameter's own row of `original`; None if it has no posterior."""
    return None if result.density.empty else records(result.original)[-1]


def parameter_estimate(result: "TippingResult") -> str:
    """Its median with its interval."""
    row = parameter_row(result)
    median, lower, upper = (value(result, row[k]) for k in ("median", "lower", "upper"))
    return f"{median} ({lower} to {upper})"


def rounded(prior: str) -> str:
    """A written prior without its long decimals."""
    return re.sub(r"-?\d+\.\d{5,}(e-?\d+)?", lambda number: f"{float(number[0]):.4g}", prior)


def counted(count: int, one: str, many: str) -> str:
    """A count with its noun."""
    return f"{count:,} {one if count == 1 else many}"


def studies(result: "TippingResult") -> str:
    """The studies that were used, with those that other models would drop."""
    data = result.data
    count = counted(len(set(data["study"].tolist())), "study", "studies")
    if result.settings["model"] != "arm":
        return count
    by_study = data.groupby("study")["events"]
    single = by_study.size() == 1
    kinds = {"with one arm": single, "with no events in any arm": (by_study.sum() == 0) & ~single}
    odd = [f"{found.sum()} {kind}" for kind, found in kinds.items() if found.any()]
    return f"{count} of {data['n'].sum():,} people" + (
        f", among them {' and '.join(odd)}" * bool(odd)
    )


def treatments(result: "TippingResult") -> list[str]:
    """The reference, then the other treatments."""
    return Arms(result.data, result.settings["reference"]).treatments


def verdict(result: "TippingResult") -> str:
    """The verdict's meaning, in a sentence or two."""
    if result.verdict == "not_assessable":
        return _not_assessable(result)
    name, rows = symbol(result), deciding(result)
    if result.verdict == "robust":
        which = "No conclusion tips" if len(rows) > 1 else "The conclusion does not tip"
        return f"{which} for {name} from {searched(result)}."
    own = [row for row in rows if row["verdict"] == result.verdict]
    worst = max(own, key=lambda row: row["probability"])
    which = "the conclusion" + (f" on {subject(worst)}" if len(rows) > 1 else "")
    where = " and ".join(stretch(result, row) for row in flips(result, worst))
    others = f" It is one of {len(own)} with this verdict." if len(own) > 1 else ""
    if result.verdict == "tips":
        return f"{which[0].upper()}{which[1:]} tips for {name} from {where}.{others}"
    chance = f"tipping probability {percent(worst['probability'])}"
    if result.verdict == "borderline":
        return (
            f"An end of the original interval is within Monte Carlo error of {worst['null']:g}, "
            f"so {which} is on the edge already ({chance}).{others}"
        )
    side = "inside" if result.verdict == "fragile" else "outside"
    return (
        f"{which[0].upper()}{which[1:]} tips for {name} from {where}, {side} {name}'s "
        f"{interval_name(result)} ({chance}).{others}"
    )


def _not_assessable(result: "TippingResult") -> str:
    totals = result.data.groupby("treatment", sort=False)[["events", "n"]].sum()
    kinds = {"no events": totals["events"] == 0, "only events": totals["events"] == totals["n"]}
    causes = [
        f"{kind} in the {listing(totals.index[found])} arm"
        for kind, found in kinds.items()
        if found.any()
    ]
    return (
        f"Every study has {' and '.join(causes)}, so the vague prior and not the data would set "
        "the effect, and none is given. Choose an informative prior for the means, such as "
        'priors={"mean": "Normal(-3, 2)"} for rare events on the logit scale (--priors '
        '"mean=Normal(-3,2)" in a shell); priors="paper" computes it anyway.'
        + " Or leave out such treatments, to compare the rest."
        * (len(totals) > 2)
    )
