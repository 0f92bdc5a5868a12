"""Several outcomes from a wide table, or a long one."""

import dataclasses
import itertools
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from .. import checks
from ..data.cells import label, numbers, refuse
from ..data.columns import Columns, match_columns, study_labels
from ..data.names import EFFECT_NAMES, WIDE_NAMES
from ..data.outcome_pairs import RELATIONS, pair_outcomes
from ..data.outcomes import Outcomes, check_outcome_count, checked_outcomes, correlation_matrices
from ..data.tables import COUNT_MEASURES, Source
from ..errors import InputError
from ..results.text import listing
from .tables.arms import arm_counts

OUTCOME_NAMES = {"outcome": ("endpoint", "outcome name")}
_LONG_NAMES = OUTCOME_NAMES | WIDE_NAMES | EFFECT_NAMES | {"corr": ("correlation", "ri")}
ONLY_FOR_COUNTS = (
    "relation= is for counts of two outcomes, in the columns study, outcome, events_t, n_t, "
    "events_c, n_c. Leave it out for these data."
)
_WIDE_COLUMN = re.compile(r"(y|se|var|corr|cov)(?:[_ .](.+))?", re.IGNORECASE)


def settled_outcomes(
    source: Source,
    columns: Columns | None = None,
    within_correlation: float | None = None,
    relation: str | None = None,
    measure: str | None = None,
    needs_correlations: bool = True,
) -> Outcomes:
    """The checked outcomes of a table. The arguments are `borrowing_of_strength`'s."""
    if relation is not None:
        checks.choice("relation", relation, RELATIONS)
        if within_correlation is not None:
            raise InputError("relation= derives the correlations; leave out within_correlation=.")
    data = _table_outcomes(source.table, columns, relation, measure)
    data = dataclasses.replace(data, notes=(*source.notes, *data.notes))
    if data.counts is None and relation:
        raise InputError(ONLY_FOR_COUNTS)
    if within_correlation is not None:
        data = _assuming(data, checks.number("within_correlation", within_correlation, -1, 1))
    elif not needs_correlations:
        data = data.with_correlation(0)
    elif data.counts is not None and relation is None:
        raise InputError(
            'Say how the two binary outcomes are related, with relation="subset" or '
            'relation="exclusive"; or else assume a correlation with within_correlation=.'
        )
    return checked_outcomes(data)


def long_layout(table: pd.DataFrame, found: Columns) -> tuple[list[str], list[str], np.ndarray]:
    """The studies, the outcomes, and the table's row for each pair of them; -1 if it has none."""
    if "study" not in found:
        raise InputError(
            f"A table with a row for each outcome needs a study column; this has: "
            f'{listing(table, 30)}. Name it with columns={{"study": "..."}}.'
        )
    study_of, studies = grouped(study_labels(table, found["study"]), "study")
    outcome_of, names = grouped([label(c) for c in table[found["outcome"]].tolist()], "outcome")
    check_outcome_count(names)
    return studies, names, row_grid(studies, names, study_of, outcome_of)


def row_grid(
    studies: list[str], names: list[str], study_of: np.ndarray, outcome_of: np.ndarray
) -> np.ndarray:
    """Studies by outcomes: the row that holds each estimate, or -1."""
    rows = np.full((len(studies), len(names)), -1)
    rows[study_of, outcome_of] = np.arange(len(study_of))
    if (lost := np.flatnonzero(rows[study_of, outcome_of] != np.arange(len(study_of)))).size:
        raise InputError(
            f'Study "{studies[study_of[lost[0]]]}" has the outcome "{names[outcome_of[lost[0]]]}" '
            "more than once. Keep one estimate of each outcome a study, or give different studies "
            "different labels; or fit a multilevel model with rma.mv, and pass that."
        )
    return rows


