"""The result of `train_borrowing_model`."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .. import checks
from ..borrowing.result import HATTLE, JACKSON
from ..files import PathLike, write_text
from ..results.base import Result
from ..results.text import columns, figure, interval, listing, paragraph

_FAIR, _GOOD = 0.25, 0.5
_RULES = {
    "paper": "seven studies, and half of all, reported both outcomes with at least 10 patients "
    "and 2 events",
    "studies": "seven studies, and half of all, reported both outcomes",
    "none": "two studies reported both outcomes",
}
_MODELS = {"common": "common-effect", "ml": "random-effects (ML)", "reml": "random-effects (REML)"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BorrowingTraining(Result):
    """What predicts borrowing of strength (BoS) in a corpus, and the models built from it."""

    kind = "training"

    summary: pd.DataFrame
    """``model, predictors, r2, optimism, r2_corrected, slope``, for "full" and "selected"."""
    coefficients: pd.DataFrame
    """``model, term, estimate, se, lower, upper, p, shrunken, kept_share``."""
    unadjusted: pd.DataFrame
    """BoS on each characteristic alone, with a random intercept for each review, on both scales."""
    descriptives: pd.DataFrame
    data: pd.DataFrame
    """``review, pair, outcome, bos``, the seven characteristics, and both models' predictions."""
    fits: pd.DataFrame
    """Each outcome's bivariate and univariate fit, with a common effect and with random effects."""
    reviews: pd.DataFrame
    """``review, pair, included, reason, notes``."""
    predictions: pd.DataFrame
    """For new reviews: ``review, pair, outcome, model, bos, lower, upper, observed, in_range``."""
    models: dict[str, dict[str, Any]]
    """The shrunken "full" and "selected" models, each as `predict_borrowing` takes it."""

    @property
    def model(self) -> dict[str, Any]:
        """The shrunken model that backward selection chose."""
        return self.models["selected"]

    @property
    def verdict(self) -> str:
        """ "poor", "fair" or "good", by that model's optimism-adjusted R²."""
        r2 = self.model["validation"]["r2"]
        return "poor" if r2 < _FAIR else "fair" if r2 < _GOOD else "good"

    def save_model(self, path: PathLike, which: str = "selected") -> None:
        """Write the "selected" or the "full" model as versioned JSON."""
        model = self.models[checks.choice("which", which, self.models)]
        write_text(path, json.dumps(model, indent=1))

    def __str__(self) -> str:
        settings = self.settings
        validation = [
            ["Model", "Predictors", "R²", "Optimism-adjusted R²", "Calibration slope"]
        ] + [
            [r.model, str(r.predictors), *(f"{v:.2f}" for v in (r.r2, r.r2_corrected, r.slope))]
            for r in self.summary.itertuples()
        ]
        selected = [["Selected term", "Estimate (95% interval)", "Shrunken", "Kept in samples"]] + [
            [
                r.term,
                interval(r.estimate, r.lower, r.upper),
                figure(r.shrunken),
                f"{r.kept_share:.0%}",
            ]
            for r in self.coefficients[self.coefficients["model"] == "selected"].itertuples()
        ]
        verdict = (
            f"Verdict: {self.verdict}. In new reviews like these, the selected model should "
            f"explain {max(0, self.model['validation']['r2']):.0%} of the variation in BoS. The "
            f"cut-offs are ours: under {_FAIR:.0%} is poor, under {_GOOD:.0%} fair."
        )
        parts = [
            paragraph(f"Predictors of borrowing of strength (BoS). {self._described()}"),
            f"By {settings['bootstrap']:,} bootstrap samples of {settings['resample']}:\n"
            + columns(validation),
            columns(selected),
            paragraph(self._on_new_reviews()),
            "\n".join(paragraph(note, "- ") for note in self.notes),
            paragraph(verdict),
        ]
        return "\n\n".join(filter(None, parts))

    def paragraphs(self, digits: int = 3) -> dict[str, str]:
        """Methods and results text for a paper."""
        settings, selected = self.settings, self.summary.iloc[-1]
        rule = f"A review qualified if {_RULES[settings['inclusion']]}. " * (not self.fits.empty)
        methods = (
            f"{rule}Following Hattle et al. (2022), we regressed the borrowing of strength (BoS; "
            f"Jackson et al. 2017) of each bivariate {_MODELS[settings['method']]} meta-analysis "
            "on seven characteristics: each alone with a random intercept for the review, all "
            "together, and after backward selection at p < 0.1. We repeated the modelling in "
            f"{settings['bootstrap']:,} bootstrap samples of {settings['resample']}, multiplied "
            "the coefficients by the optimism-adjusted calibration slope and re-estimated the "
            f"intercept, with pymetatip {self.versions['pymetatip']}."
        )
        results = (
            f"{self._described()} Selection kept "
            f"{listing(self.model['coefficients']) or 'no characteristic'}; the optimism-adjusted "
            f"R² was {selected['r2_corrected']:.2f} and the calibration slope "
            f"{selected['slope']:.2f}. {self._on_new_reviews()}"
        )
        return {"methods": methods, "results": results.strip()}

    def citations(self) -> list[str]:
        return [HATTLE, JACKSON]

    def _described(self) -> str:
        bos = self.descriptives.iloc[0]
        return (
            f"The {self.model['trained_on']} have a median of {bos['median']:.1f}% (quartiles "
            f"{bos['q1']:.1f} to {bos['q3']:.1f}, largest {bos['max']:.1f})."
        )

    def _on_new_reviews(self) -> str:
        new = self.predictions[self.predictions["model"] == "selected"]
        if new.empty:
            return ""
        return (
            f"In {new['review'].nunique()} new reviews it missed the observed BoS by "
            f"{abs(new['bos'] - new['observed']).mean():.1f} points on average, and its "
            f"{100 * self.settings['level']:g}% prediction intervals covered "
            f"{new['observed'].between(new['lower'], new['upper']).sum()} of {len(new)} values."
        )
