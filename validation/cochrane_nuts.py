"""Compares quadrature with NUTS on 20 of the 500 Cochrane analyses, the oddest among them.

./run python -m validation.cochrane_nuts FOLDER

FOLDER is that of `validation.cochrane_verdicts`. Run it again to resume. It samples two fits of
each analysis, as a whole sweep by NUTS takes minutes.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import pymetatip as mt
from pymetatip.files import write_text
from pymetatip.models.arm.nuts import NutsModel
from pymetatip.sweep.anchors import FREE
from pymetatip.sweep.posterior import mc_error

from .cochrane_corpus import BY, COUNTS
from .models import problem_of

COUNT, RHO = 20, 0.9
ENDS = ["lower", "median", "upper"]
# With errors estimated from eight replicates each, 1 in 1,000 honest differences passes 4.1 of
# them (t, 14 degrees of freedom). Some 1,000 are compared, so the limit is wider.
MOST_ERRORS = 5


def oddness(table: pd.DataFrame) -> dict[str, float]:
    """For each way of being odd, a number that is largest in the oddest analysis."""
    a, n1, c, n2 = table[COUNTS].to_numpy().T
    logits = np.log((a + 0.5) / (n1 - a + 0.5)), np.log((c + 0.5) / (n2 - c + 0.5))
    return {
        "most studies": len(table),
        "most patients": (n1 + n2).sum(),
        "fewest patients": -(n1 + n2).sum(),
        "fewest events": -(a + c).sum(),
        "rarest events": -(a + c).sum() / (n1 + n2).sum(),
        "commonest events": (a + c).sum() / (n1 + n2).sum(),
        "most double zeros": (a + c == 0).sum(),
        "most unequal arms": abs(np.log(n1 / n2)).max(),
        "most unequal studies": (n1 + n2).max() / (n1 + n2).min(),
        "largest effect": abs(np.mean(logits[0] - logits[1])),
        "most varied effects": np.std(logits[0] - logits[1]),
        "most varied risks": np.std(logits[1]),
        "least varied risks": -np.std(logits[1]),
    }


def choose(tables: dict[tuple, pd.DataFrame], summary: pd.DataFrame) -> dict[tuple, str]:
    """The analyses to compare, each with the reason."""
    assessed = summary[summary["median"].notna()].set_index(BY).sort_index()
    scores = pd.DataFrame([oddness(tables[name]) for name in assessed.index], assessed.index)
    scores["most fragile"] = assessed["probability"]
    for draw in range(COUNT - scores.shape[1]):
        scores[f"random {draw + 1}"] = np.random.default_rng(draw).random(len(scores))
    chosen: dict[tuple, str] = {}
    for reason in scores:
        chosen[scores[reason].drop(list(chosen)).idxmax()] = reason
    return chosen


def largest_gaps(table: pd.DataFrame) -> list[float]:
    """The largest difference, in joint Monte Carlo errors, with rho free and with it at `RHO`."""
    fast = mt.tipping_point(table)
    equal_sds = fast.models.loc[fast.models["selected"], "sd"].item() == "equal"
    model = NutsModel(problem_of(table), equal_sds)
    fixed = float(model.parameter.to_line(RHO))
    sampled = model.posteriors({FREE: 2, fixed: 2})
    original = fast.original.set_index("measure")
    curve = fast.curve[np.isclose(fast.curve["rho"], RHO)].set_index("measure")
    gaps: dict[float, list[float]] = {FREE: [], fixed: []}
    for place, measure in enumerate(model.measures):
        if measure.predicts:
            continue
        working, row = measure.scale.working, original.loc[measure.name]
        ends = row[ENDS].to_numpy(float)
        # The curve has no errors of its own; those of the original result are about as large.
        errors = row[[f"mc_error_{end}" for end in ENDS]].to_numpy(float)
        own = (working(ends + errors / 1000) - working(ends)) * 1000
        for position, frame in ((FREE, original), (fixed, curve)):
            copies = sampled[position].summary[:, place]
            gap = working(frame.loc[measure.name, ENDS].to_numpy(float)) - copies[0]
            gaps[position] += list(abs(gap) / np.hypot(own, mc_error(copies)))
    return [float(np.max(found)) for found in gaps.values()]


def main(folder: Path) -> None:
    """Print a Markdown table, and fail if the methods disagree."""
    tables = dict(list(pd.read_csv(folder / "sample.csv").groupby(BY)))
    chosen = choose(tables, mt.load(folder / "review.json").summary)
    (folder / "nuts").mkdir(exist_ok=True)
    print(f"| Chosen for | Analysis | Studies | Largest gap, rho free | At rho = {RHO} |")
    print("| --- " * 5 + "|")
    failed = []
    for name in sorted(chosen, key=lambda name: len(tables[name])):
        title = " ".join(name)
        saved = folder / "nuts" / f"{title}.json"
        try:
            if not saved.exists():
                write_text(saved, json.dumps(largest_gaps(tables[name])))
        except mt.EngineError as error:
            failed.append(f"{title}: {error}")
            continue
        gaps = json.loads(saved.read_text())
        cells = [chosen[name], title, len(tables[name]), *(f"{gap:.1f}" for gap in gaps)]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
        if not all(gap <= MOST_ERRORS for gap in gaps):
            failed.append(f"{title}: the methods disagree")
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
