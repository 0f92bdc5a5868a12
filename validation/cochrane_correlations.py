"""Remakes the percentiles that the package ships, and the figure of them in the manual.

./run python -m validation.cochrane_correlations
"""

from pathlib import Path

import pandas as pd

from pymetatip.data.observed import CORRELATIONS, logit_correlation
from pymetatip.plots.canvas import render
from pymetatip.plots.studies import draw_correlations
from pymetatip.sources.loading import load_arms

from .cochrane_corpus import distinct_analyses

FEWEST = [6, 7, 8, 9, 10, 12, 15, 20, 30]
PERCENTILES = [5, 25, 50, 75, 95]
FIGURE = Path(__file__).resolve().parents[1] / "docs" / "figures" / "cochrane-correlations.svg"
CREDIT = """\
# Percentiles of the correlation between arm logits, made by validation/cochrane_correlations.py.
# Derived from Pairwise70, (c) 2025 Mahmood Arai, MIT (GitHub mahmood789/Pairwise70, 5230e0e).
# The counts behind them are the work of each Cochrane review's authors.
"""


def main() -> None:
    """Write the table and the figure."""
    tables = [table for table in distinct_analyses() if len(table) >= FEWEST[0]]
    found = pd.DataFrame([logit_correlation(load_arms(t)) for t in tables], columns=["k", "r"])
    found = found[found["k"] >= FEWEST[0]].dropna()
    groups = found["r"].groupby(pd.cut(found["k"], [*FEWEST, 10**6], right=False, labels=FEWEST))
    table = pd.DataFrame(
        {"analyses": groups.size()} | {f"p{p}": groups.quantile(p / 100) for p in PERCENTILES}
    )
    text = table.rename_axis("fewest_studies").to_csv(float_format="%.3f")
    Path(str(CORRELATIONS)).write_text(CREDIT + text, encoding="utf-8")
    render(draw_correlations, None, FIGURE)
    print(text, f"{len(found)} analyses, median {found['r'].median():.3f}", sep="")


if __name__ == "__main__":
    main()
