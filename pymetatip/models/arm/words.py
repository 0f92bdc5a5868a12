"""The arm-based model in words: of two treatments, and of a network."""

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...data.effect_sizes import CONTRASTS, usual_effect
from ...data.tables import ARM_COLUMNS, CONTROL, TREATED, Arms
from ...results.findings import Statement, Table, verdict_in_words
from ...results.measures import FISHER, Quantity, quantity
from ...results.tables import records
from ...results.text import listing, percent, series
from ...sweep.rules import DIC_THRESHOLD
from ...sweep.words import Axis, Keys, StudyEffects, Words
from ..prior_words import prior_citations, prior_line, prior_sentences
from ..terms import moderator_names
from .families import FAMILIES

_ARM_TEXT = {"binary": "{:.0f}/{:.0f}", "rate": "{:.0f}/{:g}", "mean": "{:.4g} ({:.3g}), {:.0f}"}
_ARM_KEY = {"binary": "events/people", "rate": "events/person-time", "mean": "mean (SD), people"}


def arm_words(settings: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> ArmWords:
    """The words that suit the number of treatments."""
    network = "data" in tables and tables["data"]["treatment"].nunique() > 2
    return (NetworkWords if network else PairWords)(settings, tables)


class ArmWords(Words):
    """What holds for any number of treatments."""

    axis = Axis("rho", "rho", "between-arm correlation (rho)", True, FISHER, implies="tau")

    @functools.cached_property
    def arms(self) -> Arms:
        """The data."""
        return Arms(self.tables["data"], self.settings["reference"])

    @functools.cached_property
    def names(self) -> list[str]:
        """The reference, then the other treatments, as their source labels them."""
        own = {TREATED: self.label("treated"), CONTROL: self.label("control")}
        return [own.get(name) or name for name in self.arms.treatments]

    def facts(self) -> dict[str, str]:
        settings = self.settings
        names = {"mean": "means", "effect": "their difference", "sd": "SDs", "rho": "rho"}
        if not self._equal_sds():
            names["sd_ratio"] = "their ratio"
        return {
            "Arms": f"{listing(self.names[1:])} against {self.names[0]}",
            "Model": f"arm-based {settings['family']}, {settings['link']} link{self._sd_choice()}",
            "Moderators": ", ".join(moderator_names(self.tables.get("data"))),
            "Priors": prior_line(settings, names),
        }

    def methods(self) -> list[str]:
        settings = self.settings
        family = FAMILIES[settings["family"]]
        approximate = settings["marginal"] == "paper" and settings["link"] == "logit"
        computed = {
            "nuts": "the No-U-Turn sampler",
            "quadrature": "quadrature with importance sampling",
        }.get(settings["method"], "quadrature with importance sampling, or the No-U-Turn sampler")
        moderators = moderator_names(self.tables.get("data"))
        return [
            f"We fitted a Bayesian arm-based {family.model_words.format(link=settings['link'])}.",
            f"Each arm's mean was regressed on {series(moderators)}." if moderators else "",
            self._sd_sentence(),
            *prior_sentences(settings, self._prior_names()),
            f"Effects compare {family.marginal_words}"
            + (", computed by the usual approximation." if approximate else "."),
            f"Posteriors came from {computed} (seed {settings['seed']:.0f}).",
        ]

    def citations(self) -> list[str]:
        return [*super().citations(), *prior_citations(self.settings)]

    def quantity(self, measure: str) -> Quantity:
        if measure == "tau":
            return Quantity(measure, "between-study SD of the effect (tau)")
        return quantity(measure)

    def shown(self, deciding: Sequence[str]) -> list[str]:
        return list(deciding)

    def sample(self) -> str:
        data = self.arms.table
        single = data.groupby("study").size() == 1
        odd = {"with one arm": single}
        if "events" in data:
            odd["with no events in any arm"] = ~data.groupby("study")["events"].any() & ~single
        among = " and ".join(f"{found.sum()} {kind}" for kind, found in odd.items() if found.any())
        people = f" of {data['n'].sum():,} people" if "n" in data else ""
        return super().sample() + people + (f", among them {among}" if among else "")

    def cautions(self) -> list[Statement]:
        swept = [row for row in self._models if isinstance(row["verdict"], str)]
        if len(swept) < 2:
            return []
        return [
            "The choice of model is close: unequal SDs lower the DIC by "
            f"{swept[0]['dic'] - swept[1]['dic']:.2f}, and are chosen above {DIC_THRESHOLD:g}. "
            + " ".join(map(self._under_model, swept))
        ]

    def unlike(self, fit: Mapping[str, Any]) -> str:
        ours = "allows for the uncertainty in the between-study SDs and their correlation"
        if fit.get("method") == "arm-level":
            return (
                "That model has an effect for each arm too; this one compares the arms' averages "
                f"over studies, uses the exact likelihood, and {ours}."
            )
        theirs = "compares the arms within each study"
        if fit.get("tau2") == 0:
            theirs += ", and has no heterogeneity"
        # Format 1 did not record the fit's method.
        opening = f"That model {theirs}; this one" if "method" in fit else "This model"
        return (
            f"{opening} averages each arm over all studies, with no "
            f"continuity correction, compares the averages, and {ours}."
        )

    def not_assessable(self) -> str:
        totals = self.arms.table.groupby("treatment").sum(numeric_only=True)
        totals = totals.loc[self.arms.treatments].set_axis(self.names)
        kinds = {"no events": totals["events"] == 0}
        if "n" in totals:
            kinds["only events"] = totals["events"] == totals["n"]
        for kind, found in kinds.items():
            if found.all():
                return (
                    f"All arms have {kind} in every study, so the data say nothing about the "
                    "comparison and no estimate is given."
                )
        # Format 1 gave no estimate when even one arm was like that.
        causes = [
            f"{kind} in the {listing(totals.index[found])} arm"
            for kind, found in kinds.items()
            if found.any()
        ]
        return (
            f"Every study has {' and '.join(causes)}, so the vague prior and not the data would "
            "set the effect, and no estimate is given."
        )

    @functools.cached_property
    def _models(self) -> list[Any]:
        return records(self.tables["models"]) if "models" in self.tables else []

    def _under_model(self, row: Mapping[str, Any]) -> str:
        estimate = ""
        if not math.isnan(row["median"]):
            of = quantity(row["measure"])
            estimate = f"the {of.words} is {of.interval(row['median'], row['lower'], row['upper'])}"
        verdict = f'the verdict is "{verdict_in_words(row["verdict"])}"'
        return (
            f"With {row['sd']} SDs {' and '.join(filter(None, [estimate, verdict]))} (tipping "
            f"probability {percent(row['probability'])})."
        )

    def _sd_choice(self) -> str:
        rows = sorted(self._models, key=lambda row: not row["selected"])
        if not rows:
            return ""
        other = f", against {rows[1]['dic']:.1f} with {rows[1]['sd']}" if len(rows) > 1 else ""
        return f", {rows[0]['sd']} SDs (DIC {rows[0]['dic']:.1f}{other})"

    def _sd_sentence(self) -> str:
        if self.settings["sd"] != "auto":
            return f"Between-study SDs were {self.settings['sd']} across arms."
        chosen = next((row["sd"] for row in self._models if row["selected"]), "equal or unequal")
        return (
            f"Between-study SDs were {chosen} across arms (unequal SDs had to lower the DIC by "
            f"more than {DIC_THRESHOLD:g})."
        )

    def _equal_sds(self) -> bool:
        return any(row["selected"] and row["sd"] == "equal" for row in self._models)

    def _prior_names(self) -> dict[str, str]:
        used = self.settings.get("prior_sources", {})
        names = {"mean": "the arms' means", "sd": "the SDs", "rho": "the correlation"}
        if "effect" in used:
            names |= {"mean": "the arms' common level", "effect": "the difference between two arms"}
        if "sd_ratio" in used and self.settings["sd"] != "equal":
            names |= {
                "sd": "the SD (the geometric mean of unequal ones)",
                "sd_ratio": "the ratio of unequal SDs",
            }
        return names


class PairWords(ArmWords):
    """Two treatments. A measure of one arm ends in ``_t`` or ``_c``."""

    def quantity(self, measure: str) -> Quantity:
        if not measure.endswith(("_t", "_c")):
            return super().quantity(measure)
        of, name = quantity(measure[:-2]), self.names[measure.endswith("_t")]
        if measure == "sd_t" and self._equal_sds():
            name = "each arm"
        return dataclasses.replace(of, code=measure, words=f"{of.words}, {name}")

    def compared(self, keys: Keys) -> tuple[str, str] | None:
        return self.names[1], self.names[0]

    def shown(self, deciding: Sequence[str]) -> list[str]:
        if "term" in self.tables["original"]:
            return list(deciding)
        hidden = ("rho", "sd_c") if self._equal_sds() else ("rho",)
        return list(dict.fromkeys([*deciding, *(m for m in self.measures() if m not in hidden)]))

    def panels(self, deciding: Sequence[str]) -> list[str]:
        minor = ("sd_", "conditional_", "tau")
        major = [measure for measure in self.shown(deciding) if not measure.startswith(minor)]
        return list(dict.fromkeys([*deciding, *major]))

    def figures(self) -> list[str]:
        of_counts = ["risks", "cochrane"] if self.arms.kind == "binary" else []
        return [*(super().figures() if self.measures() else []), "forest", *of_counts]

    def forest_measures(self, judged: Sequence[str]) -> list[str]:
        usual = self.settings["measure"] or CONTRASTS[self.arms.kind][0]
        return super().forest_measures(judged) or [usual]

    def study_effects(self, measure: str) -> StudyEffects:
        kind, measure = self.arms.kind, measure.removeprefix("conditional_")
        cells = np.array([self.arms.by_study(column) for column in ARM_COLUMNS[kind]])
        control, treated = np.moveaxis(cells, -1, 0)
        yi, vi, corrected = usual_effect(measure, treated, control)
        reasons = {"one arm": (cells[-1] == 0).any(axis=1)}
        if kind != "mean" and quantity(measure).is_ratio:
            reasons["no events"] = ~cells[0].any(axis=1)
        if kind == "binary" and quantity(measure).is_ratio:
            reasons["all events"] = (cells[0] == cells[1]).all(axis=1)
        missing = np.select(list(reasons.values()), list(reasons), "")
        studies = self.arms.table["study"].unique()
        return StudyEffects(
            pd.DataFrame({"study": studies, "yi": yi, "vi": vi, "missing": missing}),
            quantity(measure).scale,
            "Arm-based model",
            [
                (name, [_ARM_TEXT[kind].format(*row) if row[-1] else "–" for row in arm.T])
                for name, arm in zip(self.names[::-1], (treated, control), strict=True)
            ],
            (corrected & (missing == "")).tolist(),
            f"Each arm: {_ARM_KEY[kind]}.",
        )


class NetworkWords(ArmWords):
    """Three or more treatments, and their ranks."""

    def compared(self, keys: Keys) -> tuple[str, str] | None:
        return keys["treatment"], keys["comparator"]

    def figures(self) -> list[str]:
        return ["league", *super().figures(), "ranks"] if len(self.tables["ranks"]) else []

    def first_rank(self) -> str:
        """What rank 1 means. Only the user knows whether the event is good."""
        level = self.quantity(self._level_measure()).words
        first = {
            "desirable": f"best (lowest {level})",
            "undesirable": f"best (highest {level})",
        }.get(self.settings.get("small_values") or "", f"lowest {level}")
        original = self.tables["original"]
        return f"{first} at {original['term'].iloc[0]}" if "term" in original else first

    def more_tables(self) -> list[Table]:
        if not (ranking := self._ranking()):
            return []
        of = self.quantity(self._level_measure())
        # With moderators, treatments are ranked at the first setting.
        own = records(self.tables["original"], measure=of.code)[: len(self.names)]
        levels = {row["treatment"]: row for row in own}
        rows = [
            [
                row["treatment"],
                of.interval(*(levels[row["treatment"]][k] for k in ("median", "lower", "upper"))),
                percent(row["probability"]),
                f"{row['sucra']:.0%}",
            ]
            for row in ranking
        ]
        key = "SUCRA is the share of the other treatments that it is expected to outrank."
        if not self.settings.get("small_values"):
            key += ' Say which end is good with small_values="desirable" or "undesirable".'
        header = ["", of.title, "Probability of rank 1", "SUCRA"]
        return [Table(f"Treatments; rank 1 is the {self.first_rank()}", header, rows, key)]

    def more_results(self) -> list[str]:
        top = [f"{row['treatment']} ({row['sucra']:.0%})" for row in self._ranking()[:5]]
        return [
            f"With rank 1 for the {self.first_rank()}, the surface under the cumulative ranking "
            f"curve (SUCRA) was largest for {top[0]}, followed by {series(top[1:])}."
            for _ in top[:1]
        ]

    def _ranking(self) -> list[Any]:
        first = records(self.tables["ranks"], rho=None, rank=1)
        return sorted(first, key=lambda row: -row["sucra"])

    def _level_measure(self) -> str:
        """The measure of one treatment alone, such as its risk."""
        return records(self.tables["original"], comparator=None)[0]["measure"]
