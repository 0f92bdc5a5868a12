"""What the estimates of a fit belong to: their studies, and their outcomes or treatments.

A fit records neither as such. They are found from its random terms, its V, its design and its data.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.blocks import leaders, nests_in
from ...data.cells import label
from ...data.columns import STUDY_NAMES, Columns, key, match_columns, require_column, row_labels
from ...data.names import LONG_NAMES
from ...data.random_terms import spans
from ...data.targets import exclusive
from ...errors import InputError
from ..outcome_tables import OUTCOME_NAMES

_STUDY_KEYS = [key(name) for name in STUDY_NAMES]
_OUTCOME_KEYS = {key(name) for name in ("outcome", *OUTCOME_NAMES["outcome"])}
_TREATMENT_KEYS = {key(name) for name in ("treatment", *LONG_NAMES["treatment"])}


@dataclass(frozen=True, eq=False)
class Grouping:
    """A factor of the estimates. Every label is used."""

    name: str
    index: np.ndarray
    labels: list[str]

    @classmethod
    def of(cls, name: str, values: Sequence[str] | np.ndarray) -> Grouping:
        index, labels = pd.factorize(np.array(values, dtype=object))
        return cls(name, index, labels.tolist())

    @classmethod
    def coded(cls, name: str, factor: dict[str, np.ndarray]) -> Grouping:
        """From what ``coded`` in ``extract-multivariate.R`` gives."""
        used, index = np.unique(factor["index"] - 1, return_inverse=True)
        return cls(name, index, factor["labels"][used].tolist())

    @property
    def repeats(self) -> bool:
        return len(self.labels) < len(self.index)

    @property
    def indicators(self) -> np.ndarray:
        return np.eye(len(self.labels))[self.index]


class Treatments(NamedTuple):
    """The arguments of `network_targets`."""

    names: list[str]
    signs: np.ndarray
    effects: np.ndarray


@dataclass(frozen=True, eq=False)
class Clues:
    """What a fit shows of its estimates."""

    x: np.ndarray
    coefficients: list[str]
    data: pd.DataFrame
    """The user's rows; it has no columns if the fit kept none."""
    groups: list[Grouping]
    """Of the random terms, but not those that only give each estimate an effect of its own."""
    inner: list[Grouping]
    """The factors before the bar in the random terms."""
    correlated: np.ndarray
    """The sets of estimates that V joins."""
    row_labels: np.ndarray
    labelled: bool
    """Whether the user gave those."""
    asked: Columns

    def column(self, name: str) -> Grouping:
        return Grouping.of(name, [label(cell) for cell in self.data[name].tolist()])

    def asked_for(self, role: str) -> Grouping | None:
        if role not in self.asked:
            return None
        if self.data.columns.empty:
            raise InputError(
                "This fit keeps no data in which to find columns=. Refit it with data=."
            )
        found = self.column(require_column(self.data, self.asked[role], "columns="))
        if "" in found.labels:
            raise InputError(f'The column "{found.name}" has a blank. Fill it in, and refit.')
        return found


def find_studies(clues: Clues, block: np.ndarray, is_network: bool) -> Grouping | None:
    """What to give weights to; None if nothing shows it. `block` is the independent sets."""
    if asked := clues.asked_for("study"):
        return asked
    holding = [each for each in clues.groups if nests_in(clues.correlated, each.index)]
    outermost = [each for each in holding if nests_in(block, each.index)]
    if is_network:  # its outermost groups may be designs
        outermost = sorted(holding, key=lambda each: -len(each.labels))[:1]
    if outermost:
        return outermost[0]
    in_data = _studies_in_data(clues)
    if in_data and not nests_in(clues.correlated, in_data.index):
        in_data = None
    if found := study_like(clues.groups) or (in_data if in_data and in_data.repeats else None):
        return found
    if holding or clues.groups:
        return (holding or clues.groups)[0]
    if clues.correlated.max() + 1 < len(block):
        return Grouping(
            "", clues.correlated, clues.row_labels[np.unique(leaders(clues.correlated))].tolist()
        )
    # metafor tells repeated labels apart as A.1, A.2.
    repeated = Grouping.of("slab", [re.sub(r"\.\d+$", "", name) for name in clues.row_labels])
    if clues.labelled and repeated.repeats:
        return repeated
    if in_data and key(in_data.name) != "id":
        return Grouping.of("slab", clues.row_labels) if clues.labelled else in_data
    return None


def study_like(groupings: Sequence[Grouping]) -> Grouping | None:
    """The grouping whose name is likeliest to mean studies, if any does."""
    named = {key(each.name.rpartition("/")[2]): each for each in groupings}
    return next((named[name] for name in _STUDY_KEYS[:-1] if name in named), None)


def _studies_in_data(clues: Clues) -> Grouping | None:
    if (name := match_columns(clues.data, {}).get("study")) is None:
        return None
    found = Grouping.of(name, row_labels(clues.data, name))
    return None if "" in found.labels else found


