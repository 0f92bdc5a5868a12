"""The rules that turn borrowing of strength into a verdict."""

import numpy as np
import pandas as pd

from ..results.measures import quantity

MODEST, SUBSTANTIAL = 5, 20
"""The BoS, in percent, at which each rating starts. The cut-offs are ours, not the papers'."""
CUT_OFFS = (
    f"The cut-offs are ours: under {MODEST}% is negligible, {MODEST}% to {SUBSTANTIAL}% modest, "
    f"over {SUBSTANTIAL}% substantial."
)
NOTHING_TO_BORROW = "nothing_to_borrow"


def rating(bos: float) -> str:
    """A BoS in one word."""
    return "negligible" if bos < MODEST else "modest" if bos <= SUBSTANTIAL else "substantial"


def overall(summary: pd.DataFrame) -> str:
    """By the largest BoS, unless every estimate measures every quantity directly."""
    direct = (summary["evidence"] == "direct").all()
    return NOTHING_TO_BORROW if direct else rating(summary["bos"].max())


def nulls(slope: np.ndarray, measure: str | None) -> np.ndarray:
    """No effect for each quantity, on the fit's scale; NaN where nothing means that."""
    return np.where(slope | (quantity(measure).null is not None), 0, np.nan)


def conclusion_changes(joint: pd.DataFrame, alone: pd.DataFrame, measure: str | None) -> np.ndarray:
    """Whether each quantity's two intervals lie differently with respect to no effect."""
    null = nulls(joint["slope"].to_numpy(), measure)
    sides = [(fit["lower"] > null).astype(int) - (fit["upper"] < null) for fit in (joint, alone)]
    return ((sides[0] != sides[1]) & alone["lower"].notna()).to_numpy()
