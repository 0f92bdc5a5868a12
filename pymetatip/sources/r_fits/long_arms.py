"""Arms from R objects that name their treatments: to.long(), arm-level fits and pairwise()."""

import numpy as np
import pandas as pd

from ...data.arm_checks import checked_arms
from ...data.cells import label
from ...data.columns import Columns, find_column, key, match_columns, study_labels
from ...data.names import CONTROL_NAMES, LONG_NAMES
from ...data.tables import CONTROL, TREATED, Arms, FittedEstimate
from ...errors import InputError
from .counts import recomputed_counts, without_half_arms
from .estimates import contrast_estimate, pooled_estimate
from .recompute import Counts
from .studies import Studies, model_notes

Oriented = tuple[Arms, str | None]
"""Arms, and the treatment that their fit's estimate takes as the control."""

_CONTRAST_OF = {"PLO": "OR", "PLN": "RR", "PR": "RD"}


def is_to_long(table: pd.DataFrame | None) -> bool:
    """Whether `table` has the columns that metafor's ``to.long()`` gives a 2x2 table."""
    names = set(() if table is None else table.columns)
    return {"study", "group"} <= names and (
        {"out1", "out2"} <= names or {"outcome", "freq"} <= names
    )


def to_long_arms(table: pd.DataFrame, columns: Columns | None) -> Arms:
    """The arms in ``to.long()`` output, with a row for each arm or for each cell."""
    arms, reference = _design(table, columns, [])
    own = table.loc[:, ~table.columns.duplicated(keep="last")]
    if "out1" in own:
        arms = arms.assign(events=own["out1"].to_numpy(), n=(own["out1"] + own["out2"]).to_numpy())
    else:
        outcome = own["outcome"].map(label).to_numpy()
        if set(outcome) != {"1", "2"}:
            raise InputError("The outcomes must be 1 and 2, as to.long() numbers them.")
        cells = arms.assign(events=own["freq"].to_numpy() * (outcome == "1"))
        cells["n"] = own["freq"].to_numpy()
        by_arm = cells.groupby(["study", "treatment"], sort=False, as_index=False)
        if (by_arm.size()["size"] != 2).any():
            raise InputError("Each arm needs one row for each outcome, as to.long() gives it.")
        arms = by_arm.sum(min_count=2)
    return checked_arms(arms, reference)


def arm_level_arms(studies: Studies, columns: Columns | None) -> Oriented:
    """The arms of an escalc table or a fit whose ``yi`` is each arm's proportion."""
    if studies.data is None:
        raise InputError("This fit keeps no counts and no data. Refit it with data=.")
    arms, reference = _design(studies.data, columns, studies.grouping)
    notes: list[str] = []
    reading, kept = recomputed_counts(studies, list(arms["study"]), columns, notes, two_arms=False)
    names = list(arms["treatment"][kept].unique())
    fit, control = None, reference or names[0]
    if studies.design is not None and studies.moderators is not None:
        by_treatment, by_study = _terms(studies.design, arms)
        others = np.setdiff1d(studies.moderators, studies.design.columns[by_treatment | by_study])
        notes += model_notes(studies, others)
        if len(names) == 2 and not len(others) and reading.measure in _CONTRAST_OF:
            means = studies.design.groupby(arms["treatment"] != control).mean()
            weights = (means.loc[True] - means.loc[False]).to_numpy() * by_treatment
            fit = contrast_estimate(studies, weights, _CONTRAST_OF[reading.measure])
    return _checked(arms[kept], reading.counts[:, kept], reference, notes, fit), control


def pairwise_arms(studies: Studies) -> Oriented:
    """The arms of a pairwise object, or of a metabin fit to one, each once."""
    assert studies.data is not None
    pairs = studies.data
    sides = [
        pairs[["studlab", f"treat{side}", f"event{side}", f"n{side}"]]
        .set_axis(["study", "treatment", "events", "n"], axis="columns")
        .reset_index(drop=True)
        for side in (1, 2)
    ]
    every = pd.concat(sides).sort_index(kind="stable")
    every = every.assign(study=every["study"].map(label), treatment=every["treatment"].map(label))
    arms, notes = every.drop_duplicates(), model_notes(studies, studies.moderators)
    names, reference = list(arms["treatment"].unique()), label(studies.reference)
    # pairwise() picks a reference.group of its own if given none, so a control's name comes first.
    chosen = reference in names and sum(key(name) in CONTROL_NAMES for name in names) != 1
    if chosen:
        notes.append(f'"{reference}", the reference.group, is the control; reference= changes it.')
    control = _control_of_fit(studies, every) if len(names) == 2 else None
    fit = pooled_estimate(studies, studies.measure) if control else None
    counts = arms[["events", "n"]].to_numpy(float).T
    return _checked(arms, counts, reference if chosen else None, notes, fit), control


