# %% [markdown]
# # How slowly rho is learnt
#
# Han et al. (2024) simulated studies of 50 people an arm, with means 0 and 0.5 on the logit scale,
# SDs of 1 and a correlation of 0.7, and analysed the first 5, 10, 15, 20, 30 and 50. We do the
# same, with their priors, on a random draw of our own.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import pymetatip as mt

rng = np.random.default_rng(2024)
logits = rng.multivariate_normal([0, 0.5], [[1, 0.7], [0.7, 1]], 50, method="cholesky")
events = rng.binomial(50, 1 / (1 + np.exp(-logits)))
trials = pd.DataFrame({"events_c": events[:, 0], "n_c": 50, "events_t": events[:, 1], "n_t": 50})

results = {
    studies: mt.tipping_point(trials[:studies], sd="equal", rho=(0, 0.9), priors="paper")
    for studies in (5, 10, 15, 20, 30, 50)
}
rho = pd.DataFrame(
    {
        studies: result.original.set_index("measure").loc["rho", ["lower", "median", "upper"]]
        for studies, result in results.items()
    }
).T
print(rho.round(3))

# %%
figure, axes = plt.subplots(figsize=(5, 3), layout="constrained")
axes.vlines(rho.index, rho["lower"], rho["upper"], color="black")
axes.plot(rho["median"], "ko")
axes.axhline(0.7, linestyle="--")
axes.set(xlabel="Studies", ylabel="rho, with its 95% interval", ylim=(-1, 1))

width = rho["upper"] - rho["lower"]
assert width[5] > 1 and 0.25 < width[50] < 0.5
assert rho.loc[50, "lower"] < 0.7 < rho.loc[50, "upper"]

# %% [markdown]
# On the paper's draw the interval narrowed from (-0.382, 0.973) to (0.413, 0.807). Here too, five
# studies leave even the sign of rho open, and fifty still leave a wide range. Half of Cochrane's
# meta-analyses have four studies or fewer.
