# %% [markdown]
# # The paper's two examples
#
# Han et al. (2024) asked whether two results of a review of coronavirus transmission (Chu et al.
# 2020) depend on the correlation between a study's two arms, which few studies pin down. We repeat
# both analyses, with the paper's priors and its approximation to the marginal risks, and then see
# what the default priors make of them.
#
# ## Physical distance and MERS
#
# Eight studies, of which four saw no infection at all. They stay in the analysis.

# %%
import pandas as pd

import pymetatip as mt

mers = mt.tipping_point(mt.example("mers"), priors="paper", marginal="paper")
print(mers)

# %% [markdown]
# The interval includes 1. But had rho been known to be 0.93 or more, it would not, and the data
# find such values quite plausible. The hatching shows where.

# %%
mers.plot()

# %% [markdown]
# The estimate itself hardly moves over the plausible values, drawn thick.

# %%
mers.plot("change")

# %% [markdown]
# ## Masks in health care
#
# With 26 studies rho is far better known, and the conclusion tips only at values that the data
# rule out.

# %%
masks = mt.tipping_point(mt.example("masks"), priors="paper", marginal="paper")
print(masks)
masks.plot()

# %% [markdown]
# ## Beside the published figures

# %%
tips = mers.ranges.iloc[0]
rho = masks.original.set_index("measure").loc["rho", "median"]
chosen = [result.models.query("selected")["sd"].item() for result in (mers, masks)]
rows = [
    ("MERS: SDs", "equal", chosen[0]),
    ("MERS: tips from", "0.93 to 0.99", f"{tips['start']:.2f} to {tips['end']:.2f}"),
    ("MERS: probability", "17.3%", f"{tips['probability']:.1%}"),
    ("Masks: SDs", "unequal", chosen[1]),
    ("Masks: rho", "about 0.9", f"{rho:.2f}"),
    ("Masks: where it tips", "outside rho's interval", masks.verdict),
]
print(pd.DataFrame(rows, columns=["", "published", "here"]).to_string(index=False))
assert chosen == ["equal", "unequal"]
assert round(tips["start"], 2) == 0.93 and abs(tips["probability"] - 0.173) < 0.01
assert round(rho, 1) == 0.9 and masks.verdict == "tips_outside"

# %% [markdown]
# The paper's range starts on its grid of 0.01. Ours starts between grid values, just above 0.93, so
# a little less probability lies beyond it.
#
# ## Under the default priors
#
# The paper's priors find a negative rho as likely as a positive one, and an SD of 9 as likely as 1.
# In real reviews neither is so, and [the defaults](../docs/priors.md) were learnt from those.

# %%
usual = {name: mt.tipping_point(mt.example(name)) for name in ("mers", "masks")}
print(usual["mers"])
usual["mers"].plot()

# %% [markdown]
# For MERS the interval is much narrower, and still just includes 1. Under either set of priors it
# would exclude 1 if rho were high, and so is fragile. For masks the data outweigh both, and the
# verdict stays.

# %%
assert mers.conclusion == usual["mers"].conclusion == "across"
assert mers.verdict == usual["mers"].verdict == "fragile"
assert usual["masks"].verdict == masks.verdict
