"""Arms from R objects that have a row for each: to.long(), longarm() and arm-level fits."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.arm_checks import checked_arms
from ...data.cells import label
from ...data.columns import Columns, find_column, match_columns, study_labels
from ...data.effect_sizes import ARM_SCALE
from ...data.names import LONG_NAMES, WIDE_NAMES_OF
from ...data.tables import ARM_COLUMNS, CONTROL, TREATED, Arms
from ...errors import InputError
from .arm_values import searched_arms, without_half_arms
from .estimate_proof import prove_estimates
from .estimates import contrast_estimate, described
from .moderators import (
    as_covariates,
    by_study,
    rows_in_model,
    varying_within_studies,
    with_asked_covariates,
)
from .studies import NoArmsError, Studies, fit_notes
from .wide_arms import Oriented

_CONTRAST_OF = {of_arm: contrast for contrast, of_arm in ARM_SCALE.items()}
_TO_LONG_VALUES = (("out1", "out2"), ("outcome", "freq"), ("events", "ptime"), ("mean", "sd", "n"))


def to_long_part(table: pd.DataFrame | None) -> pd.DataFrame | None:
    """``study, group`` and the values that metafor's ``to.long()`` added, if it made `table`."""
    if table is None:
        return None
    # R tells them from the user's columns of the same names by a suffix, or not at all.
    own = table.rename(columns=lambda name: re.sub(r"\.\d$", "", name))
    own = own.loc[:, ~own.columns.duplicated(keep="last")]
    for values in _TO_LONG_VALUES if {"study", "group"} <= set(own) else ():
        groups = {label(cell) for cell in own["group"].tolist()}
        if set(values) <= set(own) and (values[0] != "mean" or groups == {"1", "2"}):
            return own[["study", "group", *values]]
    return None


def is_longarm(table: pd.DataFrame) -> bool:
    """Whether `table` begins as meta's ``longarm()`` begins it."""
    return list(table.columns[:2]) == ["studlab", "treat"] and _longarm_values(table) is not None


def long_arms(studies: Studies, columns: Columns | None) -> Arms:
    """The arms in the output of ``to.long()`` or ``longarm()``, whatever else they carry along."""
    table = studies.data
    assert table is not None
    own = to_long_part(table)
    arms, reference = _design(table, columns, [])
    labels = list((_told_apart(arms) if own is None else arms)["study"])
    if own is None:
        values = {name: table[name].to_numpy() for name in _longarm_values(table) or ()}
        arms = arms.assign(study=labels)
    elif "out1" in own:
        values = {"events": own["out1"].to_numpy(), "n": (own["out1"] + own["out2"]).to_numpy()}
    elif "outcome" in own:
        arms, values = _summed_cells(arms, own), {}
    else:
        named = own.iloc[:, 2:].rename(columns={"ptime": "time"})
        values = {str(name): column.to_numpy() for name, column in named.items()}
    return with_asked_covariates(checked_arms(arms.assign(**values), reference), studies, labels)


def arm_level_arms(studies: Studies, columns: Columns | None) -> Oriented:
    """The arms of an escalc table or a fit whose ``yi`` is each arm's proportion, rate or mean."""
    if studies.data is None:
        raise NoArmsError("This fit keeps no counts and no data. Refit it with data=.")
    design, reference = _design(studies.data, columns, studies.grouping)
    notes, labels = fit_notes(studies), list(design["study"])
    kind, reading, kept = searched_arms(studies, labels, columns, notes, two_arms=False)
    prove_estimates(studies)
    kept = kept & rows_in_model(studies, labels, notes)
    values = without_half_arms(kind, reading.arms[..., kept], list(design["study"][kept]), notes)
    table = design[kept].assign(**dict(zip(ARM_COLUMNS[kind], values[0], strict=True)))
    measure = _CONTRAST_OF.get(str(reading.measure), "GEN")
    arms = described(checked_arms(table, reference, notes), studies, measure, pools=False)
    names = list(table["treatment"].unique())
    fit, control = studies.fit, reference or names[0]
    if fit is None or fit.design is None or studies.covariates is not None:
        return with_asked_covariates(arms, studies, labels), control
    terms = fit.design[kept]
    by_treatment, for_one_study = _terms(terms, design[kept])
    if others := list(terms.columns[~(by_treatment | for_one_study)]):
        return _with_covariates(arms, studies, labels, others), control
    if len(names) == 2 and measure != "GEN":
        means = terms.groupby(table["treatment"] != control).mean()
        weights = (means.loc[True] - means.loc[False]).to_numpy() * by_treatment
        arms = replace(arms, fit=contrast_estimate(fit, weights, measure))
    return arms, control


