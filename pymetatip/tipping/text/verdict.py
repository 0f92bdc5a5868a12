"""What a verdict means: the conclusion, where and which way it tips, and how probable that is."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...results.findings import Phrased, Statement
from ...results.measures import quantity
from ...results.text import capitalised, counted, listing, percent, series
from ...sweep.rules import conclusion
from .subjects import Subject, Subjects

_MOST_TOLD = 4
_DOUBTS = {
    "interval": "an end of the interval {is} within Monte Carlo error of {null}, so the "
    "conclusion {is} on the edge already",
    "plausibility": "the tipping range {is} within Monte Carlo error of an end of the {interval} "
    "of {symbol}, so it may or may not reach plausible values",
    "tipping": "at some implausible values of {symbol}, an end of the interval {is} within Monte "
    "Carlo error of {null}, so it may or may not tip there",
    "model": "the choice between equal and unequal SDs {is} within Monte Carlo error, and their "
    "verdicts differ",
}


def meaning(found: Subjects) -> list[Statement]:
    """In the present tense for the user, and in the past for their paper."""
    if not found.deciding:
        return [found.words.not_assessable()]
    return [Phrased(*(" ".join(_Telling(found, past).sentences()) for past in (False, True)))]


def beside_fit(found: Subjects, fit: Mapping[str, Any] | None) -> tuple[bool, Statement]:
    """Whether the user's own fit concludes otherwise, and a comparison with it."""
    unkeyed = [s for s in found.all if "verdict" in s.row and not s.keys]
    if fit is None or not unkeyed:
        return False, ""
    of, limits = quantity(fit["measure"]), [fit[k] for k in ("estimate", "lower", "upper")]
    ours = next((s for s in unkeyed if s.quantity.code == of.code), None)
    if of.code != fit["measure"]:  # the fit is still on the scale of analysis
        limits = found.words.scale(fit["measure"]).natural(limits).tolist()
    their_null = our_null = math.nan if ours is None else ours.null
    if ours is None:
        ours = unkeyed[0]
        their_null, our_null = (
            math.nan if null is None else null for null in (of.null, ours.quantity.null)
        )
    theirs = conclusion(limits[1], limits[2], their_null)
    differs = theirs != conclusion(*ours.limits()[1:], our_null) and not math.isnan(our_null)

    def told(fitted: str, past: bool) -> str:
        text = f"{fitted} ({fit['description']}) {'gave' if past else 'gives'} "
        text += f"{_indefinite(of.words)} of {of.interval(*limits)}"
        if not math.isnan(their_null):
            verb = ("lies", "lay", "includes", "included")[2 * (theirs == "across") + past]
            side = "" if theirs == "across" else f"{theirs} "
            text += f", whose {100 * fit['level']:g}% interval {verb} {side}{of.exact(their_null)}"
        return f"{text}. {found.words.unlike(fit) if differs or not past else ''}".strip()

    to_user, for_paper = told("Your fit", False), told("The primary analysis", True)
    if differs:
        to_user = f"This model's conclusion differs from your fit's. {to_user}"
        for_paper = f"This conclusion differs from that of the primary analysis. {for_paper}"
    return differs, Phrased(to_user, for_paper)


