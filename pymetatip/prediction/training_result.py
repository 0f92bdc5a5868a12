"""The result of `train_borrowing_model`."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from .. import checks
from ..files import PathLike, write_text
from ..results.base import Result
from ..results.findings import Findings, Phrased, Table
from ..results.references import HATTLE, JACKSON
from ..results.text import figure, interval, listing

_FAIR, _GOOD = 0.25, 0.5
_RULES = {
    "paper": "seven studies, and half of all, reported both outcomes with at least 10 patients "
    "and 2 events",
    "studies": "seven studies, and half of all, reported both outcomes",
    "none": "two studies reported both outcomes",
}
_MODELS = {"common": "common-effect", "ml": "random-effects (ML)", "reml": "random-effects (REML)"}
_TERMS = {
    "percent_missing_outcome": "% of studies without the outcome",
    "percent_missing_any": "% of studies without both",
    "studies": "number of studies",
    "studies_only_outcome": "studies with only the outcome",
    "studies_both": "studies with both outcomes",
    "mean_correlation": "mean within-study correlation",
    "largest_correlation": "largest within-study correlation",
}


def _in_words(term: str) -> str:
    return _TERMS.get(term, term)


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

    def findings(self) -> Findings:
        selected = self.summary.iloc[-1]
        kept = listing(map(_in_words, self.model["coefficients"]))
        explained = max(0, self.model["validation"]["r2"])
        return Findings(
            title="Predictors of borrowing of strength (BoS)",
            verdict=self.verdict,
            meaning=[
                f"In new reviews like these, the selected model should explain {explained:.0%} of "
                "the variation in BoS.",
                self._on_new_reviews(),
                Phrased(
                    f"The cut-offs are ours: under {_FAIR:.0%} is poor, under {_GOOD:.0%} fair.", ""
                ),
            ],
            facts={"Data": self._described()},
            tables=self._findings_tables(),
            notes=self.notes,
            methods=self._methods(),
            narrative=[
                self._described(),
                f"Selection kept {kept or 'no characteristic'}; the "
                f"optimism-adjusted R² was {selected['r2_corrected']:.2f} and the calibration "
                f"slope {selected['slope']:.2f}.",
            ],
            citations=[HATTLE, JACKSON],
        )

    def _findings_tables(self) -> list[Table]:
        validation = [
            [r.model, str(r.predictors), *(f"{v:.2f}" for v in (r.r2, r.r2_corrected, r.slope))]
            for r in self.summary.itertuples()
        ]
        selected = [
            [
                _in_words(r.term),
                interval(r.estimate, r.lower, r.upper),
                figure(r.shrunken),
                f"{r.kept_share:.0%}",
            ]
            for r in self.coefficients[self.coefficients["model"] == "selected"].itertuples()
        ]
        return [
            Table(
                f"Validation by {self._resampling()}",
                ["Model", "Predictors", "R²", "Optimism-adjusted R²", "Calibration slope"],
                validation,
            ),
            Table(
                "The selected model",
                ["Term", "Estimate (95% interval)", "Shrunken", "Kept in samples"],
                selected,
            ),
        ]

    def _resampling(self) -> str:
        return f"{self.settings['bootstrap']:,} bootstrap samples of {self.settings['resample']}"

    def _methods(self) -> list[str]:
        settings = self.settings
        return [
            "" if self.fits.empty else f"A review qualified if {_RULES[settings['inclusion']]}.",
            "Following Hattle et al. (2022), we regressed the borrowing of strength (BoS; "
            f"Jackson et al. 2017) of each bivariate {_MODELS[settings['method']]} meta-analysis "
            "on seven characteristics: each alone with a random intercept for the review, all "
            "together, and after backward selection at p < 0.1. We repeated the modelling in "
            f"{self._resampling()}, multiplied the coefficients by the optimism-adjusted "
            "calibration slope and re-estimated the intercept, with pymetatip "
            f"{self.versions['pymetatip']}.",
        ]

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
