"""The result of `borrowing_of_strength`."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..results.base import Result
from ..results.text import columns, figure, interval, listing, paragraph

MODEST, SUBSTANTIAL = 5, 20
"""The BoS, in percent, at which each rating starts. The cut-offs are ours, not the papers'."""

JACKSON = (
    "Jackson D, White IR, Price M, Copas J, Riley RD. Borrowing of strength and study weights in "
    "multivariate and network meta-analysis. Stat Methods Med Res 2017;26:2853-68."
)
HATTLE = (
    "Hattle M, Burke DL, Trikalinos T, et al. Multivariate meta-analysis of multiple outcomes: "
    "characteristics and predictors of borrowing of strength from Cochrane reviews. Syst Rev "
    "2022;11:149. doi:10.1186/s13643-022-01999-0"
)
COPAS = (
    "Copas JB, Jackson D, White IR, Riley RD. The role of secondary outcomes in multivariate "
    "meta-analysis. J R Stat Soc Ser C 2018;67:1177-205."
)
CUT_OFFS = (
    f"The cut-offs are ours: under {MODEST}% is negligible, {MODEST}% to {SUBSTANTIAL}% modest, "
    f"over {SUBSTANTIAL}% substantial."
)

_MODELS = {
    "common": "a common-effect model",
    "ml": "a random-effects model fitted by maximum likelihood",
    "reml": "a random-effects model fitted by REML",
    "bayes": "a Bayesian random-effects model",
}
_SCALES = {"OR": "log odds ratios", "RR": "log risk ratios", "RD": "risk differences"}
_WORTH = {
    "negligible": "The multivariate analysis was not worth it for precision",
    "modest": "The multivariate analysis gained a little",
    "substantial": "The multivariate analysis was worth it",
}