class _Telling:
    def __init__(self, found: Subjects, past: bool) -> None:
        self.found, self.past, self.words = found, past, found.words
        self.symbol, self.be = found.axis.symbol, "was" if past else "is"

    def tense(self, now: str, then: str) -> str:
        return then if self.past else now

    def sentences(self) -> list[str]:
        subjects = self.found.by_worry
        if len(subjects) == 1:
            return self.whole(subjects[0])
        notable = [s for s in subjects if s.row["verdict"] != "robust"]
        told = self.whole(notable[0]) if notable else []
        if others := [self.briefly(subject) for subject in notable[1:] if subject.flips]:
            tips = self.tense("tips", "tipped")
            told.append(f"A conclusion also {tips} for {listing(others, _MOST_TOLD, '; ')}.")
        return [*self.tally(subjects), *told, *self.holding(subjects)]

    def briefly(self, subject: Subject) -> str:
        ways = [
            f"from {self.found.stretch(flip)} the interval "
            + subject.lies(flip["direction"], self.past)
            for flip in subject.flips
        ]
        if not math.isnan(chance := subject.row["probability"]):
            ways.append(f"probability {percent(chance)}")
        return f"{_briefly_named(subject)} ({', '.join(ways)})"

    def tally(self, subjects: list[Subject]) -> list[str]:
        judged = [s for s in subjects if not math.isnan(s.null)]
        if not judged:
            return []
        tips = sum(bool(subject.flips) for subject in judged)
        span = f"{self.symbol} from {self.words.searched()}"
        verb = self.tense("tips" if tips < 2 else "tip", "tipped")
        told = [
            f"Of {counted(len(judged), 'conclusion', 'conclusions')}, {tips or 'none'} {verb} "
            f"in a search of {span}."
        ]
        if tips and self.found.posterior is not None:
            plausible = sum(any(flip["in_interval"] for flip in s.flips) for s in judged)
            told[0] = f"{told[0][:-1]}, {plausible or 'none'} of them at plausible values."
        return told

    def holding(self, subjects: list[Subject]) -> list[str]:
        steady = [s for s in subjects if not s.flips and not math.isnan(s.null)]
        told, clear = [], defaultdict(list)
        for subject in steady:
            if (side := subject.row["conclusion"]) != "across":
                clear[subject.lies(side, self.past)].append(_briefly_named(subject))
        for lies, names in clear.items():
            if more := len(names[_MOST_TOLD:]):
                names[_MOST_TOLD:] = [f"{more:,} more"]
            told.append(f"At every value, the interval {lies} for {series(names)}.")
        if unclear := sum(subject.row["conclusion"] == "across" for subject in steady):
            be = self.be if unclear == 1 else self.tense("are", "were")
            told.append(
                f"Of those that {self.tense('do', 'did')} not tip, {unclear:,} {be} inconclusive "
                f"throughout, with an interval that {self.tense('includes', 'included')} the null "
                "at every value."
            )
        return told

    def whole(self, subject: Subject) -> list[str]:
        median, lower, upper = map(subject.quantity.number, subject.limits())
        stated = (
            f"{capitalised(subject.name)} {self.be} {median} ({self.words.interval_name()} {lower} "
            f"to {upper})."
        )
        if math.isnan(subject.null):
            return [stated, *self.without_null(subject)]
        told = [stated, self.conclusion(subject), *self.tipping(subject)]
        if subject.row["conclusion"] == "across" and not subject.flips:
            told.insert(0, f"The result {self.be} inconclusive throughout.")
        if subject.row["verdict"] == "borderline":
            doubt = _DOUBTS[subject.row["doubt"]].format_map(
                {
                    "is": self.be,
                    "null": subject.quantity.exact(subject.null),
                    "interval": self.words.interval_name(),
                    "symbol": self.symbol,
                }
            )
            told.append(f"The call {self.be} borderline: {doubt}.")
        return told

    def conclusion(self, subject: Subject) -> str:
        side = subject.row["conclusion"]
        text = f"The interval {subject.lies(side, self.past)}"
        if subject.null != subject.quantity.null:
            return f"{text}, the decision threshold."
        return f"{text}{self.shown(', which', subject, side)}."

    def shown(self, joint: str, subject: Subject, side: str) -> str:
        what = _shown(subject, side) if subject.null == subject.quantity.null else ""
        return f"{joint} {self.tense('shows', 'showed')} {what}" if what else ""

    def tipping(self, subject: Subject) -> list[str]:
        side, span = subject.row["conclusion"], f"{self.symbol} from {self.words.searched()}"
        if not subject.flips:
            if side == "across":
                return [f"It {subject.lies(side, self.past)} at every value of {span}."]
            return [f"This conclusion {self.tense('does', 'did')} not tip for {span}."]
        ways = "; and ".join(
            f"for {self.symbol} from {self.found.stretch(flip)}, where the interval "
            f"{subject.lies(flip['direction'], self.past)}"
            + (self.shown(" and so", subject, flip["direction"]) if len(subject.flips) == 1 else "")
            for flip in subject.flips
        )
        return [f"This conclusion {self.tense('tips', 'tipped')} {ways}.", *self.chance(subject)]

    def chance(self, subject: Subject) -> list[str]:
        if self.found.posterior is None:
            return []
        chance = f"tipping probability {self.be} {percent(subject.row['probability'])}"
        if not math.isnan(uniform := subject.row.get("probability_uniform", math.nan)):
            other = "the same" if chance.endswith(f" {percent(uniform)}") else percent(uniform)
            chance += f" ({other} with a uniform prior for {self.symbol})"
        inside = any(flip["in_interval"] for flip in subject.flips)
        where = self.tense("reach", "reached") + " inside" if inside else self.tense("lie", "lay")
        lower, upper = self.found.posterior["lower"], self.found.posterior["upper"]
        return [
            f"Those values {where}{'' if inside else ' outside'} the {self.words.interval_name()} "
            f"of {self.symbol} ({self.found.axis.stretch(lower, upper)}), and the {chance}."
        ]

    def without_null(self, subject: Subject) -> list[str]:
        along = subject.natural(subject.rows_of(self.found.tables["curve"])["median"])
        least, most = map(subject.quantity.number, (np.nanmin(along), np.nanmax(along)))
        return [
            f"No null value {self.be} set, so there {self.be} no conclusion to tip.",
            f"For {self.symbol} from {self.words.searched()}, the estimate "
            f"{self.tense('stays', 'stayed')} between {least} and {most}.",
        ]


def _briefly_named(subject: Subject) -> str:
    return subject.name if subject.quantity.is_change else subject.about or subject.name


def _shown(subject: Subject, side: str) -> str:
    """What an interval on that side of no effect shows."""
    of, groups = subject.quantity.of, subject.words.compared(subject.keys)
    if subject.quantity.is_change:
        return "no clear change in the effect" if side == "across" else "that the effect varies"
    if side == "across":
        return "no clear difference" if of else "no clear effect"
    if not of:
        return ""
    level = f"a {'lower' if side == 'below' else 'higher'} {of}"
    return f"{level} in the {groups[0]} arm than in the {groups[1]} arm" if groups else level


def _indefinite(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