def compares_arms(studies: Studies, columns: Columns | None) -> bool:
    """Whether rows of one arm each belong to comparisons, rather than being pooled as they are."""
    if studies.data is None:
        return False
    try:
        design = _design(studies.data, columns, studies.grouping)[0]
    except NoArmsError:
        return False
    if (design.groupby("study")["treatment"].nunique() < 2).all():
        return False
    if studies.fit is None or studies.grouping or "treatment" in (columns or ()):
        return True
    terms = studies.fit.design
    return terms is not None and (_terms(terms, design)[0] & (terms.nunique() > 1)).any()


def _longarm_values(table: pd.DataFrame) -> tuple[str, ...] | None:
    """Its own columns come before any that it appends. A table of rates may have n too."""
    kinds = (ARM_COLUMNS[kind] for kind in ("mean", "rate", "binary"))
    if list(table.columns[2:5]) == ["n", "events", "nonevents"]:
        return ARM_COLUMNS["binary"]
    return next((names for names in kinds if set(names) <= set(table.columns[2:5])), None)


def _told_apart(arms: pd.DataFrame) -> pd.DataFrame:
    """Trials under one label, numbered as metafor numbers them; each has all the label's arms."""
    by_arm = arms.groupby(["study", "treatment"])["study"]
    repeats = by_arm.transform("size").groupby(arms["study"])
    shared = (repeats.transform("min") > 1) & (repeats.transform("nunique") == 1)
    numbered = arms["study"] + "." + (by_arm.cumcount() + 1).astype(str)
    return arms.assign(study=numbered.where(shared, arms["study"]))


