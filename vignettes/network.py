# %% [markdown]
# # A network of four treatments
#
# Hasselblad (1998) collected 24 trials of help to stop smoking: no contact, self-help, individual
# counselling and group counselling. Two trials have three arms. Which of the six comparisons
# depend on the correlation between a trial's arms?
#
# A table with three or more treatments is analysed as a network. It is sampled by NUTS, which
# takes some tens of seconds.

# %%
from rpy2 import robjects

import pymetatip as mt

trials = robjects.r("metadat::dat.hasselblad1998")
result = mt.tipping_point(trials, reference="no_contact", sd="equal")
print(result)

# %%
result.plot()

# %% [markdown]
# Both kinds of counselling beat no contact whatever rho is. The interval for self-help against no
# contact only just includes 1, and excludes it if rho is negative enough. That happens right at the
# end of rho's own interval, so the probability of 2 or 3% says more than the verdict's name.

# %%
odds = result.conclusions.query("measure == 'OR' and comparator == 'no_contact'")
odds = odds.set_index("treatment")
assert (odds.loc[["ind_counseling", "grp_counseling"], "verdict"] == "robust").all()
assert odds.loc["self_help", "conclusion"] == "across" and odds.loc["self_help", "probability"] > 0
result.plot("curves")

# %% [markdown]
# The event is quitting, and rank 1 is the lowest risk of it, so here the best treatment has rank 4.
# The order holds along the whole sweep.

# %%
best = result.ranks.query("rank == 4").dropna()
leaders = best.loc[best.groupby("rho")["probability"].idxmax(), "treatment"]
assert set(leaders) == {"grp_counseling"}
result.plot("ranks")
