# %% [markdown]
# # Borrowing of strength from a fitted model
#
# Riley et al. (2003) collected 81 studies of the MYCN gene in neuroblastoma. Only 17 give a log
# hazard ratio for both disease-free survival (DFS) and overall survival (OS). A bivariate
# meta-analysis lets each outcome use the other's studies. How much does that gain?
#
# We fit the model as a metafor user would. The within-study correlations were not reported, so we
# assume 0.8.

# %%
from rpy2 import robjects

import pymetatip as mt

fit = robjects.r("""
    riley <- metadat::dat.riley2003
    V <- metafor::vcalc(vi, cluster = study, obs = outcome, rho = 0.8, data = riley)
    metafor::rma.mv(yi, V, mods = ~ outcome - 1, random = ~ outcome | study, struct = "UN",
                    data = riley)
""")
result = mt.borrowing_of_strength(fit)
print(result)
assert list(result.summary["bos"].round(1)) == [22.0, 16.1]

# %% [markdown]
# About a fifth of the precision for DFS comes from OS. The weights show where: a study that does
# not report an outcome has only borrowed weight in it.

# %%
result.plot("weights")
borrowed = result.weights.groupby("outcome")["borrowed"].sum()
assert abs(borrowed["DFS"] - result.summary["bos"][0]) < 1e-6

# %% [markdown]
# The estimates barely move, and their intervals narrow.

# %%
result.plot("forest")
print(result.univariate.round(2))

# %% [markdown]
# ## How sure is that?
#
# BoS treats the fitted between-study covariance as known. The Bayesian refit does not, and gives
# an interval.

# %%
bayes = mt.borrowing_of_strength(fit, method="bayes")
print(bayes.summary[["outcome", "bos", "bos_lower", "bos_upper"]].round(1))
assert 15 < bayes.summary["bos"][0] < 25

# %% [markdown]
# The assumed correlation was a guess, so try others. Each call refits the fit's data.

# %%
for correlation in (0.0, 0.4, 0.95):
    summary = mt.borrowing_of_strength(fit, within_correlation=correlation).summary
    print(
        f"{correlation:.2f}: BoS {summary['bos'][0]:.1f}% for DFS, {summary['bos'][1]:.1f}% for OS"
    )

# %% [markdown]
# The result also writes its own paragraph for the paper.

# %%
print(result.paragraphs()["results"])
