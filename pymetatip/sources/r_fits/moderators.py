"""An R fit's moderators or subgroups, and the study-level variables behind them."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.cells import label
from ...data.covariates import study_covariates
from ...data.tables import Moderators, Source
from ...errors import InputError
from ...results.text import listing
from .estimates import single_tau2
from .studies import Studies

INTERCEPT = "intrcpt"


def rows_in_model(studies: Studies, labels: list[str], notes: list[str]) -> np.ndarray:
    """Whether each row stays: one that the fit could not use for a lasting reason does not."""
    kept, fit = np.ones(len(labels), bool), studies.fit
    reasons = {}
    if fit and fit.design is not None:
        reasons["lacking a moderator"] = fit.design.isna().any(axis="columns").to_numpy()
    if fit and fit.users_weights and fit.weights is not None and studies.yi is not None:
        reasons["having no weight"] = ~(fit.weights > 0) & np.isfinite(studies.yi)
    if studies.kind == "mean" and studies.arms is not None and fit:
        reasons["having an SD of 0"] = (studies.arms[:, 1] <= 0).any(axis=0) & ~fit.pooled
    for reason, rows in reasons.items():
        if (rows & kept).any():
            names = dict.fromkeys(np.array(labels)[rows & kept])
            notes.append(f"Left out, as in the R fit, {reason}: {listing(names, 50)}.")
        kept &= ~rows
    return kept


def with_moderators[AnySource: Source](
    source: AnySource, studies: Studies, labels: list[str]
) -> AnySource:
    """`source` with the moderators of a fit whose rows have these study `labels`."""
    if studies.covariates is not None:
        return with_asked_covariates(source, studies, labels)
    if (found := _of_each_row(studies)) is None:
        return source
    design = by_study(found.design, labels, source)
    terms = [studies.subgroup] if found.subgroup else [t for t in found.design if t != INTERCEPT]
    if design is None:
        raise varying_within_studies(terms)
    variables = None if studies.variables is None else by_study(studies.variables, labels, source)
    notes = source.notes
    if found.subgroup and found.tau2 is None:
        notes += ("The R fit has a tau for each subgroup. Here they share their heterogeneity.",)
    if found.subgroup:
        design = design.loc[:, design.any()]
        if design.shape[1] < 2:
            return source
        shown = found.coefficients[found.coefficients["term"].isin(design.columns)]
        found = replace(found, coefficients=shown.reset_index(drop=True))
        groups = pd.Categorical(design.idxmax(axis="columns"), design.columns)
        covariates = pd.DataFrame({found.subgroup: groups}, index=design.index)
    else:
        covariates = _behind(design, variables, studies)
    return replace(
        source,
        moderators=replace(found, design=design),
        covariates=covariates,
        notes=notes,
    )


def with_asked_covariates[AnySource: Source](
    source: AnySource, studies: Studies, labels: list[str]
) -> AnySource:
    """`source` with the user's ``covariates=``, which replace any moderators of the fit."""
    if studies.covariates is None:
        return source
    if studies.data is None and len(studies.covariates):
        raise InputError(
            "This fit keeps no data in which to find covariates=. Refit it with data=."
        )
    spelt = {name.casefold(): name for name in source.table["study"]}
    owners = [spelt.get(name.casefold(), name) for name in labels]
    table = pd.DataFrame() if studies.data is None else studies.data
    found = study_covariates(table, owners, studies.covariates, source.table["study"])
    notes = source.notes
    if studies.subgroup_fits or (studies.fit and studies.fit.design is not None):
        notes += ("covariates= takes the place of the R fit's moderators.",)
    return replace(source, covariates=found, notes=notes)


def by_study(frame: pd.DataFrame, labels: list[str], source: Source) -> pd.DataFrame | None:
    """The row of `frame` for each study in `source`; None if a study's own rows differ."""
    studies = pd.Index(source.table["study"].unique(), name="study")
    groups = frame.groupby(np.array([name.casefold() for name in labels]))
    if (groups.nunique() > 1).any(axis=None):
        return None
    return groups.first().loc[[name.casefold() for name in studies]].set_axis(studies)


def as_covariates(variables: pd.DataFrame, terms: Iterable[str]) -> pd.DataFrame:
    """Numbers, or categories with R's baseline first where the model's `terms` treat them so."""
    terms, covariates = list(terms), {}
    for name, column in variables.items():
        own = [term for term in terms if str(name) in term]
        if column.dtype.kind in "iuf" and not any("factor(" in term for term in own):
            covariates[name] = column.astype(float)
            continue
        cells = [str(x).upper() if isinstance(x, bool) else label(x) for x in column.tolist()]

        # A level's term ends in its name, and the baseline has none.
        coded = [x for term in own for x in set(cells) if term.endswith((f"{name}{x}", f"){x}"))]
        levels = list(dict.fromkeys([*sorted(set(cells) - set(coded)), *coded]))
        covariates[name] = pd.Series(pd.Categorical(cells, levels), column.index)
    return pd.DataFrame(covariates)


def varying_within_studies(terms: Iterable[str]) -> InputError:
    """For moderators that no model here can take."""
    return InputError(
        f"The R fit has moderators ({listing(terms)}) that are not columns of its data with one "
        "value for each study, as a covariate here must be. Refit without them, or name such "
        "columns with covariates=."
    )


def _of_each_row(studies: Studies) -> Moderators | None:
    if studies.subgroup_fits:
        assert studies.variables is not None
        fits, groups = list(studies.subgroup_fits.values()), studies.variables["subgroup"]
        design = pd.DataFrame({label(name): groups == name for name in studies.subgroup_fits})
    elif studies.fit and studies.fit.design is not None:
        fits, design = [studies.fit], studies.fit.design
    else:
        return None
    ends = np.hstack([[fit.coefficients, fit.lower, fit.upper] for fit in fits]).astype(float)
    coefficients = pd.DataFrame(ends.T, columns=["estimate", "lower", "upper"])
    coefficients.insert(0, "term", design.columns)
    return Moderators(
        design.astype(float),
        coefficients,
        fits[0].description,
        single_tau2(*fits),
        studies.subgroup,
    )


def _behind(design: pd.DataFrame, variables: pd.DataFrame | None, studies: Studies) -> pd.DataFrame:
    """The variables, if their main effects are the fit's model; or else the model's own columns."""
    if variables is not None and variables.notna().all(axis=None):
        covariates = as_covariates(variables, design.columns)
        main_effects = pd.get_dummies(covariates).to_numpy(float)
        if _rank(main_effects) == _rank(design) == _rank(main_effects, design):
            return covariates.rename(columns={".subgroup": "subgroup"})  # as metareg calls it
    own = design.drop(columns=INTERCEPT, errors="ignore")
    own = own.rename(columns={"mods": studies.named_in_call.get("mods", "mods")})
    # Without an intercept, the columns for a factor's levels add up to one.
    independent = [
        i for i in range(own.shape[1]) if _rank(own.iloc[:, : i + 1]) > _rank(own.iloc[:, :i])
    ]
    return own.iloc[:, independent]


def _rank(*parts: pd.DataFrame | np.ndarray) -> int:
    """How many independent ways the columns have to differ between studies."""
    columns = np.hstack([np.asarray(part, float) for part in parts])
    columns = columns[:, np.ptp(columns, axis=0) > 0]
    standard = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    return int(np.linalg.matrix_rank(standard, rtol=1e-9)) if columns.size else 0
