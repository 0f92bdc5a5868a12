# %% [markdown]
# # Borrowing of strength between two binary outcomes
#
# In trials of St John's wort (hypericum) for depression, a patient in remission has usually also
# responded. When one outcome is a subset of the other, the counts alone give the within-study
# correlations. The data are the placebo-controlled trials in Linde et al. (2015), from R's metadat.

# %%
import numpy as np
from rpy2 import robjects

import pymetatip as mt

counts = robjects.r("""
    trials <- metadat::dat.linde2015
    arm <- function(name, column) {
      position <- apply(trials[paste0("treatment", 1:3)], 1, match, x = name)
      as.matrix(trials[paste0(column, 1:3)])[cbind(seq_along(position), position)]
    }
    outcome <- function(name, column) data.frame(
      study = paste(trials$author, trials$year), outcome = name,
      events_t = arm("Hypericum", column), n_t = arm("Hypericum", "n"),
      events_c = arm("Placebo", column), n_c = arm("Placebo", "n")
    )
    na.omit(rbind(outcome("response", "resp"), outcome("remission", "remi")))
""")
result = mt.borrowing_of_strength(counts, method="common", relation="subset")
print(result.counts.to_string(index=False))

# %% [markdown]
# The estimates are log odds ratios, and each trial has its own correlation.

# %%
print(result.data.round(2).to_string(index=False))
print(result)
assert list(result.summary["studies"]) == [9, 8]
assert list(result.summary["bos"].round(1)) == [1.5, 7.7]

# %% [markdown]
# Remission borrows most from the one trial that reports response alone, and response has
# almost nothing to gain.

# %%
result.plot("weights")
assert result.weights["study"][result.weights["borrowed"].idxmax()] == "Koenig 1993"
print(np.exp(result.summary.set_index("outcome")[["estimate", "lower", "upper"]]).round(2))

# %% [markdown]
# ## Random effects, and other scales
#
# BoS belongs to a model and a scale, so compute it for the one that you will report.

# %%
for method, measure in (("reml", "OR"), ("common", "RR"), ("common", "RD")):
    summary = mt.borrowing_of_strength(counts, method, relation="subset", measure=measure).summary
    print(method, measure, summary["bos"].round(1).tolist())

# %% [markdown]
# ## When a trial has the same counts for both
#
# Its correlation is then 1, and becomes 0.99. That one trial can carry most of the BoS. Suppose
# that every responder in the first trial had also been in remission:

# %%
altered = result.counts.copy()
first = altered["study"] == altered["study"][0]
altered.loc[first, ["events_t", "events_c"]] = altered.loc[0, ["events_t", "events_c"]].tolist()
capped = mt.borrowing_of_strength(altered, method="common", relation="subset")
print(capped)
assert capped.cap["bos_change"].min() < -5

# %% [markdown]
# Counts that contradict the stated relation are refused, and the message names the trials.

# %%
try:
    mt.borrowing_of_strength(counts, relation="exclusive")
except mt.InputError as error:
    print(error)