def find_outcomes(clues: Clues, study: np.ndarray | None) -> Grouping | None:
    """The factor whose levels have coefficients of their own; None if there is one outcome."""
    if asked := clues.asked_for("outcome"):
        return asked
    moderators = list(_factor_moderators(clues))
    named = [each for each in moderators if key(each.name) in _OUTCOME_KEYS]
    if found := named + [each for each in clues.inner if _has_means(clues.x, each)]:
        return found[0]
    # A factor that is constant within studies makes subgroups, which lend each other nothing.
    candidates = moderators or list(filter(None, [_coded_outcomes(clues)]))
    within = [each for each in candidates if study is None or not nests_in(study, each.index)]
    return within[0] if within else None


def _has_means(x: np.ndarray, factor: Grouping) -> bool:
    return 1 < len(factor.labels) <= x.shape[1] and spans(x, factor.indicators)


def _factor_moderators(clues: Clues) -> Iterator[Grouping]:
    """The columns of the data that the design codes as factors, with levels in the fit's order."""
    for name in clues.data.columns.unique():
        own = [c for c in clues.coefficients if re.search(rf"(^|[(:]){re.escape(name)}.", c)]
        if own and (clues.data.columns == name).sum() == 1:
            found = clues.column(name)
            plain = clues.data[name].dtype.kind in "iuf" and not any("factor(" in c for c in own)
            if not plain and _has_means(clues.x, found):
                order = np.lexsort(abs(_coding(clues.x, found)).T)  # the baseline comes first
                labels = [found.labels[r] for r in order]
                yield Grouping(name, np.argsort(order)[found.index], labels)


def _coding(x: np.ndarray, factor: Grouping) -> np.ndarray:
    """Levels by coefficients: the columns of `x` that depend on the factor alone."""
    coding = x[np.unique(factor.index, return_index=True)[1]]
    return coding * (x == coding[factor.index]).all(axis=0)


def _coded_outcomes(clues: Clues) -> Grouping | None:
    """From the design alone: indicators that exclude each other, the rest being the baseline."""
    x = clues.x
    kept = exclusive(x, (0, 1), np.flatnonzero(~(x == 1).all(axis=0)))
    names = [clues.coefficients[p] for p in kept]
    whole = bool(kept) and x[:, kept].any(axis=1).all()
    # R puts the factor's name before each level. Its end is only known if it is the usual word.
    word = re.match(r".*outcome\)?", os.path.commonprefix(names), re.IGNORECASE)
    if word and word.end() < min(map(len, names)):
        names = [name[word.end() :] for name in names]
    elif not whole:
        return None
    index = (x[:, kept] @ np.arange(1, len(kept) + 1)).astype(int)
    found = Grouping("", index - 1, names) if whole else Grouping("", index, ["baseline", *names])
    return found if _has_means(x, found) else None


def contrast_treatments(clues: Clues) -> Treatments | None:
    """Those of a network whose rows are contrasts, coded as ``contrmat`` does it."""
    x = clues.x
    kept = exclusive(x, (-1, 0, 1), range(x.shape[1]))
    coded = x[:, kept]
    if len(kept) < 2 or not coded.any(axis=1).all() or not (coded.sum(axis=1) == 0).any():
        return None
    if (x == 1).all(axis=0).any():
        return None
    signs = np.column_stack([-coded.sum(axis=1), coded])
    names = _treatment_names(clues, signs, [clues.coefficients[p] for p in kept])
    return Treatments(names, signs, np.vstack([0 * x[0], np.eye(x.shape[1])[kept]]))


def _treatment_names(clues: Clues, signs: np.ndarray, coefficients: list[str]) -> list[str]:
    """As the data spell them. The reference has no coefficient, so only they can name it."""
    names = ["reference", *coefficients]
    for side in (signs.argmax(axis=1), signs.argmin(axis=1)):
        for name in clues.data.columns[~clues.data.columns.duplicated(keep=False)]:
            own = clues.column(name)
            if len(own.labels) == len(np.unique(side)) and nests_in(side, own.index):
                spelt = {t: own.labels[i] for t, i in zip(side, own.index, strict=True)}
                if all(key(coefficients[t - 1]).endswith(key(n)) for t, n in spelt.items() if t):
                    names = [spelt.get(t, old) for t, old in enumerate(names)]
                    break
    return names


def arm_treatments(clues: Clues, of_arms: bool) -> tuple[Treatments, Grouping] | None:
    """Those of a network whose rows are arms, with its studies.

    Its design has a factor of treatments, and a coefficient for each study. If the measure is one
    `of_arms`, three or more levels under a name that means treatments are enough.
    """
    factors = list(_factor_moderators(clues))
    study = clues.asked_for("study") or study_like(factors)
    fixed = study is not None and _has_means(clues.x, study)
    study = study or study_like(clues.groups) or next(iter(clues.groups), None)
    if study is None or "outcome" in clues.asked:
        return None
    for factor in factors:
        named = of_arms and key(factor.name) in _TREATMENT_KEYS and len(factor.labels) > 2
        arms = len(set(zip(study.index, factor.index, strict=True))) == len(study.index)
        if (fixed or named) and arms and not nests_in(study.index, factor.index):
            found = Treatments(factor.labels, factor.indicators, _coding(clues.x, factor))
            return found, study
    return None
