import pytest

# Eight trials: F has no events, G one arm, H only events, and E a single zero.
TRIALS = """
options(warn = -1)
suppressMessages({library(metafor); library(meta)})
trials <- data.frame(
  study = c("A", "K\\u00f6\\u015f\\u00fc\\u015f", "\\u738b 2020", "NA", "E", "F", "G", "H"),
  tpos = c(4L, 6L, 13L, 62L, 0L, 0L, 7L, 9L), tneg = c(119L, 300L, 228L, 1536L, 40L, 25L, 50L, 0L),
  cpos = c(11L, 29L, 11L, 248L, 3L, 0L, NA, 12L),
  cneg = c(128L, 274L, 209L, 1619L, 44L, 31L, NA, 0L),
  dose = c(1, 2, NA, 4, 2, 1, 3, 5)
)
trials$nt <- trials$tpos + trials$tneg
trials$nc <- trials$cpos + trials$cneg
es <- function(measure = "OR", d = trials, ...) {
  eval(substitute(escalc(measure, ai = tpos, bi = tneg, ci = cpos, di = cneg, data = d, ...)),
       parent.frame())
}
renamed <- function(d, ...) {
  new <- c(...)
  names(d)[match(new, names(d))] <- names(new)
  d
}
long <- with(trials, data.frame(
  study = rep(study, each = 2), trt = c("drug", "placebo"), xi = c(rbind(tpos, cpos)),
  ni = c(rbind(nt, nc))
))[-14, ]
"""


@pytest.fixture(scope="session")
def r():
    """Runs R code where metafor, meta and the trials above are at hand."""
    from rpy2 import robjects

    robjects.r(TRIALS)
    return lambda code: robjects.r(f"local({{ {code} }})")
