"""The treatments in each row of a pairwise() table, or of a fit to one."""

import numpy as np
import pandas as pd

from ...data.cells import label
from ...data.columns import key
from ...data.effect_sizes import CONTRASTS
from ...data.names import CONTROL_NAMES
from ...errors import InputError
from .arm_columns import Reading
from .effect_proof import KINDS, could_give, gives
from .studies import Studies, Values

# A table of rates may have n too, so counts come last.
_COLUMNS = {"rate": ("event", "time"), "mean": ("mean", "sd", "n"), "binary": ("event", "n")}


def compared(studies: Studies, arms: Values | None) -> np.ndarray:
    """The names of each row's first and second arm, which meta or the user may have exchanged."""
    exchanged = _exchanged(studies, arms)
    if exchanged is None:
        raise InputError(
            "Cannot tell which of treat1 and treat2 this fit took as the control. Fit it from "
            "columns of the pairwise object, or give that object itself."
        )
    return np.where(exchanged, _names(studies)[::-1], _names(studies))


def is_exchanged(studies: Studies, treatments: np.ndarray) -> np.ndarray:
    """Where the first of `treatments` is the table's ``treat2``."""
    return treatments[0] != _names(studies)[0]


def own_arms(studies: Studies) -> tuple[str, Reading] | None:
    """The kind and the arms in pairwise()'s own columns, if they are those behind ``yi``."""
    table, exchanged = _table(studies), _exchanged(studies, None)
    if exchanged is None:
        return None
    for kind, names in _COLUMNS.items():
        columns = [[f"{name}{side}" for name in names] for side in (1, 2)]
        if not all(name in table and table[name].dtype.kind in "iuf" for name in np.ravel(columns)):
            continue
        arms = np.array([table[side].to_numpy(float).T for side in columns])
        arms = np.where(exchanged, arms[::-1], arms)
        if studies.yi is None:
            return kind, Reading({}, arms, "GEN")
        corrections = [table[["incr1", "incr2"]].to_numpy(float).T] if "incr2" in table else []
        for measure in CONTRASTS[kind] if studies.measure == "GEN" else [studies.measure]:
            if KINDS.get(measure) == kind and measure != "SMD":
                fits = gives(measure, arms, studies.yi, corrections)
                if (fits | could_give(measure, arms, studies.yi) | ~np.isfinite(studies.yi)).all():
                    return kind, Reading({}, arms, measure)
    return None


def study_names(studies: Studies) -> list[str]:
    """The study of each row."""
    return [label(cell) for cell in _table(studies)["studlab"].tolist()]


def reference_group(studies: Studies, names: list[str], notes: list[str]) -> str | None:
    """The control that the object names, unless a treatment is called a control."""
    reference = label(studies.reference)
    # pairwise() picks a reference.group of its own if given none.
    if reference not in names or sum(key(name) in CONTROL_NAMES for name in names) == 1:
        return None
    notes.append(f'"{reference}", the reference.group, is the control; reference= changes it.')
    return reference


def sole_control(treatments: np.ndarray) -> str | None:
    """The second arm, if every row compares the same treatments the same way round."""
    return str(treatments[1, 0]) if (treatments == treatments[:, :1]).all() else None


def _table(studies: Studies) -> pd.DataFrame:
    assert studies.data is not None
    return studies.data


def _names(studies: Studies) -> np.ndarray:
    return np.array([list(map(label, _table(studies)[f"treat{i}"].tolist())) for i in (1, 2)])


def _exchanged(studies: Studies, arms: Values | None) -> np.ndarray | None:
    """The rows whose first arm is ``treat2``, if the table's columns settle that."""
    table, first = _table(studies), _names(studies)[0]
    if studies.yi is None:
        return np.zeros(len(first), bool)
    numeric = {str(n): c.to_numpy(float) for n, c in table.items() if c.dtype.kind in "iuf"}
    pairs = [
        np.array([numeric[name], numeric[other]])
        for name in numeric
        if (other := "2".join(name.rsplit("1", 1))) != name and other in numeric
    ]
    evidence = [] if arms is None else [(values, pairs) for values in arms.swapaxes(0, 1)]
    if arms is None and studies.pairwise_yi is not None:
        effects = [np.array([y, -y], float) for y in (studies.yi, studies.pairwise_yi)]
        evidence.append((effects[0], effects[1:]))
    # meta puts the reference.group second, and a user may exchange every row.
    ways = np.unique(
        [first != first, first == first, *(first == name for name in set(first))], axis=0
    )
    support = [
        sum(
            any(np.allclose(np.where(way, p[::-1], p), seen, equal_nan=True) for p in candidates)
            for seen, candidates in evidence
        )
        for way in ways
    ]
    best = ways[np.equal(support, max(support))]
    return best[0] if max(support) and len(best) == 1 else None
