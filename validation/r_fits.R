# metadat's sets with two-arm counts, and the ways to fit them. validation/r_fits.py runs these.
suppressMessages({
  library(metafor)
  library(meta)
})

sized <- function(...) stats::setNames(as.list(substitute(list(...)))[-1], c("a", "n1", "c", "n2"))
usual <- sized(ai, n1i, ci, n2i)
by_letter <- sized(Ee, Ne, Ec, Nc)
count_sets <- list(
  dat.anand1999 = usual,
  dat.axfors2021 = sized(hcq_arm_event, hcq_arm_total, control_arm_event, control_arm_total),
  dat.bassler2004 = by_letter,
  dat.bcg = sized(tpos, tpos + tneg, cpos, cpos + cneg),
  dat.bornmann2007 = sized(waward, wtotal, maward, mtotal),
  dat.bourassa1996 = sized(lh.le, lh.le + lh.re, rh.le, rh.le + rh.re),
  dat.cannon2006 = sized(ep1t, nt, ep1c, nc),
  dat.chiarito2020 = sized(p2y12.mi, p2y12.total, aspirin.mi, aspirin.total),
  dat.colditz1994 = sized(tpos, tpos + tneg, cpos, cpos + cneg),
  dat.collins1985a = sized(b.xti, nti, b.xci, nci),
  dat.collins1985b = sized(pre.xti, pre.nti, pre.xci, pre.nci),
  dat.dagostino1998 = sized(xt, nt, xc, nc),
  dat.damico2009 = sized(xt, nt, xc, nc),
  dat.dorn2007 = sized(x.a, n.a, x.p, n.p),
  dat.egger2001 = usual,
  dat.fine1993 = sized(e2i, nei, c2i, nci),
  dat.frank2008 = sized(
    bc.ins.ins, bc.ins.ins + bc.del.del, ct.ins.ins, ct.ins.ins + ct.del.del
  ),
  dat.gibson2002 = sized(ai, ai + bi, ci, ci + di),
  dat.graves2010 = usual,
  dat.greb2008 = by_letter,
  dat.hahn2001 = usual,
  dat.hart1999 = sized(x1i, n1i, x2i, n2i),
  dat.hartmannboyce2018 = sized(x.nrt, n.nrt, x.ctrl, n.ctrl),
  dat.higgins2008 = sized(resp.halo, resp.halo + fail.halo, resp.plac, resp.plac + fail.plac),
  dat.hine1989 = usual,
  dat.karner2014 = sized(tiotropium.deaths, tiotropium.total, placebo.deaths, placebo.total),
  dat.kearon1998 = sized(tp, np, tn, nn),
  dat.landenberger2005 = sized(
    n.cbt.non, n.cbt.non + n.cbt.rec, n.ctrl.non, n.ctrl.non + n.ctrl.rec
  ),
  dat.laopaiboon2015 = usual,
  dat.lau1992 = usual,
  dat.lee2004 = usual,
  dat.li2007 = usual,
  dat.linde2005 = usual,
  dat.linde2015 = sized(resp1, n1, resp2, n2),
  dat.moore1998 = by_letter,
  dat.nielweise2007 = usual,
  dat.nissen2007 = sized(treat.infarction, treat.total, cont.infarction, cont.total),
  dat.quan2000 = by_letter,
  dat.rivera2025 = sized(TP, TP + FN, FP, FP + TN),
  dat.thompson1999 = sized(ihd.exp, ihd.exp + noihd.exp, ihd.cont, ihd.cont + noihd.cont),
  dat.vanhowe1999 = sized(non.pos, non.pos + non.neg, cir.pos, cir.pos + cir.neg),
  dat.viechtbauer2021 = sized(xTi, nTi, xCi, nCi),
  dat.yusuf1985 = usual
)

by_metafor <- function(fit, ...) {
  as.call(c(as.name(fit), alist(ai = a, n1i = n1, ci = c, n2i = n2, data = d), list(...)))
}
by_meta <- function(...) {
  bquote(metabin(a, n1, c, n2, data = d, method.tau.ci = "", ..(list(...))), splice = TRUE)
}
count_fits <- list(
  escalc = by_metafor("escalc", measure = "RR"),
  `rma of escalc` = bquote(rma(yi, vi, method = "DL", data = .(by_metafor("escalc", "OR")))),
  `rma.mv of escalc` = bquote(rma.mv(yi, vi, data = .(by_metafor("escalc", "RD")))),
  rma.uni = by_metafor("rma", measure = "RR"),
  `rma.mh OR` = by_metafor("rma.mh", measure = "OR"),
  `rma.mh RR` = by_metafor("rma.mh", measure = "RR"),
  `rma.mh RD` = by_metafor("rma.mh", measure = "RD"),
  rma.peto = by_metafor("rma.peto"),
  `rma.glmm EE` = by_metafor("rma.glmm", measure = "OR", method = "EE"),
  `rma.glmm ML` = by_metafor("rma.glmm", measure = "OR", nAGQ = 1),
  to.long = by_metafor("to.long", measure = "OR"),
  metabin = by_meta(),
  `metabin MH OR` = by_meta(sm = "OR", random = FALSE),
  `metabin MH RR` = by_meta(sm = "RR", random = FALSE, incr = "TACC"),
  `metabin MH RD` = by_meta(sm = "RD", random = FALSE),
  `metabin Inverse` = by_meta(sm = "ASD", method = "Inverse"),
  `metabin Peto` = by_meta(method = "Peto", random = FALSE),
  `metabin SSW` = by_meta(method = "SSW"),
  `metabin GLMM` = by_meta(method = "GLMM", nAGQ = 1),
  metagen = bquote(metagen(yi, sqrt(vi), sm = "RR", data = .(by_metafor("escalc", "RR")))),
  pairwise = quote(pairwise(
    list(rep("treated", nrow(d)), rep("control", nrow(d))), list(a, c), list(n1, n2),
    data = d, studlab = seq_len(nrow(d)), sm = "RR", append = FALSE
  )),
  longarm = bquote(longarm(.(by_meta())))
)

# The object, or R's own error; and the counts that it was given.
fitted_counts <- function(set, fit) {
  d <- as.data.frame(getExportedValue("metadat", set))
  if (fit == "pairwise") { # it fails on a study without counts
    d <- d[stats::complete.cases(sapply(count_sets[[set]], eval, d)), ]
  }
  call <- do.call(substitute, list(count_fits[[fit]], count_sets[[set]]))
  object <- tryCatch(suppressWarnings(suppressMessages(eval(call))), error = conditionMessage)
  list(object, sapply(count_sets[[set]], function(column) as.double(eval(column, d))))
}

# How far, in its standard errors, the fit's estimate is from metafor's on these effects.
distance_from_fit <- function(fit, yi, vi) {
  own <- if (is.data.frame(fit)) {
    return(0)
  } else if (inherits(fit, "rma")) {
    c(fit$beta, fit$se, fit$tau2)
  } else if (isTRUE(fit$random)) {
    c(fit$TE.random, fit$seTE.random, fit$tau2)
  } else {
    c(fit$TE.common, fit$seTE.common, 0)
  }
  abs(stats::weighted.mean(yi, 1 / (vi + own[[3]])) - own[[1]]) / own[[2]]
}
