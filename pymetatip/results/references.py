"""The works that results cite."""

HAN = (
    "Han W, Wang Z, Xiao M, He Z, Chu H, Lin L. Tipping point analysis for the between-arm "
    "correlation in an arm-based evidence synthesis. BMC Med Res Methodol 2024;24:162. "
    "doi:10.1186/s12874-024-02263-w"
)
JACKSON = (
    "Jackson D, White IR, Price M, Copas J, Riley RD. Borrowing of strength and study weights in "
    "multivariate and network meta-analysis. Stat Methods Med Res 2017;26:2853-68. "
    "doi:10.1177/0962280215611702"
)
TURNER = (
    "Turner RM, Jackson D, Wei Y, Thompson SG, Higgins JPT. Predictive distributions for "
    "between-study heterogeneity and simple methods for their application in Bayesian "
    "meta-analysis. Stat Med 2015;34:984-98. doi:10.1002/sim.6381"
)
RHODES = (
    "Rhodes KM, Turner RM, Higgins JPT. Predictive distributions were developed for the extent of "
    "heterogeneity in meta-analyses of continuous outcome data. J Clin Epidemiol 2015;68:52-60. "
    "doi:10.1016/j.jclinepi.2014.08.012"
)
