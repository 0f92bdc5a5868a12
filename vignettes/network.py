# %% [markdown]
# # A network of four treatments
#
# Hasselblad (1998) collected 24 trials of help to stop smoking: no contact, self-help, individual
# counselling and group counselling. Two trials have three arms. Which of the six comparisons
# depend on the correlation between a trial's arms?
#
# A table with three or more treatments is analysed as a network. The event is quitting, so
# `small_values` says that a low risk of it is bad.

# %%
from rpy2 import robjects

import pymetatip as mt

trials = robjects.r("metadat::dat.hasselblad1998")
result = mt.tipping_point(trials, reference="no_contact", small_values="undesirable")
print(result)

# %%
result.plot()

# %% [markdown]
# Both kinds of counselling beat no contact whatever rho is. The interval for self-help against no
# contact only just includes 1, and excludes it if rho is negative enough. The data all but rule
# that out, though they put rho lower than most reviews do, as the result warns.

# %%
odds = result.conclusions.query("measure == 'OR' and comparator == 'no_contact'")
odds = odds.set_index("treatment")
assert (odds.loc[["ind_counseling", "grp_counseling"], "verdict"] == "robust").all()
assert odds.loc["self_help", "conclusion"] == "across" and result.verdict == "tips_outside"
result.plot("curves")

# %% [markdown]
# Group counselling is the likeliest to be best at every plausible value of rho.

# %%
best = result.ranks.query("rank == 1 and rho < 0.9")
leaders = best.loc[best.groupby("rho")["probability"].idxmax(), "treatment"]
assert set(leaders) == {"grp_counseling"}
result.plot("ranks")
