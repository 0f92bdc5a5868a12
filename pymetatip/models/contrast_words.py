"""The contrast-based model in words."""

from collections.abc import Mapping
from typing import Any

from ..results.measures import LINEAR, Scale, quantity
from ..sweep.words import Axis, Keys, StudyEffects, Words, rounded


class ContrastWords(Words):
    """The usual random-effects model, swept over tau."""

    axis = Axis("tau", "tau", "between-study SD (tau)")

    def facts(self) -> dict[str, str]:
        priors = self.settings["priors"]
        return {
            "Model": "contrast-based, with normal random effects",
            "Priors": f"mean {priors['mean']}; tau {rounded(priors['sd'])}",
        }

    def methods(self) -> list[str]:
        priors = self.settings["priors"]
        return [
            "We fitted a Bayesian contrast-based random-effects model to the studies' estimates.",
            f"The prior was {priors['mean']} for the mean and {rounded(priors['sd'])} for the "
            "between-study SD."
            if isinstance(priors, dict) and len(priors) > 1
            else "The priors are given with each analysis.",
        ]

    def unlike(self, fit: Mapping[str, Any]) -> str:
        averages = "averages over the posterior of tau"
        if fit.get("method") in ("inverse variance", "Peto"):
            takes = "fixes it at 0" if fit["tau2"] == 0 else "takes a single value"
            return f"This model {averages}, where that one {takes}."
        return f"This model weights each study's estimate by its precision, and {averages}."

    def scale(self, measure: str) -> Scale:
        # Format 1 kept proportions, correlations and rates on the scale of analysis.
        return LINEAR if quantity(measure).code == measure else self._of_analysis()

    def compared(self, keys: Keys) -> tuple[str, str] | None:
        names = self.label("treated"), self.label("control")
        return names if all(names) and not keys else None

    def figures(self) -> list[str]:
        return [*super().figures(), "forest"]

    def study_effects(self, measure: str) -> StudyEffects:
        table = self.tables["data"][["study", "yi", "vi"]].assign(missing="")
        return StudyEffects(table, self._of_analysis(), "Random-effects model")

    def _of_analysis(self) -> Scale:
        return quantity(self.settings["measure"], self.tables["data"]["vi"]).scale
