"""What a model says of itself. Text and figures ask these, and never which model they have."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..results.findings import Statement, Table
from ..results.measures import LINEAR, Quantity, Scale, quantity
from ..results.references import HAN
from ..results.text import capitalised, counted, current_digits, figure

Keys = Mapping[str, str]
"""What tells estimates of one measure apart: treatment and comparator, outcome, or term."""


@dataclass(frozen=True)
class Axis:
    """The swept parameter, as it is named, written and drawn."""

    name: str
    """Its column in the frames, and the key of the searched range in the settings."""
    symbol: str
    """How a sentence refers to it: "rho"."""
    words: str
    """How a sentence introduces it: "between-arm correlation (rho)"."""
    correlation: bool = False
    drawn: Scale = LINEAR
    """Figures space it evenly on this working scale."""
    implies: str | None = None
    """A measure of the curve that figures show beside it."""

    @property
    def title(self) -> str:
        """Its name at the start of a line."""
        return capitalised(self.words)

    def number(self, value: float, extra_digits: int = 0) -> str:
        """A value; a correlation near 1 keeps the digits that tell it from 1."""
        digits = current_digits() + extra_digits
        if not self.correlation:
            return figure(value, digits)
        if abs(value) <= 0.99:
            return f"{value:z.{max(2, digits - 1)}f}"
        leading_nines = -1 - math.floor(math.log10(1 + 1e-9 - abs(value)))
        text = f"{value:.{min(leading_nines, 5) + max(1, digits - 2)}f}"
        return text.rstrip("0").rstrip(".")

    def stretch(self, start: float, end: float) -> str:
        """Two ends, with the digits that tell them apart."""
        extra = next((n for n in range(3) if self.number(start, n) != self.number(end, n)), 0)
        return f"{self.number(start, extra)} to {self.number(end, extra)}"


@dataclass(frozen=True)
class StudyEffects:
    """The rows of a forest plot."""

    table: pd.DataFrame
    """``study, yi, vi``, and ``missing``: why a study has no estimate, or else empty."""
    scale: Scale
    """From ``yi`` to the natural scale."""
    pooled: str
    """What to call the model's own estimate."""
    columns: Sequence[tuple[str, Sequence[str]]] = ()
    """Headings and cells to show beside each study."""
    corrected: Sequence[bool] = ()
    """Whether a continuity correction was needed to draw each."""
    key: str = ""
    """What the `columns` hold."""


class Words(ABC):
    """Made from a result's settings and frames alone, so it needs neither Stan nor R.

    A review, which speaks of many analyses, gives its settings and no frames.
    """

    axis: Axis
    interval_kind = "credible"

    def __init__(self, settings: Mapping[str, Any], tables: Mapping[str, pd.DataFrame]) -> None:
        self.settings, self.tables = settings, tables

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """The model and its priors in a line each, under their labels."""

    @abstractmethod
    def methods(self) -> list[str]:
        """The model and its priors, as sentences for a paper."""

    def citations(self) -> list[str]:
        """The works that `methods` and the sweep rely on."""
        return [HAN]

    def sample(self) -> str:
        """The studies that were used."""
        return counted(self.tables["data"]["study"].nunique(), "study", "studies")

    def cautions(self) -> list[Statement]:
        """What else qualifies the verdict."""
        return []

    def more_tables(self) -> list[Table]:
        """Tables that only this model has."""
        return []

    def more_results(self) -> list[str]:
        """What they say, for a paper."""
        return []

    def unlike(self, fit: Mapping[str, Any]) -> str:
        """How this model differs from the user's own."""
        return ""

    def not_assessable(self) -> str:
        """Why the data gave no estimate."""
        return "The data say nothing about the comparison, so no estimate is given."

    def quantity(self, measure: str) -> Quantity:
        """What a measure of the frames stands for."""
        return quantity(measure)

    def scale(self, measure: str) -> Scale:
        """From a measure's numbers in the frames to its natural scale."""
        return LINEAR

    def about(self, keys: Keys) -> str:
        """Which of several estimates these keys mean."""
        pair = " against ".join(keys[key] for key in ("treatment", "comparator") if key in keys)
        rest = [name for key, name in keys.items() if key not in ("treatment", "comparator")]
        return ", ".join(filter(None, [pair, *rest]))

    def compared(self, keys: Keys) -> tuple[str, str] | None:
        """The group that an effect is of, and that which it is set against, if they have names."""
        return None

    def shown(self, deciding: Sequence[str]) -> list[str]:
        """The measures to print, given those that the verdict is about."""
        others = (name for name in self.measures() if name != self.axis.name)
        return list(dict.fromkeys([*deciding, *others]))

    def panels(self, deciding: Sequence[str]) -> list[str]:
        """The measures to draw, likewise."""
        return list(deciding)

    def extra_curves(self) -> dict[str, str]:
        """Other columns of ``original`` and ``curve`` to show, with their titles."""
        return {}

    def figures(self) -> list[str]:
        """The kinds of figure that apply, the main one first."""
        return ["curves", "change"]

    def forest_measures(self, judged: Sequence[str]) -> list[str]:
        """The measures in which single studies can be shown, given those that have a verdict."""
        return [measure for measure in judged if not self.quantity(measure).is_change]

    def study_effects(self, measure: str) -> StudyEffects:
        """Each study's own estimate, for a model whose `figures` include ``forest``."""
        raise NotImplementedError

    def measures(self) -> list[str]:
        """Those of the original result."""
        return self.tables["original"]["measure"].unique().tolist()

    def assumed(self) -> float:
        """The value that the original analysis took for a parameter without a posterior."""
        assumed = self.settings.get("assumed")
        return np.nan if assumed is None else assumed

    def label(self, part: str) -> str:
        """The source's own name for the ``outcome``, or the ``treated`` or ``control`` arm."""
        return (self.settings.get("labels") or {}).get(part) or ""

    def interval_name(self) -> str:
        """Such as "95% credible interval"."""
        return f"{100 * self.settings['level']:g}% {self.interval_kind} interval"

    def searched(self) -> str:
        """The range that was searched."""
        return self.axis.stretch(*self.settings[self.axis.name])


def rounded(prior: str) -> str:
    """A written prior without its long decimals."""
    return re.sub(r"-?\d+\.\d{5,}(e-?\d+)?", lambda number: f"{float(number[0]):.4g}", prior)
