"""The multivariate model, swept over its within-study correlation, in words."""

import math

from ..results.measures import Quantity, Scale, quantity
from ..results.references import JACKSON
from ..sweep.words import Axis, Words

_FITTED_BY = {
    "reml": "restricted maximum likelihood",
    "ml": "maximum likelihood",
    "common": "generalised least squares under a common effect",
}


class WithinWords(Words):
    """Its frames keep the fit's own scale."""

    axis = Axis("within_correlation", "the correlation", "within-study correlation", True)
    interval_kind = "confidence"

    def facts(self) -> dict[str, str]:
        return {
            "Model": f"multivariate, by {_FITTED_BY[self.settings['method']]}",
            "Assumed": self._assumption(),
        }

    def methods(self) -> list[str]:
        return [
            f"We fitted a multivariate meta-analysis by {_FITTED_BY[self.settings['method']]}, "
            f"with {self._assumption()}, and computed each outcome's borrowing of strength "
            "(Jackson et al. 2017)."
        ]

    def citations(self) -> list[str]:
        return [*super().citations(), JACKSON]

    def quantity(self, measure: str) -> Quantity:
        return quantity(self.settings.get("measure") or measure)

    def scale(self, measure: str) -> Scale:
        return self.quantity(measure).scale

    def extra_curves(self) -> dict[str, str]:
        return {"bos": "Borrowing of strength (%)"}

    def _assumption(self) -> str:
        if math.isnan(self.assumed()):
            return "each study's own within-study correlations"
        return f"a within-study correlation of {self.assumed():g}"
