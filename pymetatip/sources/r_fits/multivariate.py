"""The linear model of a fit, as ``extract-multivariate.R`` copies it out."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ... import checks
from ...data.blocks import Cells, linked, nests_in
from ...data.columns import Columns
from ...data.effect_sizes import ARM_SCALE
from ...data.linear_model import Inference, LinearModel, OwnFit, check_size
from ...data.networks import arms_of_contrasts, network, row_comparisons
from ...data.random_terms import ONE_SD, RandomTerm
from ...data.targets import network_targets, outcome_targets
from ...errors import InputError
from ..network_tables import reference_first
from . import roles
from .random_effects import random_term
from .roles import Clues, Grouping

_COMMON_EFFECT = ("fixed", "fe", "ee", "ce")
_DIFFERENCE_OF = {of_arm: contrast for contrast, of_arm in ARM_SCALE.items()}
_NO_STUDIES = (
    "Nothing in this fit says which estimates come from the same study: it has no random effect "
    "for studies, its V is diagonal, and its data have no study column that we know. Name that "
    'with columns={"study": "..."}, after refitting with data= if need be.'
)


def fitted_model(
    found: dict[str, Any], columns: Columns | None, reference: str | None
) -> LinearModel:
    """The model that a fit used. It has not yet been proved to give the fit's own answer."""
    if not isinstance(columns, Mapping | None):
        raise InputError('columns must map our names to yours, such as {"study": "trial"}.')
    for name in columns or ():
        checks.choice("for a fit, each name in columns", name, ("study", "outcome"))
    if "contrasts" in found:
        if columns:
            raise InputError("A netmeta fit names its own studies. Leave columns= out.")
        return _netmeta_model(found, reference)
    check_size(found["X"])
    method = found["method"].lower()
    common = method in _COMMON_EFFECT or not found["terms"]
    terms = () if common else tuple(map(random_term, found["terms"]))
    within, rows = _symmetric(found["within"]), np.arange(len(found["y"]))
    clues = _clues(found, within, columns or {})
    unnamed = LinearModel(
        y=found["y"],
        within=within,
        x=found["X"],
        terms=terms,
        targets=outcome_targets(clues.x, clues.coefficients, 0 * rows, ["overall"]),
        study=rows,
        studies=list(clues.row_labels),
        sample=rows,
        outcome=0 * rows,
        outcomes=["overall"],
        measure=found.get("measure") or None,
        fit=_own_fit(found, "common" if common else method),
    )
    model = _with_roles(unnamed, clues, found, reference)
    return dataclasses.replace(model, inference=_inference(found, model))


def _symmetric(cells: np.ndarray) -> Cells:
    first, second = np.sort(cells[:, :2].astype(int) - 1).T
    _, kept = np.unique(first * (second.max() + 1) + second, return_index=True)
    kept = kept[cells[kept, 2] != 0]
    mirrored = kept[first[kept] != second[kept]]
    return Cells(
        np.append(first[kept], second[mirrored]),
        np.append(second[kept], first[mirrored]),
        cells[np.append(kept, mirrored), 2],
    )


def _clues(found: dict[str, Any], within: Cells, asked: Columns) -> Clues:
    groups, inner = [], []
    for term in found["terms"]:
        group = Grouping.coded(term["name"], term["group"])
        if group.repeats or (term["name"] and term.get("inner")):
            groups.append(group)
        if term.get("inner") and (own := random_term(term)).level.shape[1] == 1:
            inner.append(Grouping(term["inner"], own.level[:, 0], own.levels))
    if found.get("sample") is not None:
        groups.append(Grouping.coded("", found["sample"]))
    return Clues(
        x=found["X"],
        coefficients=list(found["names"]),
        data=pd.DataFrame() if found["data"] is None else found["data"],
        groups=groups,
        inner=inner,
        correlated=linked(len(found["y"]), within.first, within.second),
        row_labels=found["row_labels"],
        labelled=found["labelled"],
        asked=asked,
    )