def rating(bos: float) -> str:
    """A BoS in one word."""
    return "negligible" if bos < MODEST else "modest" if bos <= SUBSTANTIAL else "substantial"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BorrowingResult(Result):
    """Borrowing of strength (BoS) in one multivariate meta-analysis. Shares are in percent."""

    kind = "borrowing"

    summary: pd.DataFrame
    """``outcome, estimate, se, lower, upper, bos, studies, extra_studies``, a row a coefficient.

    A Bayesian fit adds ``bos_lower, bos_upper, bos_mc_error``.
    """
    weights: pd.DataFrame
    """``study, outcome, direct, borrowed, total``."""
    univariate: pd.DataFrame
    """``outcome, estimate, se, lower, upper, tau, variance_reduction``: each outcome alone."""
    between: pd.DataFrame
    """``outcome, other, tau, tau_other, correlation, studies``, a row a pair of outcomes."""
    cap: pd.DataFrame
    """``outcome, cap, estimate, se, bos, bos_change`` under a lower cap, if any was applied."""
    data: pd.DataFrame
    """The estimates, variances and within-study correlations, as a wide table."""
    counts: pd.DataFrame
    """The binary outcomes, if the source had them, with ``corrected`` and ``capped``."""
    verdict: str
    """ "negligible", "modest" or "substantial", by the largest BoS."""
    boundary: str | None
    """The explanation of a singular between-study covariance."""
    diagnostics: dict[str, float]
    """The log likelihood; or the sampler's R-hat, share of divergent draws, and draws."""

    def __str__(self) -> str:
        remarks = [*self._cap_remarks(), *filter(None, [self.boundary]), *self.notes]
        parts = [
            paragraph(f"Borrowing of strength (BoS): {self._analysed()}."),
            columns(self._joint_rows()),
            "Each outcome alone, and how far the multivariate fit reduces its variance:\n"
            + columns(self._univariate_rows()),
            self._heterogeneity(),
            "\n".join(paragraph(remark, "- ") for remark in remarks),
            paragraph(f"Verdict: {self.verdict}. {self._conclusion()} {CUT_OFFS}"),
        ]
        return "\n\n".join(filter(None, parts))

    def paragraphs(self, digits: int = 3) -> dict[str, str]:
        """Methods and results text for a paper."""
        methods = [
            f"We analysed {self._analysed()}.",
            self._correlation_source(),
            self._prior_sentence(),
            "For each pooled estimate we calculated the borrowing of strength (BoS), the "
            "percentage of its precision that comes from the other outcomes, and each study's "
            "direct and borrowed weight (Jackson et al. 2017), and expressed BoS as a number of "
            "extra studies (Copas et al. 2018). We also fitted each outcome alone. Calculations "
            f"used pymetatip {self.versions['pymetatip']}.",
        ]
        results = [
            f"For {row.outcome}, the multivariate estimate was {_interval(row)} and the "
            f"univariate one {_interval(alone)}; BoS was {_bos(row)}, worth "
            f"{row.extra_studies:.1f} extra studies beyond the {row.studies} that report it."
            for row, alone in zip(
                self.summary.itertuples(), self.univariate.itertuples(), strict=True
            )
        ]
        results.append(f"Intervals are {self._level()}.")
        results += self._cap_remarks()
        if self.boundary:
            results.append("The estimated between-study covariance matrix was singular.")
        return {"methods": " ".join(filter(None, methods)), "results": " ".join(results)}

    def citations(self) -> list[str]:
        return [JACKSON, COPAS] + [HATTLE] * bool(self.settings["relation"])

    def _level(self) -> str:
        kind = "credible" if self.settings["method"] == "bayes" else "confidence"
        return f"{100 * self.settings['level']:g}% {kind} intervals"

    def _analysed(self) -> str:
        settings = self.settings
        outcomes = len({*self.between["outcome"], *self.between["other"]})
        method = settings["method"]
        model = _MODELS.get(method, f'a random-effects model fitted by the estimator "{method}"')
        scale = f", as {_SCALES[settings['measure']]}," if settings["measure"] else ""
        origin = f" in {settings['fit']}" if settings["fit"] and not settings["refitted"] else ""
        studies = len(self.data["study"])
        return f"{outcomes} outcomes from {studies} studies{scale} with {model}{origin}"

    def _joint_rows(self) -> list[list[str]]:
        level = f"{100 * self.settings['level']:g}%"
        return [["Outcome", "Studies", f"Estimate ({level} interval)", "BoS", "Extra studies"]] + [
            [row.outcome, str(row.studies), _interval(row), _bos(row), f"{row.extra_studies:.1f}"]
            for row in self.summary.itertuples()
        ]

    def _univariate_rows(self) -> list[list[str]]:
        return [["Outcome", "Univariate estimate", "Variance reduction"]] + [
            [row.outcome, _interval(row), f"{row.variance_reduction:z.1f}%"]
            for row in self.univariate.itertuples()
        ]

    def _heterogeneity(self) -> str:
        if self.settings["method"] == "common":
            return ""
        between = self.between
        tau = dict(zip(between["outcome"], between["tau"], strict=True))
        tau |= dict(zip(between["other"], between["tau_other"], strict=True))
        text = f"Between-study SD: {listing((f'{n} {figure(sd)}' for n, sd in tau.items()), 20)}."
        if known := [value for value in between["correlation"] if not math.isnan(value)]:
            ends = dict.fromkeys(f"{value:.2f}" for value in (min(known), max(known)))
            text += f" Between-study correlation: {' to '.join(ends)}."
        if self.settings["method"] == "bayes":
            text += (
                f" These are posterior medians, and BoS is a posterior mean (Monte Carlo error "
                f"{self.summary['bos_mc_error'].max():.2f}, R-hat {self.diagnostics['rhat']:.3f}, "
                f"{self.diagnostics['divergent']:.1%} divergent). {self._prior_sentence()}"
            )
        return paragraph(text)

    def _prior_sentence(self) -> str:
        if not (priors := self.settings["priors"]):
            return ""
        scales = [f"{figure(v)} for {k[4:]}" for k, v in priors.items() if k.startswith("tau_")]
        return (
            "Priors were flat for the pooled effects, half-normal for the between-study SDs "
            f"(scale {listing(scales, 20)}) and LKJ({priors['lkj']:g}) for their correlations."
        )

    def _correlation_source(self) -> str:
        if (assumed := self.settings["within_correlation"]) is not None:
            return f"We assumed a within-study correlation of {assumed:g}."
        if not (relation := self.settings["relation"]):
            return ""
        why = "one is a subset of the other" if relation == "subset" else "they exclude each other"
        return (
            f"Within-study correlations of the outcomes follow from the counts, since {why} "
            "(Hattle et al. 2022). We added 0.5 to each cell of a table with a zero cell, and "
            "replaced correlations of ±1 by ±0.99."
        )

    def _cap_remarks(self) -> list[str]:
        if not (rows := list(self.cap.itertuples())):
            return []
        values = [
            f"{row.bos:.1f}% for {row.outcome} ({row.bos_change:+.1f} points)" for row in rows
        ]
        other = rating(self.cap["bos"].max())
        change = f" That would count as {other}." if other != self.verdict else ""
        cap = rows[0].cap
        return [f"With correlations capped at {cap:g}, not 0.99, BoS is {listing(values)}.{change}"]

    def _conclusion(self) -> str:
        best = max(self.summary.itertuples(), key=lambda row: row.bos)
        return (
            f"{_WORTH[self.verdict]}: {best.outcome} gains most, and {_bos(best)} of its precision "
            f"is borrowed, like adding {best.extra_studies:.1f} studies to its {best.studies}."
        )


def _interval(row: Any) -> str:
    return interval(row.estimate, row.lower, row.upper)


def _bos(row: Any) -> str:
    ends = f" ({row.bos_lower:.1f} to {row.bos_upper:.1f})" if hasattr(row, "bos_lower") else ""
    return f"{row.bos:.1f}%{ends}"