def on_grid(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Long columns laid out as `row_grid` says, NaN where there is no row."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])[rows]


def row_counts(table: pd.DataFrame, found: Columns, labels: list[str]) -> np.ndarray:
    """The events and the n of each row, by arm, treated first."""
    return np.stack([arm_counts(table, found, arm, labels) for arm in ("_t", "_c")], axis=-1)


def grouped(labels: list[str], what: str) -> tuple[np.ndarray, list[str]]:
    """Each label's group, ignoring letter case, and each group's first spelling."""
    if "" in labels:
        raise InputError(f"Row {labels.index('') + 1} has no {what}. Name it on every row.")
    group, _ = pd.factorize(np.array([name.casefold() for name in labels], dtype=object))
    return group, [labels[i] for i in np.unique(group, return_index=True)[1]]


def assumption_note(correlation: float, replaced: bool) -> str:
    """What to tell a user who gave `within_correlation`."""
    ending = ", in place of the data's own." if replaced else "."
    return f"A within-study correlation of {correlation:g} was assumed in every study{ending}"


def _assuming(data: Outcomes, correlation: float) -> Outcomes:
    off_diagonal = data.together & ~np.eye(len(data.names), dtype=bool)
    note = assumption_note(correlation, not np.isnan(data.correlation[off_diagonal]).all())
    return dataclasses.replace(data.with_correlation(correlation), notes=(*data.notes, note))


def has_outcomes(table: pd.DataFrame, columns: Columns | None) -> bool:
    """Whether a table is laid out for several outcomes."""
    asked = list(columns) if isinstance(columns, Mapping) else []
    wide = any(kind == "y" and name for kind, name in map(_split, map(str, [*asked, *table])))
    return wide or "outcome" in asked or "outcome" in match_columns(table, OUTCOME_NAMES)


def _table_outcomes(
    table: pd.DataFrame, columns: Columns | None, relation: str | None, measure: str | None
) -> Outcomes:
    asked = (
        [name for name in columns if isinstance(name, str)] if isinstance(columns, Mapping) else []
    )
    if any(kind == "y" and name for kind, name in map(_split, [*asked, *table])):
        return _wide_outcomes(table, columns, asked)
    found = match_columns(table, _LONG_NAMES, columns)
    if "outcome" not in found or not {"yi", "events_t"} & set(found):
        raise InputError(
            "Cannot find the outcomes. A table needs y_NAME with se_NAME or var_NAME for each "
            "outcome; or study, outcome, yi, vi; or study, outcome, events_t, n_t, events_c, n_c; "
            "or, for a network, study, treatment, events, n. "
            f"This one has: {listing(table, 30)}. Map other names with columns=, such as "
            '{"y_pain": "b1", "se_pain": "se1"}.'
        )
    studies, names, rows = long_layout(table, found)
    labels = study_labels(table, found["study"])
    if "events_t" in found and ("yi" not in found or relation or measure):
        events, n = (on_grid(values, rows) for values in row_counts(table, found, labels))
        measure = checks.choice("measure", measure or "OR", COUNT_MEASURES)
        return pair_outcomes(studies, names, events, n, relation, measure)
    y = numbers(table[found["yi"]], labels)
    variance = variances(table, found.get("vi"), found.get("sei"), labels, "vi or sei")
    correlation = np.full(len(studies), np.nan)
    if "corr" in found and ("corr" in asked or not _is_effect(table[found["corr"]], y, labels)):
        given = on_grid(_correlations(table[found["corr"]], labels), rows)
        correlation = np.fmax.reduce(given, axis=1)
        if (differs := np.flatnonzero(correlation > np.fmin.reduce(given, axis=1))).size:
            raise InputError(
                f'Study "{studies[differs[0]]}" has different values in the column '
                f'"{found["corr"]}". Give one a study, or use a wide table with corr_A_B columns.'
            )
    matrices = correlation_matrices(correlation, len(names))
    return Outcomes(studies, names, on_grid(y, rows), on_grid(variance, rows), matrices)


def _is_effect(column: pd.Series, y: np.ndarray, studies: list[str]) -> bool:
    """Whether correlations are what is being pooled: `y` is they or their Fisher's z."""
    r = numbers(column, studies)
    given = ~np.isnan(r + y)
    # The slack covers two decimals, and the correction of a small sample's r for bias.
    return bool(given.any()) and any(
        (abs(scaled - r)[given] < 0.03).all() for scaled in (y, np.tanh(y))
    )


def _split(column: str) -> tuple[str, str]:
    """A wide table's column as its kind and its outcomes; two blanks if it is not one of ours."""
    match = _WIDE_COLUMN.fullmatch(column)
    return (match[1].lower(), match[2] or "") if match else ("", "")


def _wide_outcomes(table: pd.DataFrame, columns: Columns | None, asked: list[str]) -> Outcomes:
    mapped = match_columns(table, {name: () for name in asked if _split(name)[0]}, columns)
    studies = study_labels(table, mapped.get("study"))
    ours = [*mapped.items(), *((c, c) for c in table if c not in {*mapped, *mapped.values()})]
    unread: dict[tuple[str, str], str] = {}
    names = []
    for column, theirs in ours:
        kind, name = _split(column)
        if name or kind in ("corr", "cov"):
            if (kind, _folded(name)) in unread:
                raise InputError(f'Two columns are called "{column}". Rename or remove one.')
            unread[kind, _folded(name)] = theirs
            if kind == "y":
                names.append(name)
    check_outcome_count(names)
    y, variance = np.empty((2, len(table), len(names)))
    for r, name in enumerate(names):
        estimate, var, se = (unread.pop((kind, _folded(name)), None) for kind in ("y", "var", "se"))
        y[:, r] = numbers(table[estimate], studies)
        variance[:, r] = variances(table, var, se, studies, f"se_{name} or var_{name}")
    correlation = _wide_correlations(table, unread, names, variance, studies)
    if unread:
        raise InputError(
            f'The column "{next(iter(unread.values()))}" matches none of the outcomes, which are '
            f"{listing(names)}, or repeats another. Correct its name, or remove it."
        )
    return Outcomes(studies, names, y, variance, correlation)


def _wide_correlations(
    table: pd.DataFrame,
    unread: dict[tuple[str, str], str],
    names: list[str],
    variance: np.ndarray,
    studies: list[str],
) -> np.ndarray:
    """Each study's matrix. The columns that it uses are taken out of `unread`."""
    matrices = correlation_matrices(np.full(len(table), np.nan), len(names))
    if every_pair := unread.pop(("corr", ""), None):
        matrices = correlation_matrices(_correlations(table[every_pair], studies), len(names))
    for (r, a), (s, b) in itertools.combinations(enumerate(names), 2):
        endings = [_folded(f"{a}_{b}"), _folded(f"{b}_{a}"), *([""] if len(names) == 2 else [])]
        found = [key for key in itertools.product(("corr", "cov"), endings) if key in unread]
        if not found or (every_pair and len(names) == 2):
            continue
        column = table[unread.pop(found[0])]
        if found[0][0] == "corr":
            values = _correlations(column, studies)
        else:
            values = numbers(column, studies) / np.sqrt(variance[:, r] * variance[:, s])
        matrices[:, r, s] = matrices[:, s, r] = values
    return matrices


def _folded(name: str) -> str:
    return re.sub(r"[_ .]+", "_", name.casefold())


def variances(
    table: pd.DataFrame, var: str | None, se: str | None, studies: list[str], wanted: str
) -> np.ndarray:
    if var is None and se is None:
        raise InputError(
            f"Cannot find the column {wanted} among: {listing(table, 30)}. Name it with columns=."
        )
    variance = np.full(len(table), np.nan)
    for column, power in ((se, 2), (var, 1)):
        if column is not None:
            values = numbers(table[column], studies)
            problem = "is not above zero, as a variance or standard error must be. Correct it."
            refuse(values <= 0, table[column], studies, problem)
            # Rounding can part a variance from its squared SE, but not by this much.
            apart = abs(np.log(values**power / variance)) > np.log(2)
            refuse(apart, table[column], studies, f'is not the square of "{se}". Keep one of them.')
            variance = np.where(np.isnan(values), variance, values**power)
    return variance


def _correlations(column: pd.Series, studies: list[str]) -> np.ndarray:
    values = numbers(column, studies)
    refuse(abs(values) > 1, column, studies, "is not a correlation between -1 and 1. Correct it.")
    return values