def _with_roles(
    model: LinearModel, clues: Clues, found: dict[str, Any], reference: str | None
) -> LinearModel:
    """`model` with its studies, and with its outcomes or treatments as the quantities reported."""
    wide = found.get("outcome") is not None
    treatments = None if wide or "outcome" in clues.asked else roles.contrast_treatments(clues)
    study = roles.find_studies(clues, model.layout.block, treatments is not None)
    if (
        not wide
        and not treatments
        and (arms := roles.arm_treatments(clues, model.measure in _DIFFERENCE_OF))
    ):
        treatments, study = arms
        model = dataclasses.replace(model, measure=_DIFFERENCE_OF.get(model.measure or ""))
    if reference is not None and not treatments:
        raise InputError("reference= is for networks, and this fit is not one. Leave it out.")
    outcome = Grouping.coded("outcome", found["outcome"]) if wide else None
    if not wide and not treatments:
        outcome = roles.find_outcomes(clues, study.index if study else None)
    if study is None and outcome:
        raise InputError(_NO_STUDIES)
    study = study or Grouping("", model.study, model.studies)
    notes = []
    if treatments:
        names, signs, effects = _reordered(treatments, reference)
        targets = network_targets(names, signs, effects, study.index)
        outcome = Grouping("", *row_comparisons(names, signs))
        if signs.min() < 0 and not effects.any(axis=0).all():
            notes.append("The comparisons are those where the fit's other moderators are 0.")
    elif outcome:
        targets = outcome_targets(model.x, clues.coefficients, outcome.index, outcome.labels)
        if outcome.name not in ("", "outcome", clues.asked.get("outcome")):
            notes.append(
                f'The levels of "{outcome.name}" were taken as the outcomes; '
                'columns={"outcome": "..."} chooses another column.'
            )
    else:
        targets, outcome = model.targets, Grouping("", model.outcome, model.outcomes)
    evident = study.name in ("", clues.asked.get("study")) or (
        study in clues.groups and roles.study_like([study])
    )
    if study.repeats and not evident:
        notes.append(
            f'Each "{study.name}" was taken as a study; columns={{"study": "..."}} chooses another '
            "column."
        )
    model = dataclasses.replace(
        model,
        targets=targets,
        study=study.index,
        studies=study.labels,
        outcome=outcome.index,
        outcomes=outcome.labels,
        notes=tuple(notes),
    )
    return dataclasses.replace(model, sample=_samples(model, clues, found))


def _samples(model: LinearModel, clues: Clues, found: dict[str, Any]) -> np.ndarray:
    """Which estimates share participants: those that V correlates, or else a study's."""
    if found.get("sample") is not None:
        return found["sample"]["index"] - 1
    says = clues.correlated.max() + 1 < len(model.y)
    if (
        says
        and not model.is_grid
        and not (model.is_network and nests_in(clues.correlated, model.study))
    ):
        return clues.correlated
    inner = roles.study_like([each for each in clues.groups if nests_in(each.index, model.study)])
    return inner.index if inner and "study" not in clues.asked else model.study


def _reordered(treatments: roles.Treatments, reference: str | None) -> roles.Treatments:
    names, signs, effects = treatments
    first = 0 if reference is None else names.index(checks.choice("reference", reference, names))
    order = [first, *(t for t in range(len(names)) if t != first)]
    return roles.Treatments([names[t] for t in order], signs[:, order], effects[order])


def _own_fit(found: dict[str, Any], method: str) -> OwnFit:
    inflation = 1 if found.get("sandwich") else found.get("inflation") or 1
    return OwnFit(
        package=found["package"],
        method=method,
        coefficients=found["coefficients"],
        vcov=found["vcov"],
        level=found.get("level") and round(found["level"], 12),
        adjustment=found.get("sandwich") or ("" if abs(inflation - 1) < 1e-9 else "Knapp-Hartung"),
        inflation=inflation,
    )


def _inference(found: dict[str, Any], model: LinearModel) -> Inference:
    if found.get("df") is None:
        return Inference()
    # A combination of coefficients has the fewest degrees of freedom among them, as in predict().
    df = np.where(model.targets.matrix != 0, found["df"], np.inf).min(axis=1)
    if not found["sandwich"]:
        return Inference(df)
    cluster = Grouping.coded("", found["cluster"]).index if found["cluster"] else model.study
    return Inference(df, cluster, corrected=found["sandwich"] != "CR0")


def _netmeta_model(found: dict[str, Any], reference: str | None) -> LinearModel:
    contrasts, tau = found["contrasts"], found["tau"]
    treatments, notes = reference_first(contrasts, reference or found["reference"] or None)
    studies = arms_of_contrasts(contrasts.assign(vi=contrasts["sei"] ** 2), tau)
    model = network(studies, treatments, found["measure"] or None, notes)
    reference_at, *others = (list(found["treatments"]).index(name) for name in treatments)
    apart = found["errors"] ** 2
    own = apart[others, reference_at]
    fit = OwnFit(
        package=found["package"],
        method=found["method"].lower(),
        coefficients=found["effects"][others, reference_at],
        vcov=(own[:, None] + own - apart[np.ix_(others, others)]) / 2,
        level=found["level"],
    )
    pattern = ONE_SD._replace(fixed_sd=np.array([tau])) if found["preset"] else ONE_SD
    term: RandomTerm = dataclasses.replace(
        model.terms[0], pattern=pattern, fitted=tau**2 * np.eye(len(treatments))
    )
    return dataclasses.replace(model, fit=fit, terms=(term,))
