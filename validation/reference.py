"""Accuracy against the reference posteriors: ``python -m validation.reference [SEEDS]``."""

import json
import sys

import numpy as np
import pandas as pd

import pymetatip as mt
from benchmarks.harness import SHARED

LIMITS = ("lower", "median", "upper")


def cases(name: str = "tipping") -> list[dict]:
    """The reference cases under the paper's priors, or the "informative" ones."""
    return json.loads((SHARED / "reference" / f"{name}.json").read_text())


def case_data(case: dict) -> pd.DataFrame:
    """The counts that a case names."""
    if "file" in case:
        return pd.read_csv(SHARED.parent / case["file"])
    counts = pd.read_csv(SHARED / "data" / "cochrane_binary.csv.gz")
    own = (counts["review"] == case["review"]) & (counts["analysis"] == case["analysis"])
    return counts[own].drop(columns=["review", "analysis"])


def errors_in_bands(case: dict, seed: int, marginal: str = "exact") -> np.ndarray:
    """How far each of our values is from the reference; 3 stands for any beyond two bands."""
    options = {"link": case["link"], "sd": case["sd"], "marginal": marginal}
    result = mt.tipping_point(
        case_data(case), priors=case.get("priors", "paper"), seed=seed, **options
    )
    errors = []
    for point in case["points"]:
        free = point["rho"] is None
        rows = result.original if free else result.curve[result.curve["rho"] == point["rho"]]
        ours = rows.set_index("measure")
        for name, limits in point["measures" if marginal == "exact" else "measures_paper"].items():
            errors += [np.interp(ours.loc[name, k], limits[k], range(-2, 3), -3, 3) for k in LIMITS]
    return np.abs(errors)


if __name__ == "__main__":
    seeds = range(1, 1 + int(sys.argv[1] if sys.argv[1:] else 3))
    for case in cases() + cases("informative"):
        errors = np.array([errors_in_bands(case, seed) for seed in seeds])
        print(
            f"{case.get('file') or case['review']} {case['sd']} {case['link']}: root mean square "
            f"{np.sqrt(np.mean(errors**2)):.2f} bands, worst {errors.max():.2f}, least share "
            f"within one {(errors <= 1).mean(axis=1).min():.3f}",
            flush=True,
        )
