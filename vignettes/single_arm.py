# %% [markdown]
# # Keeping single-arm studies
#
# Does group counselling help more people to stop smoking than self-help does? Of the trials
# collected by Hasselblad (1998), two compare them directly. Eight more tried one of the two against
# something else. A model of contrasts has to drop those eight; an arm-based model can use them.

# %%
from rpy2 import robjects

import pymetatip as mt

table = robjects.r("""
    subset(metadat::dat.hasselblad1998, trt %in% c("grp_counseling", "self_help"),
           c(study, trt, xi, ni))
""")
result = mt.tipping_point(table, reference="self_help")
print(result)
assert result.data["study"].nunique() == 10 and result.conclusion == "across"

# %% [markdown]
# A study with one arm is a dashed line: it could lie anywhere along it.

# %%
result.plot("risks")

# %% [markdown]
# Only the two-arm studies say anything about rho, so its posterior is close to its prior. That
# is just when to ask whether the conclusion depends on it.

# %%
result.plot()

# %% [markdown]
# Single-arm studies compare people who were not randomised against each other, so a referee will
# want the result without them.

# %%
varied = result.sensitivity("single_arm")
print(varied)
width = varied.summary["upper"] / varied.summary["lower"]
assert width[1] > width[0] and not varied.summary["changed"].any()

# %% [markdown]
# The two direct trials alone give much the same answer, with a slightly wider interval. With rho
# likely to be high, comparisons across trials count for little.
