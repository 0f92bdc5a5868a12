"""The result of `predict_borrowing`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..borrowing.verdict import CUT_OFFS, rating
from ..results.base import Result
from ..results.findings import Findings, Phrased, Table
from ..results.references import HATTLE, JACKSON

_STEPS_SHOWN = 6
_ADVICE = {
    "negligible": "A multivariate analysis is not expected to pay",
    "modest": "A multivariate analysis is expected to gain a little",
    "substantial": "A multivariate analysis is expected to pay",
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BorrowingPrediction(Result):
    """Predicted borrowing of strength (BoS) between two outcomes, in percent."""

    kind = "prediction"

    summary: pd.DataFrame
    """``outcome, bos, lower, upper``, and ``observed`` if the table allowed it to be computed."""
    distribution: pd.DataFrame
    """``outcome, probability, bos``: the predictive percentiles."""
    characteristics: pd.DataFrame
    """What the model was told, a row for each outcome."""
    plan: pd.DataFrame
    """``action, study, added, outcome, variance_reduction, lower, upper``, from a simulation."""
    data: pd.DataFrame
    verdict: str
    """ "negligible", "modest" or "substantial", by the larger predicted BoS."""
    outside: list[str]
    """Each way in which the input lies outside the training range."""
    model: dict[str, Any]
    """Its name, what it was trained on, and how well it validates."""

    def findings(self) -> Findings:
        effect = "a common effect" if self.model["method"] == "common" else "random effects"
        return Findings(
            title=f"Predicted borrowing of strength (BoS), under {effect}",
            verdict=self.verdict,
            meaning=[self._conclusion(), Phrased(CUT_OFFS, "")],
            cautions=[self._warning()],
            facts={"Model": self.provenance().removeprefix("Model: ")},
            tables=[self._predictions(), self._best_steps()],
            notes=self.notes,
            methods=[self._method(), self.provenance()],
            narrative=[
                f"Predicted BoS for {row.outcome} was {row.bos:.1f}% ({self._level()} prediction "
                f"interval {row.lower:.1f} to {row.upper:.1f})."
                for row in self.summary.itertuples()
            ],
            citations=[JACKSON, HATTLE],
        )

    def provenance(self) -> str:
        """What the model was trained on and how well it validates."""
        model, validation = self.model, self.model["validation"]
        if not model["trained_on"]:
            return "Model: typed coefficients, whose training range and accuracy are unknown here."
        text = f"Model: {model['name']}, trained on {model['trained_on']}."
        if "r2" in validation:
            text += f" R² is {validation['r2']:.2f}"
            if "coverage" in validation:
                text += f" and 90% intervals cover {validation['coverage']:.0%}"
            text += f", {model['validated_by']}."
        return f"{text} It is not the model of Hattle et al."

    def _method(self) -> str:
        way = "a regression on the numbers of studies and their within-study correlations"
        if "draws" in self.settings:
            way = (
                f"{self.settings['draws']:,} simulations of the counts from the study sizes, the "
                "pattern of reporting and the pooled event rates"
            )
        return (
            "We predicted the borrowing of strength (BoS; Jackson et al. 2017) of a bivariate "
            f"meta-analysis by {way}, with pymetatip {self.versions['pymetatip']}."
        )

    def _level(self) -> str:
        return f"{100 * self.settings['level']:g}%"

    def _predictions(self) -> Table:
        rows = [["Outcome", f"BoS ({self._level()} prediction interval)", "Observed"]] + [
            [r.outcome, f"{r.bos:.1f}% ({r.lower:.1f} to {r.upper:.1f})"]
            + [f"{getattr(r, 'observed', 0):.1f}%"]
            for r in self.summary.itertuples()
        ]
        header, *cells = rows if "observed" in self.summary else [row[:2] for row in rows]
        return Table("The prediction", header, cells)

    def _best_steps(self) -> Table:
        steps = self.plan.drop_duplicates(["action", "study", "added"]).head(_STEPS_SHOWN)
        rows = [
            [
                step_name(row),
                row.outcome,
                f"{row.variance_reduction:.1f}% ({row.lower:z.1f} to {row.upper:.1f})",
            ]
            for row in steps.itertuples()
        ]
        header = ["Step", "Helps most", "Its variance falls by"]
        return Table("What would add most", header, rows, "The frame plan has all the steps.")

    def _warning(self) -> str:
        if not self.outside:
            return ""
        return f"This is an extrapolation outside the training range: {'; '.join(self.outside)}."

    def _conclusion(self) -> str:
        best = max(self.summary.itertuples(), key=lambda row: row.bos)
        least, most = rating(best.lower), rating(best.upper)
        doubt = f", but anything from {least} to {most} is plausible" if least != most else ""
        return (
            f"{_ADVICE[self.verdict]}: {best.outcome} should borrow about {best.bos:.0f}% of its "
            f"precision{doubt}."
        )


def step_name(row: Any) -> str:
    """A row of the plan in words."""
    return f"{row.action} {row.added} from {row.study}"
