"""A multivariate or multilevel model, swept over its within-study correlation, in words."""

import math

from ..results.measures import Quantity, Scale, quantity
from ..results.references import JACKSON, RILEY_OVERALL
from ..results.text import listing
from ..sweep.words import Axis, Keys, Words

_FITTED_BY = {
    "reml": "restricted maximum likelihood",
    "ml": "maximum likelihood",
    "common": "generalised least squares under a common effect",
}
_INTERVALS = {"t": ", with t intervals", "robust": ", with cluster-robust intervals"}


class WithinWords(Words):
    """Its frames keep the fit's own scale."""

    axis = Axis("within_correlation", "the correlation", "within-study correlation", True)
    interval_kind = "confidence"

    def facts(self) -> dict[str, str]:
        return {"Model": self._model(), "Assumed": self._assumption()}

    def methods(self) -> list[str]:
        said = [f"We fitted a {self._model()}."]
        said.append(f"The original result rests on {self._assumption()}.")
        if self.extra_curves():
            said.append("We computed each outcome's borrowing of strength (Jackson et al. 2017).")
        return said

    def citations(self) -> list[str]:
        cited = [*super().citations(), JACKSON] if self.extra_curves() else super().citations()
        return [*cited, RILEY_OVERALL] if self.settings["method"] == "riley" else cited

    def quantity(self, measure: str) -> Quantity:
        if measure != "estimate":
            return quantity(measure)
        data = self.tables["data"]
        return quantity(self.settings.get("measure") or measure, data.filter(regex="^(vi$|var_)"))

    def scale(self, measure: str) -> Scale:
        return self.quantity(measure).scale

    def about(self, keys: Keys) -> str:
        return "" if len(self.tables["original"]) == 1 else super().about(keys)

    def extra_curves(self) -> dict[str, str]:
        return {"bos": "Borrowing of strength (%)"} if self.settings.get("borrows", True) else {}

    def _model(self) -> str:
        settings, levels = self.settings, self.settings.get("random_effects", [])
        method = "reml" if settings["method"] == "riley" else settings["method"]
        kind = "multilevel" if len(levels) > 1 else "multivariate"
        effects = f", with random effects for {listing(levels)}" if len(levels) > 1 else ""
        intervals = _INTERVALS.get(settings.get("intervals", ""), "")
        return f"{kind} meta-analysis by {_FITTED_BY[method]}{effects}{intervals}"

    def _assumption(self) -> str:
        if self.settings["method"] == "riley":
            return "the overall-correlation model of Riley et al. (2008), which assumes none"
        if math.isnan(self.assumed()):
            return "each study's own within-study correlations"
        return f"a within-study correlation of {self.assumed():g}"
