"""The printed form of a tipping result."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ...results.tables import records, where
from ...results.text import columns, figure, interval, paragraph, percent
from ...sweep.rules import DIC_THRESHOLD, conclusion
from . import wording

if TYPE_CHECKING:
    from ..result import TippingResult

_WHY_FITS_DIFFER = {
    "arm": "That model pools each study's own contrast; this one pools each arm's risk over all "
    "studies, with no continuity correction, compares the averages, and allows for the "
    "uncertainty in the between-study SDs.",
    "contrast": "This model averages over tau's posterior, where that one takes a single value.",
}


def report(result: "TippingResult") -> str:
    """From what was analysed, through the estimates and where they tip, to the verdict."""
    differs, comparison = _own_fit(result)
    sections = [
        f"Tipping points of the {wording.in_sentence(result.parameter)}",
        comparison if differs else "",
        _analysed(result),
    ]
    if result.verdict != "not_assessable":
        sections += [_original(result), "" if differs else comparison, _flips(result)]
        sections += [_sizes(result), _close_choice(result)]
    sections.append("\n".join(paragraph(note, "* ") for note in result.notes))
    sections.append(paragraph(f"Verdict: {result.verdict}. {wording.verdict(result)}"))
    return "\n\n".join(filter(None, sections))


def _own_fit(result: "TippingResult") -> tuple[bool, str]:
    """Whether the user's R fit concludes otherwise, and a paragraph that compares the two."""
    fit = result.fit
    if fit is None or result.conclusions.empty or "comparator" in result.conclusions:
        return False, ""
    row = (records(result.conclusions, measure=fit["measure"]) or records(result.conclusions))[0]
    name, ours = row["measure"], wording.original_row(result, row)
    null = row["null"] if name == fit["measure"] else fit["null"]
    no_effect = row["null"] if name == fit["measure"] else float(name in ("OR", "PETO"))
    here = conclusion(ours["lower"], ours["upper"], no_effect)
    theirs = conclusion(fit["lower"], fit["upper"], null)
    text = (
        f"Your fit ({fit['description']}) gives {fit['measure']} "
        f"{interval(fit['estimate'], fit['lower'], fit['upper'])}, whose {100 * fit['level']:g}% "
        f"interval {wording.lies(theirs, null)}. "
    )
    if here != theirs:
        text = (
            f"This model's conclusion differs from your fit's. {text}Here the {name} is "
            f"{wording.estimate(ours)}, and what follows is about this result. "
        )
    return here != theirs, paragraph(text + _WHY_FITS_DIFFER[result.settings["model"]])


def _analysed(result: "TippingResult") -> str:
    settings = result.settings
    lines = {"Data": wording.studies(result)}
    if settings["model"] == "arm":
        control, *others = wording.treatments(result)
        lines["Data"] += f"; {', '.join(others)} against {control}"
        lines["Model"] = f"arm-based, {settings['link']} link{_sd_choice(result)}"
    elif settings["model"] == "contrast":
        lines["Model"] = "contrast-based, with normal random effects"
    else:
        assumed = settings["assumed"]
        lines["Model"] = f"multivariate ({settings['method']}); the original within-study " + (
            "correlations are the data's" if assumed is None else f"correlation is {assumed:g}"
        )
    if priors := settings.get("priors"):
        symbols = {"mean": "means", "sd": "SDs", "rho": "rho"}
        if result.parameter == "tau":
            symbols = {"mean": "mean", "sd": "tau"}
        lines["Priors"] = "; ".join(f"{symbols[k]} {wording.rounded(v)}" for k, v in priors.items())
    return "\n".join(paragraph(text, f"{label:<8}") for label, text in lines.items())


def _sd_choice(result: "TippingResult") -> str:
    rows = sorted(records(result.models), key=lambda row: not row["selected"])
    if not rows:
        return ""
    other = f", against {rows[1]['dic']:.1f} with {rows[1]['sd']}" if len(rows) > 1 else ""
    return f", {rows[0]['sd']} SDs (DIC {rows[0]['dic']:.1f}{other})"


