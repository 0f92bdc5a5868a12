# %% [markdown]
# # Rates, means and moderators
#
# Give `tipping_point` a fit, and it answers about that fit: its kind of outcome, its measure and
# its moderators. The data here are from the R package metadat.
#
# ## Strokes per patient-year
#
# Hart et al. (1999) collected six trials of warfarin in atrial fibrillation. A fit of rate ratios
# gets the Poisson family.

# %%
from rpy2 import robjects

import pymetatip as mt

strokes = mt.tipping_point(
    robjects.r("""metafor::rma(measure = "IRR", x1i = x1i, t1i = t1i, x2i = x2i, t2i = t2i,
                               slab = study, data = metadat::dat.hart1999)""")
)
print(strokes)
assert (strokes.settings["family"], strokes.conclusion) == ("poisson", "below")
strokes.plot()

# %% [markdown]
# ## Days in hospital
#
# Normand (1999) compared specialist stroke units with routine care in nine studies. Their mean
# differences vary widely, and the interval includes no difference.

# %%
stay = mt.tipping_point(
    robjects.r("""metafor::rma(measure = "MD", m1i = m1i, sd1i = sd1i, n1i = n1i, m2i = m2i,
                               sd2i = sd2i, n2i = n2i, slab = source,
                               data = metadat::dat.normand1999)""")
)
print(stay)
assert (stay.settings["family"], stay.conclusion) == ("normal", "across")

# %% [markdown]
# ## A vaccine that works better far from the equator
#
# The BCG trials of Colditz et al. (1994) are the classic meta-regression. The fit's moderator gets
# an effect on each arm, and the result gives the risk ratio at the latitudes that we name.

# %%
fit = robjects.r("""metafor::rma(measure = "RR", ai = tpos, bi = tneg, ci = cpos, di = cneg,
                                 mods = ~ ablat, data = metadat::dat.bcg)""")
bcg = mt.tipping_point(fit, at={"ablat": [13, 44]})
print(bcg)
found = bcg.conclusions.query("decides").set_index("term")["conclusion"]
assert found.to_dict() == {
    "ablat = 13": "across",
    "ablat = 44": "below",
    "ablat, per unit": "below",
}

# %% [markdown]
# The contrast-based model takes the fit's own design, and sweeps tau. At the fit's own tau its
# slope is metafor's.

# %%
slope = mt.tipping_point(fit, model="contrast")
print(slope)
assert slope.conclusions.set_index("term").loc["ablat", "conclusion"] == "below"

# %% [markdown]
# ## Two checks that a referee will ask for
#
# Does the result hang on normal study effects, or on comparisons across studies? One row gives the
# risks beta margins, and the other gives each study a fixed intercept.

# %%
catheters = mt.tipping_point(robjects.r("metadat::dat.nielweise2007"))
varied = catheters.sensitivity(["family", "intercepts"])
print(varied)
assert (varied.summary["conclusion"] == "below").all()
