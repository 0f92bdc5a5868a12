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
HATTLE = (
    "Hattle M, Burke DL, Trikalinos T, Schmid CH, Chen Y, Jackson D, Riley RD. Multivariate "
    "meta-analysis of multiple outcomes: characteristics and predictors of borrowing of strength "
    "from Cochrane reviews. Syst Rev 2022;11:149. doi:10.1186/s13643-022-01999-0"
)
COPAS = (
    "Copas JB, Jackson D, White IR, Riley RD. The role of secondary outcomes in multivariate "
    "meta-analysis. J R Stat Soc Ser C Appl Stat 2018;67:1177-205. doi:10.1111/rssc.12274"
)
RILEY_WEIGHTS = (
    "Riley RD, Ensor J, Jackson D, Burke DL. Deriving percentage study weights in multi-parameter "
    "meta-analysis models: with application to meta-regression, network meta-analysis and "
    "one-stage individual participant data models. Stat Methods Med Res 2018;27:2885-905. "
    "doi:10.1177/0962280216688033"
)
RILEY_OVERALL = (
    "Riley RD, Thompson JR, Abrams KR. An alternative model for bivariate random-effects "
    "meta-analysis when the within-study correlations are unknown. Biostatistics 2008;9:172-86. "
    "doi:10.1093/biostatistics/kxm023"
)