def _original(result: "TippingResult") -> str:
    original, estimates = result.original, records(result.original)
    if "comparator" in original:
        shown = {"risk", "rho", *(row["measure"] for row in wording.deciding(result))}
        estimates = [row for row in estimates if row["measure"] in shown]
    rows = [[wording.subject(row), wording.estimate(row)] for row in estimates]
    if "bos" in original:
        rows = [[*row, f"BoS {bos:.1f}%"] for row, bos in zip(rows, original["bos"], strict=True)]
    else:
        rows[-1][1] = wording.parameter_estimate(result)
    if "comparator" not in original:
        unswept = {result.parameter: None}
        for new in records(result.prediction, **unswept):
            rows.append([f"{wording.subject(new)} in a new study", wording.estimate(new)])
        rows += [line for row in records(result.absolute, **unswept) for line in _absolute(row)]
    return f"Original result, with its {wording.interval_name(result)}\n{columns(rows)}"


def _absolute(row: Any) -> list[list[str]]:
    at = "" if math.isnan(row["control_risk"]) else f", at risk {row['control_risk']:g}"
    ends = f"{figure(row['nnt_lower'])} to {figure(row['nnt_upper'])}"
    nnt = f"{figure(row['nnt'])} for one event {'fewer' if row['per_1000'] < 0 else 'more'} "
    return [
        [f"Difference per 1,000{at}", interval(row["per_1000"], row["lower"], row["upper"])],
        [
            "Number needed to treat",
            nnt + f"({ends if row['nnt_upper'] < math.inf else 'may be no effect'})",
        ],
    ]


def _flips(result: "TippingResult") -> str:
    weighed = not result.density.empty
    header = ["", "Its interval", "Tips from", "Then it", *["Probability", "Plausible"] * weighed]
    rows = []
    shown = records(result.conclusions)
    for row in wording.deciding(result) if "comparator" in result.conclusions else shown:
        start = [wording.subject(row), wording.lies(row["conclusion"], row["null"])]
        found = wording.flips(result, row)
        for each in found:
            error = f" (±{each['mc_error']:.1g})" if each["mc_error"] else ""
            cells = [
                wording.stretch(result, each) + error,
                wording.lies(each["direction"], row["null"]),
            ]
            if weighed:
                cells += [percent(each["probability"]), "yes" if each["in_interval"] else "no"]
            rows.append(start + cells)
        if not found:
            rows.append([*start, "nowhere", *[""] * (len(header) - 3)])
    name = wording.symbol(result)
    title = f"Where the conclusion tips, for {name} from {wording.searched(result)}"
    if all(row[2] == "nowhere" for row in rows):
        return f"{title}\n{columns([row[:3] for row in [header, *rows]])}"
    key = f"Plausible: inside {name}'s {wording.interval_name(result)}." * weighed
    key += " ± is Monte Carlo error." * any("±" in row[2] for row in rows)
    return f"{title}\n{columns([header, *rows])}" + f"\n  {key}" * bool(key)


def _sizes(result: "TippingResult") -> str:
    """Magnitude tipping of the measures that the verdict is about, and of the RR and RD."""
    if "comparator" in result.conclusions:
        return ""
    rows = []
    for row in records(result.conclusions):
        if not row["decides"] and row["measure"] not in ("RR", "RD"):
            continue
        name = wording.subject(row)
        if np.isnan(wording.matching(result.curve, row)["relative_change"]).all():
            rows.append([name, "", "too near zero for a relative change to mean anything"])
            continue
        own = wording.matching(result.ranges, row, criterion="magnitude")
        for threshold in result.settings["thresholds"]:
            found = where(own, threshold=threshold)
            tips = "; ".join(wording.stretch(result, each) for each in records(found))
            if tips and not result.density.empty:
                tips += f" (probability {percent(found['probability'].sum())})"
            rows.append([name, f"{100 * threshold:g}%", tips or "nowhere"])
            name = ""
            if not tips:
                break
    return f"Where the estimate changes by more than\n{columns(rows)}" if rows else ""


def _close_choice(result: "TippingResult") -> str:
    swept = [row for row in records(result.models) if isinstance(row["verdict"], str)]
    if len(swept) < 2:
        return ""
    both = (
        f"{row['sd']} SDs give "
        + ("" if math.isnan(row["median"]) else f"{row['measure']} {wording.estimate(row)} and ")
        + f"the verdict {row['verdict']} (tipping probability {percent(row['probability'])})"
        for row in swept
    )
    return paragraph(
        f"The choice of model is close: unequal SDs lower the DIC by "
        f"{swept[0]['dic'] - swept[1]['dic']:.2f}, and are chosen above {DIC_THRESHOLD:g}. Here "
        f"{'; '.join(both)}."
    )
