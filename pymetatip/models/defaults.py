"""The numbers behind the default priors."""

from .distributions import FisherNormal, LogNormal, LogT, StudentT
from .priors import Priors

LEARNT = {
    "logit": Priors(
        effect=StudentT(5, 0, 0.94),
        sd=LogT(5, -0.03, 0.37),
        sd_ratio=LogT(3, 0, 0.06),
        rho=FisherNormal(1.94, 0.96),
    ),
    "probit": Priors(
        effect=StudentT(5, 0, 0.5),
        sd=LogT(5, -0.68, 0.37),
        sd_ratio=LogT(3, 0, 0.06),
        rho=FisherNormal(1.89, 0.96),
    ),
    "cloglog": Priors(
        effect=StudentT(5, 0, 0.76),
        sd=LogT(5, -0.2, 0.39),
        sd_ratio=LogT(3, 0, 0.07),
        rho=FisherNormal(1.98, 0.96),
    ),
}
"""From Cochrane reviews, as ``python -m validation.learn_priors`` prints them."""

LEVEL_SD = {"logit": 4.0, "probit": 2.2, "cloglog": 4.0}
"""Of the weak prior for the level about which the means lie: 95% on risks of 0.04% to 99.96%."""

TURNER = LogNormal(-2.56 / 2, 1.74 / 2)
"""For tau of a log ratio of a binary outcome. Turner et al. (2015) state it for tau squared."""

RHODES = LogT(5, -3.44 / 2, 2.59 / 2)
"""For tau of a standardised difference. Rhodes et al. (2015) state it for tau squared."""
