# %% [markdown]
# # Will extracting a second outcome pay?
#
# A reviewer of St John's wort for depression wants the effect on remission. Nine trials compare it
# with placebo (Linde et al. 2015, in R's metadat). All report response, and eight remission, which
# is a subset of it. Is it worth extracting response too, for a bivariate analysis?
#
# ## From the list of included studies
#
# Counting the studies and guessing a correlation gives a rough answer, with a wide interval.

# %%
import pandas as pd

import pymetatip as mt

early = mt.predict_borrowing(
    studies={"response": 9, "remission": 8},
    both=8,
    within_correlation=0.65,
    largest_correlation=0.85,
    subset="remission",
)
print(early)

# %% [markdown]
# ## From the study sizes
#
# The sizes are in the abstracts. With them and two rough event rates, the counts can be simulated,
# and no correlation has to be guessed.

# %%
sizes = pd.DataFrame(
    [
        ("Gastpar 2006", 131, 130, True),
        ("Philipp 1999", 106, 47, True),
        ("Bjerkenstedt 2005", 57, 57, True),
        ("Harrer 1991", 60, 60, True),
        ("Huebner 1993", 20, 20, True),
        ("Schmidt 1989", 20, 20, True),
        ("Witte 1995", 48, 49, True),
        ("Koenig 1993", 55, 57, False),
        ("Laakmann 1998", 98, 49, True),
    ],
    columns=["study", "n_t", "n_c", "reports_remission"],
).assign(reports_response=True)
design = mt.predict_borrowing(sizes, rates={"response": 0.5, "remission": 0.25}, subset="remission")
print(design)
design.plot()

# %% [markdown]
# The real counts, in the vignette on two binary outcomes, give remission a BoS of 7.7%. Both
# intervals hold it, and the simulation's is the narrower.

# %%
rough, simulated = (r.summary.set_index("outcome").loc["remission"] for r in (early, design))
assert rough["lower"] < 7.7 < rough["upper"]
assert simulated["lower"] < 7.7 < simulated["upper"]
assert simulated["upper"] - simulated["lower"] < rough["upper"] - rough["lower"]

# %% [markdown]
# ## What else would help?
#
# The plan compares writing to the authors of Koenig 1993 for their remission counts with finding
# one more trial of the median size.

# %%
print(design.plan[design.plan["outcome"] == "remission"].round(1).to_string(index=False))
design.plot("plan")