def _summed_cells(arms: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """Arms from a row for each cell."""
    outcome = own["outcome"].map(label).to_numpy()
    if set(outcome) != {"1", "2"}:
        raise InputError("The outcomes must be 1 and 2, as to.long() numbers them.")
    if own["outcome"].dtype.kind in "iuf":
        raise InputError(
            "outcome was made a number, which can reverse 1 and 2. Keep to.long()'s factor."
        )
    cells = arms.assign(events=own["freq"].to_numpy() * (outcome == "1"), n=own["freq"].to_numpy())
    by_arm = cells.groupby(["study", "treatment"], sort=False, as_index=False)
    if (by_arm.size()["size"] != 2).any():
        raise InputError("Each arm needs one row for each outcome, as to.long() gives it.")
    return by_arm.sum(min_count=2)


def _with_covariates(arms: Arms, studies: Studies, labels: list[str], terms: list[str]) -> Arms:
    """`arms` with the study-level variables behind `terms`, which are not about the treatment."""
    variables = pd.DataFrame() if studies.variables is None else studies.variables
    found = {name: by_study(variables[[name]], labels, arms) for name in variables}
    usable = {name: column for name, column in found.items() if column is not None}
    # A term may multiply a variable by the treatment, but must otherwise be the variable itself.
    behind = {
        term: [name for name in usable if re.search(rf"(^|:|factor\(){re.escape(str(name))}", term)]
        for term in terms
    }
    if lacking := [term for term, names in behind.items() if not names]:
        raise varying_within_studies(lacking)
    names = dict.fromkeys(name for names in behind.values() for name in names)
    covariates = pd.concat([usable[name] for name in names], axis="columns")
    return replace(arms, covariates=as_covariates(covariates, terms))


def _design(
    table: pd.DataFrame, columns: Columns | None, grouping: list[str]
) -> tuple[pd.DataFrame, str | None]:
    """``study, treatment`` for each row, and the control if the table says which that is."""
    named = {k: v for k, v in (columns or {}).items() if k in ("study", "treatment")}
    own, added = table.loc[:, ~table.columns.duplicated(keep="last")], to_long_part(table)
    inner, outer = (_column_of(own, term) for term in (grouping[-2:] or ["", ""]))
    assumed = {"study": outer} if outer else {}
    if added is not None:
        own = own.assign(study=added["study"].to_numpy(), group=added["group"].to_numpy())
        assumed = {"study": "study", "treatment": "group"}
    elif is_longarm(table):
        own = table.loc[:, ~table.columns.duplicated()]
        assumed = {"study": "studlab", "treatment": "treat"}
    found = match_columns(own, {"treatment": LONG_NAMES["treatment"]}, assumed | named)
    treatment = found.get("treatment", inner)
    if "study" not in found or treatment is None:
        raise NoArmsError(
            "Each row here is one proportion, rate or mean, and no column says which study and "
            'treatment it is from. Name them with columns={"study": "...", "treatment": "..."}, '
            'or pool the rows with model="contrast".'
        )
    studies = study_labels(own, found["study"])
    treatments, reference = [label(cell) for cell in own[treatment].tolist()], None
    if added is not None and treatment == "group" and (first := _first_group(table, added)):
        treatments = [TREATED if name == first else CONTROL for name in treatments]
        reference = CONTROL
    if added is not None and "study" not in named:
        studies = _labels_before_to_long(table, studies)
    return pd.DataFrame({"study": studies, "treatment": treatments}), reference


def _first_group(table: pd.DataFrame, added: pd.DataFrame) -> str | None:
    """The numbered group that holds the arm which ``to.long()`` was given first, if that is sure.

    The factor's levels are 2, 1, so ``as.integer()`` reverses them. Numbers are therefore trusted
    only as far as the appended columns, which hold both arms in every row, bear them out.
    """
    groups = np.array([label(cell) for cell in added["group"].tolist()])
    if added["group"].dtype.kind not in "iuf" or len(set(groups)) != 2:
        return "1" if set(groups) == {"1", "2"} else None
    kind = "mean" if "mean" in added else "rate" if "ptime" in added else "binary"
    roles = (f"{ARM_COLUMNS[kind][0]}_{arm}" for arm in "tc")
    names = {role: WIDE_NAMES_OF[kind][role] for role in roles}
    given = _given_to_long(table)
    found = match_columns(given, names)
    if not names.keys() <= found.keys():
        return None
    treated, control = (given[found[name]].to_numpy() for name in names)
    own = added.iloc[:, 3 if "freq" in added else 2].to_numpy()
    rows = ~pd.isna(own) & (added["outcome"].map(label) == "1" if "freq" in added else True)
    fitting = [
        g for g in set(groups) if (own == np.where(groups == g, treated, control))[rows].all()
    ]
    return str(fitting[0]) if len(fitting) == 1 else None


def _given_to_long(table: pd.DataFrame) -> pd.DataFrame:
    """The columns of the table that ``to.long()`` was given, which come before its own."""
    return table.iloc[:, : np.flatnonzero(table.columns.str.fullmatch(r"study(\.\d)?"))[-1]]


def _column_of(table: pd.DataFrame, term: str) -> str | None:
    """The column behind a term of a formula, such as ``factor(trial)``."""
    return find_column(table, term.rpartition("(")[2].rstrip(")"))


def _labels_before_to_long(table: pd.DataFrame, studies: list[str]) -> list[str]:
    """Without slab=, to.long() numbers the studies; the table that it was given may name them."""
    if not all(name.isdigit() for name in studies) or "1" not in studies:
        return studies
    given = _given_to_long(table)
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
    for_one_study = in_one_study & (terms.groupby(arms["study"]).nunique() <= 1).all().to_numpy()
    return by_treatment, for_one_study
