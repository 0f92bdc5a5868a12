# %% [markdown]
# # A whole review
#
# A review holds many meta-analyses, and a referee may ask which of their conclusions rest on the
# between-arm correlation. Here are four, from Linde et al. (2015), on drugs for depression in
# primary care. R's metadat has the trials, with up to three arms on a row.

# %%
import tempfile
from pathlib import Path

import pandas as pd
from rpy2 import robjects

import pymetatip as mt

scratch = tempfile.TemporaryDirectory()
folder = Path(scratch.name)
robjects.r["write.csv"](robjects.r("metadat::dat.linde2015"), str(folder / "trials.csv"))
trials = pd.read_csv(folder / "trials.csv")
trials["study"] = trials["author"] + " " + trials["year"].astype(str)

# %% [markdown]
# We want one long table: a row for each arm, with columns that tell the meta-analyses apart. A
# Cochrane review needs no such step, as `run_review` reads RevMan files and data packages.

# %%
arms = pd.wide_to_long(trials, ["treatment", "n", "resp", "loss"], i="id", j="arm").reset_index()
parts = []
for drug in ["Hypericum", "TCA"]:
    for outcome, column in {"Response": "resp", "Dropout": "loss"}.items():
        part = arms[arms["treatment"].isin([drug, "Placebo"])].dropna(subset=column)
        part = part[part.groupby("id")["treatment"].transform("nunique") == 2]
        part = part[["study", "treatment", "n"]].assign(events=part[column])
        parts.append(part.assign(comparison=drug, outcome=outcome))
table = pd.concat(parts).sort_values(["comparison", "outcome", "study"])
print(table.head(4).to_string(index=False))

# %% [markdown]
# One call analyses them all, on every core. `reports=False` saves the time of drawing a report of
# each. If the run is interrupted, the same call goes on from where it stopped.

# %%
review = mt.run_review(
    table,
    by=["comparison", "outcome"],
    reference="Placebo",
    out=folder / "review",
    reports=False,
    progress=False,
)
print(review)
summary = review.summary.set_index(["comparison", "outcome"])
assert summary["studies"].tolist() == [9, 8, 9, 10]
assert summary["verdict"].tolist() == ["fragile", "tips_outside", "tips_outside", "robust"]

# %% [markdown]
# Both St John's wort (Hypericum) and tricyclics (TCA) beat placebo on response, and would lose that
# only at correlations that the data all but rule out. St John's wort shows no clear effect on
# dropout, but would show fewer dropouts if rho were above about 0.97, which is plausible.
#
# The folder has the summary as CSV and Excel, an overview page, and each whole result. Load the
# most fragile one to look closer.

# %%
assert abs(summary.loc[("Hypericum", "Dropout"), "tipping_start"] - 0.97) < 0.01
assert abs(summary.loc[("Hypericum", "Dropout"), "median"] - 0.69) < 0.02
tip = mt.load(next(folder.glob("review/results/hypericum-dropout-*.json")))
tip.plot()
tip.plot("forest")

# %% [markdown]
# The review comes with text for the paper, as each analysis does.

# %%
print(*review.paragraphs().values(), sep="\n\n")
scratch.cleanup()
