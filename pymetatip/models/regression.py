"""The design of a contrast-based model, and the combinations of its coefficients to report."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.networks import independent_contrasts, network_of_effects
from ..data.tables import Effects
from .terms import Terms, check_estimable


@dataclass(frozen=True, eq=False)
class Combination:
    """A weighted sum of the coefficients."""

    label: str
    weights: np.ndarray
    is_effect: bool
    """Whether it is the effect in some study, and not a slope or a difference between effects."""
    decides: bool = True
    pair: tuple[str, str] | None = None
    """In a network, the treatment and its comparator."""

    @property
    def keys(self) -> dict[str, str]:
        """What tells it from the others in a frame."""
        if self.pair:
            return dict(zip(("treatment", "comparator"), self.pair, strict=True))
        return {"term": self.label} if self.label else {}


@dataclass(frozen=True, eq=False)
class Regression:
    """Without moderators, one constant and one combination, which has no label."""

    design: np.ndarray
    combinations: list[Combination]
    rotated: tuple[np.ndarray, np.ndarray] | None = None
    """A network's estimates and variances, made independent; `design` has a row for each."""

    def __post_init__(self) -> None:
        check_estimable(self.design, "These studies")

    @classmethod
    def of(
        cls, studies: int, design: pd.DataFrame | None, covariates: pd.DataFrame | None, at: Any
    ) -> Regression:
        """Each coefficient of `design`, then each subgroup's effect and their differences."""
        terms = Terms.of(studies, covariates, at)
        if design is None:
            return cls(terms.matrix, [Combination("", np.ones(1), is_effect=True)])
        x, names = design.to_numpy(float), list(map(str, design))
        constant = np.linalg.lstsq(x, np.ones(studies))[0]
        # An intercept is the effect where every moderator is 0, which nobody asked about.
        found = [
            Combination(name, row, bool(np.isclose(row @ constant, 1)), bool(np.ptp(column)))
            for name, row, column in zip(names, np.eye(len(names)), x.T, strict=True)
        ]
        coding = np.linalg.lstsq(terms.matrix, x)[0]
        if covariates is not None and np.allclose(terms.matrix @ coding, x):
            settings = terms.settings @ coding
            wanted = [*covariates.select_dtypes("category"), *(at or ())]
            others = [
                Combination(label, row, is_effect=True)
                for label, row, name in zip(terms.labels, settings, terms.owners, strict=True)
                if name in wanted
            ]
            others += [
                Combination(i.label, (settings[i.end] - settings[i.start]) / i.per, is_effect=False)
                for i in terms.interactions
            ]
            deciding = [each.weights for each in found if each.decides]
            found += [o for o in others if not any(np.allclose(o.weights, w) for w in deciding)]
        return cls(x, found)

    @classmethod
    def of_network(cls, effects: Effects) -> Regression:
        """Every comparison of two treatments."""
        model = network_of_effects(effects)
        y, v, x = independent_contrasts(model)
        pairs = zip(model.targets.matrix, model.targets.comparisons or (), strict=True)
        return cls(x, [Combination("", row, True, pair=pair) for row, pair in pairs], (y, v))

    def without(self, studies: Sequence[int]) -> Regression:
        """The same combinations, estimated without some studies."""
        return dataclasses.replace(self, design=np.delete(self.design, list(studies), 0))


def design_of(covariates: pd.DataFrame) -> pd.DataFrame:
    """The model matrix that metafor makes of ``mods = ~ a + b``, under its names."""
    columns = pd.get_dummies(covariates, prefix_sep="", drop_first=True, dtype=float)
    return pd.concat([pd.Series(1.0, covariates.index, name="intrcpt"), columns], axis=1)
