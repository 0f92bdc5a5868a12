# Makes the netmeta fits that tests/borrowing/test_networks.py reads, from metadat's data.
# netmeta needs an environment of its own, as conda-forge builds it only for an older R:
#   micromamba run -n netmeta Rscript validation/netmeta_fits.R   # with r-netmeta and r-metadat
suppressMessages({library(netmeta); library(metadat)})

# Without the large matrices, which neither pymetatip nor the tests read.
save_fit <- function(fit, name) {
  kept <- c(
    "studlab", "treat1", "treat2", "TE", "seTE", "tau", "tau.preset", "method", "method.tau", "sm",
    "common", "random", "level.ma", "reference.group", "k", "P.common", "P.random",
    "data", "call", "small.values",
    outer(c("TE.", "seTE.", "lower.", "upper."), c("common", "random"), paste0)
  )
  small <- structure(unclass(fit)[intersect(kept, names(fit))], class = "netmeta")
  saveRDS(small, file.path("tests", "borrowing", paste0("netmeta_", name, ".rds")), compress = "xz")
}

smoking <- pairwise(trt, xi, ni, studlab = study, data = dat.hasselblad1998, sm = "OR")
save_fit(netmeta(smoking, reference.group = "no_contact"), "hasselblad1998")
save_fit(netmeta(smoking, random = FALSE), "hasselblad1998_common")

save_fit(netmeta(smoking, small.values = "undesirable", level.ma = 0.9, subset = studlab != 6),
         "hasselblad1998_ranked")

diabetes <- pairwise(treatment, n = ni, mean = mi, sd = sdi, studlab = study, data = dat.senn2013)
save_fit(netmeta(diabetes, method.tau = "REML", reference.group = "placebo"), "senn2013")

# Rounding keeps the contrasts of the three-arm trial from adding up.
diabetes$TE <- round(diabetes$TE * 1.0537, 2)
save_fit(netmeta(TE, seTE, treat1, treat2, studlab, data = as.data.frame(diabetes), sm = "MD",
                 tol.multiarm = 0.1), "senn2013_rounded")
