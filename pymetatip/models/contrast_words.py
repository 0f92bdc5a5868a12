"""The contrast-based model in words."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..data.networks import treatments_of
from ..data.tables import Effects
from ..results.measures import LINEAR, Scale, quantity
from ..results.text import series
from ..sweep.words import Axis, Keys, StudyEffects, Words
from .prior_words import prior_citations, prior_line, prior_sentences
from .terms import moderator_names


class ContrastWords(Words):
    """The usual random-effects model, swept over tau."""

    axis = Axis("tau", "tau", "between-study SD (tau)")

    def facts(self) -> dict[str, str]:
        return {
            "Model": "contrast-based, with normal random effects",
            "Moderators": ", ".join(moderator_names(self.tables.get("data"))),
            "Priors": prior_line(self.settings, {"mean": "mean", "sd": "tau"}),
        }

    def methods(self) -> list[str]:
        names = {"mean": "the mean", "sd": "the between-study SD (tau)"}
        fitted = "We fitted a Bayesian contrast-based random-effects model to the estimates"
        if moderators := moderator_names(self.tables.get("data")):
            fitted += f", with a meta-regression on {series(moderators)}"
            names = {"mean": "the effect in the average study", "sd": "the residual SD (tau)"}
        return [f"{fitted}.", *prior_sentences(self.settings, names)]

    def citations(self) -> list[str]:
        return [*super().citations(), *prior_citations(self.settings)]

    def unlike(self, fit: Mapping[str, Any]) -> str:
        averages = "averages over the posterior of tau"
        if fit.get("method") in ("inverse variance", "Peto"):
            takes = "fixes it at 0" if fit["tau2"] == 0 else "takes a single value"
            return f"This model {averages}, where that one {takes}."
        return f"This model weights each study's estimate by its precision, and {averages}."

    def scale(self, measure: str) -> Scale:
        # Format 1 kept proportions, correlations and rates on the scale of analysis.
        return LINEAR if quantity(measure).code == measure else self._of_analysis()

    def about(self, keys: Keys) -> str:
        term = super().about(keys)
        return "the intercept" if term in ("intrcpt", "(Intercept)") else term

    def compared(self, keys: Keys) -> tuple[str, str] | None:
        names = self.label("treated"), self.label("control")
        return names if all(names) else None

    def figures(self) -> list[str]:
        return [*super().figures(), "forest"]

    def forest_measures(self, judged: Sequence[str]) -> list[str]:
        return super().forest_measures(judged) or [quantity(self.settings["measure"]).code]

    def study_effects(self, measure: str) -> StudyEffects:
        table = self.tables["data"][["study", "yi", "vi"]].assign(missing="")
        return StudyEffects(table, self._of_analysis(), "Random-effects model")

    def _of_analysis(self) -> Scale:
        return quantity(self.settings["measure"], self.tables["data"]["vi"]).scale


class ContrastNetworkWords(ContrastWords):
    """A network of contrasts, in which all comparisons share tau."""

    @property
    def names(self) -> list[str]:
        """The treatments, the reference first."""
        return treatments_of(Effects(self.tables["data"], self.settings["reference"]))

    def sample(self) -> str:
        return f"a network of {len(self.names)} treatments in {super().sample()}"

    def methods(self) -> list[str]:
        names = {"mean": "each treatment's effect", "sd": "the between-study SD (tau)"}
        return [
            "We fitted a Bayesian contrast-based random-effects network model to the estimates, "
            "assuming consistency and one between-study SD for all comparisons, and allowing for "
            "the correlations within multi-arm studies.",
            *prior_sentences(self.settings, names),
        ]

    def compared(self, keys: Keys) -> tuple[str, str] | None:
        return keys["treatment"], keys["comparator"]

    def figures(self) -> list[str]:
        return ["league", "curves", "change"]


def contrast_words(settings: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> Words:
    """Those of a network, or of one comparison."""
    is_network = "comparator" in tables.get("data", ())
    return (ContrastNetworkWords if is_network else ContrastWords)(settings, tables)