def _checked(
    arms: pd.DataFrame,
    counts: Counts,
    reference: str | None,
    notes: list[str],
    fit: FittedEstimate | None,
) -> Arms:
    events, n = without_half_arms(counts, list(arms["study"]), notes)
    return checked_arms(arms.assign(events=events, n=n), reference, notes, fit)


def _control_of_fit(studies: Studies, arms: pd.DataFrame) -> str | None:
    """The treatment that the fit has as its control arm in every row, if there is one."""
    if studies.counts is None:
        return None
    control = studies.counts[["events_c", "n_c"]].to_numpy(float)
    found = [
        name
        for name, arm in arms.groupby("treatment")
        if np.array_equal(arm[["events", "n"]].to_numpy(float), control, equal_nan=True)
    ]
    return str(found[0]) if len(found) == 1 else None


def _design(
    table: pd.DataFrame, columns: Columns | None, grouping: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """``study, treatment`` for each row, and the control if the table says which that is."""
    named = {k: v for k, v in (columns or {}).items() if k in ("study", "treatment")}
    own = table.loc[:, ~table.columns.duplicated(keep="last")]
    inner, outer = (_column_of(own, term) for term in (grouping[-2:] or ["", ""]))
    assumed = {"study": outer} if outer else {}
    if is_to_long(table):
        assumed = {"study": "study", "treatment": "group"}
    found = match_columns(own, {"treatment": LONG_NAMES["treatment"]}, assumed | named)
    treatment = found.get("treatment", inner)
    if "study" not in found or treatment is None:
        raise InputError(
            "Each row here is one proportion, and no column says which study and treatment it is "
            'from. Name them with columns={"study": "...", "treatment": "..."}, or pool the '
            'proportions with model="contrast".'
        )
    studies = study_labels(own, found["study"])
    treatments = [label(cell) for cell in own[treatment].tolist()]
    numbered = is_to_long(table) and treatment == "group" and set(treatments) == {"1", "2"}
    if numbered:
        treatments = [TREATED if name == "1" else CONTROL for name in treatments]
    if is_to_long(table) and "study" not in named:
        studies = _labels_before_to_long(table, studies)
    return pd.DataFrame({"study": studies, "treatment": treatments}), CONTROL if numbered else None


def _column_of(table: pd.DataFrame, term: str) -> str | None:
    """The column behind a term of a formula, such as ``factor(trial)``."""
    return find_column(table, term.rpartition("(")[2].rstrip(")"))


def _labels_before_to_long(table: pd.DataFrame, studies: list[str]) -> list[str]:
    """Without slab=, to.long() numbers the studies; the table that it was given may name them."""
    if not all(name.isdigit() for name in studies) or studies[0] != "1":
        return studies
    last_study_column = np.flatnonzero(table.columns == "study")[-1]
    given = table.iloc[:, :last_study_column]
    column = match_columns(given, {}).get("study")
    labels = study_labels(given, column) if column else [f"Study {name}" for name in studies]
    one_to_one = (
        len(set(labels)) == len(set(studies)) == len(set(zip(labels, studies, strict=True)))
    )
    return labels if one_to_one and "" not in labels else studies


def _terms(terms: pd.DataFrame, arms: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Which of a model's terms follow the treatment, and which stand for one study."""
    by_treatment = (terms.groupby(arms["treatment"]).nunique() <= 1).all().to_numpy()
    in_one_study = (terms.abs().groupby(arms["study"]).sum() > 0).sum().to_numpy() == 1
    by_study = in_one_study & (terms.groupby(arms["study"]).nunique() <= 1).all().to_numpy()
    return by_treatment, by_study
