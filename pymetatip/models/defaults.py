"""The numbers behind the default priors."""

from .distributions import FisherNormal, LogNormal, LogT, Normal
from .priors import Priors

LEARNT = {
    "logit": Priors(
        sd=LogT(5, -0.02, 0.37), sd_ratio=LogT(3, 0, 0.09), rho=FisherNormal(1.88, 0.79)
    ),
    "probit": Priors(
        sd=LogT(5, -0.68, 0.38), sd_ratio=LogT(3, 0, 0.09), rho=FisherNormal(1.84, 0.78)
    ),
    "cloglog": Priors(
        sd=LogT(5, -0.19, 0.39), sd_ratio=LogT(3, 0, 0.09), rho=FisherNormal(1.9, 0.77)
    ),
}
"""From Cochrane reviews, as ``python -m validation.learn_priors`` prints them."""

MEANS = {
    "logit": Priors(mean=Normal(0, 4), effect=Normal(0, 2.8)),
    "probit": Priors(mean=Normal(0, 2.2), effect=Normal(0, 1.5)),
    "cloglog": Priors(mean=Normal(0, 4), effect=Normal(0, 2.8)),
}
"""Not learnt, lest other reviews' effects shrink this one's: 95% on odds ratios of 1/240 to 240."""

TURNER = LogNormal(-2.56 / 2, 1.74 / 2)
"""For tau of a log ratio of a binary outcome. Turner et al. (2015) state it for tau squared."""

RHODES = LogT(5, -3.44 / 2, 2.59 / 2)
"""For tau of a standardised difference. Rhodes et al. (2015) state it for tau squared."""
