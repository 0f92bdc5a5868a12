"""Every metadat set with two-arm counts, through each way to fit it in metafor and meta.

``python -m validation.r_fits [FIT...]`` counts the readings that are right, refused or wrong.
"""

import functools
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pymetatip.errors import InputError
from pymetatip.sources.loading import load_arms, load_effects
from pymetatip.sources.r_fits.own_effects import NEAR

RIGHT, WRONG = "right", "WRONG"


@functools.cache
def recipes() -> Any:
    """The R environment of ``r_fits.R``."""
    from rpy2 import robjects

    environment = robjects.r("new.env()")
    robjects.r["source"](str(Path(__file__).with_suffix(".R")), local=environment)
    return environment


def outcomes(data_set: str, fit: str) -> dict[str, str]:
    """How the arms, and the effects, of one fit are read."""
    fitted, counts = recipes()["fitted_counts"](data_set, fit)
    if "character" in fitted.rclass:
        return dict.fromkeys(("arms", "effects"), "R cannot fit it")
    return {
        "arms": _outcome(lambda: _arms_are_right(fitted, np.array(counts))),
        "effects": _outcome(lambda: _effects_are_right(fitted)),
    }


def _outcome(is_right: Callable[[], bool]) -> str:
    try:
        return RIGHT if is_right() else WRONG
    except InputError as error:
        return f"refused: {error}"


def _arms_are_right(fitted: Any, counts: np.ndarray) -> bool:
    """Whether each study's counts are the raw ones. Frames of arms may have lost single arms."""
    arms = load_arms(fitted)
    found = np.stack([arms.by_study(name) for name in ("events", "n")], axis=-1)[:, ::-1]
    wanted = counts.reshape(-1, 2, 2)
    wanted = np.where(np.isnan(wanted).any(axis=2, keepdims=True), 0, wanted)
    if "data.frame" in fitted.rclass and "escalc" not in fitted.rclass:
        found, wanted = (x[(x[..., 1] > 0).all(axis=1)] for x in (found, wanted))
    found, wanted = (x[x.any(axis=(1, 2))].reshape(-1, 4).tolist() for x in (found, wanted))
    return sorted(found) == sorted(wanted)


def _effects_are_right(fitted: Any) -> bool:
    """Whether the effects, pooled at the fit's own tau, give its estimate."""
    from rpy2.robjects import FloatVector

    effects = load_effects(fitted)
    columns = (FloatVector(effects.table[name]) for name in ("yi", "vi"))
    exact = effects.fit is None or effects.fit.method in ("inverse variance", "Peto")
    return recipes()["distance_from_fit"](fitted, *columns)[0] <= (1e-6 if exact else NEAR)


def main(fits: list[str]) -> None:
    """Print the counts for each fit, and each cause of a refusal."""
    rows = [
        {"set": data_set, "fit": fit, "read": read, "outcome": outcome}
        for fit in fits or recipes()["count_fits"].names
        for data_set in recipes()["count_sets"].names
        for read, outcome in outcomes(data_set, fit).items()
    ]
    table = pd.DataFrame(rows)
    kind = table["outcome"].str.partition(":")[0]
    print(pd.crosstab(table["fit"], [table["read"], kind], margins=True).to_string(), end="\n\n")
    others = table[~kind.isin([RIGHT, "R cannot fit it"])]
    cause = others["outcome"].map(
        lambda text: re.sub(r'\(.*?\)|".*?"|-?\d[\d.e-]*', "_", text)[:90]
    )
    for (read, text), own in others.groupby(["read", cause]):
        print(
            f"{len(own)} x {read}: {text}\n    {', '.join((own['set'] + ' by ' + own['fit'])[:6])}"
        )
    sys.exit(int(kind.eq(WRONG).any()))


if __name__ == "__main__":
    main(sys.argv[1:])
