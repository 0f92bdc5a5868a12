"""The printed form of a tipping result."""

import math
from typing import TYPE_CHECKING, Any

from ..results.text import columns, figure, interval, paragraph, percent
from . import wording
from .rules import DIC_THRESHOLD, conclusion

if TYPE_CHECKING:
    from .result import TippingResult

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
    rows = result.conclusions.set_index("measure", drop=False)
    name = fit["measure"] if fit["measure"] in rows.index else rows.index[0]
    null = rows.loc[name, "null"] if name == fit["measure"] else fit["null"]
    ours = wording.matching(result.original, rows.loc[name]).iloc[0]
    no_effect = rows.loc[name, "null"] if name == fit["measure"] else float(name in ("OR", "PETO"))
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
    rows = sorted(result.models.to_dict("records"), key=lambda row: not row["selected"])
    if not rows:
        return ""
    other = f", against {rows[1]['dic']:.1f} with {rows[1]['sd']}" if len(rows) > 1 else ""
    return f", {rows[0]['sd']} SDs (DIC {rows[0]['dic']:.1f}{other})"


def _original(result: "TippingResult") -> str:
    original = result.original
    if "comparator" in original:
        shown = [row["measure"] for row in wording.deciding(result)]
        original = original[original["measure"].isin([*shown, "risk", "rho"])]
    rows = [[wording.subject(row), wording.estimate(row)] for row in original.to_dict("records")]
    if "bos" in original:
        rows = [[*row, f"BoS {bos:.1f}%"] for row, bos in zip(rows, original["bos"], strict=True)]
    else:
        rows[-1][1] = wording.parameter_estimate(result)
    if "comparator" not in original:
        for new in result.prediction.head(1).to_dict("records"):
            rows.append([f"{wording.subject(new)} in a new study", wording.estimate(new)])
        rows += [
            line for row in result.absolute.head(1).to_dict("records") for line in _absolute(row)
        ]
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
    shown = result.conclusions.to_dict("records")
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
    subjects = result.conclusions
    subjects = subjects[subjects["decides"] | subjects["measure"].isin(["RR", "RD"])]
    if "comparator" in subjects:
        return ""
    sizes = result.ranges[result.ranges["criterion"] == "magnitude"]
    rows = []
    for row in subjects.to_dict("records"):
        name = wording.subject(row)
        if wording.matching(result.curve, row)["relative_change"].isna().all():
            rows.append([name, "", "too near zero for a relative change to mean anything"])
            continue
        own = wording.matching(sizes, row)
        for threshold in result.settings["thresholds"]:
            found = own[own["threshold"] == threshold]
            where = "; ".join(wording.stretch(result, each) for each in found.to_dict("records"))
            if where and not result.density.empty:
                where += f" (probability {percent(found['probability'].sum())})"
            rows.append([name, f"{100 * threshold:g}%", where or "nowhere"])
            name = ""
            if not where:
                break
    return f"Where the estimate changes by more than\n{columns(rows)}" if rows else ""


def _close_choice(result: "TippingResult") -> str:
    swept = result.models.dropna(subset="verdict").to_dict("records")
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
