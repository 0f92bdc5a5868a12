# The methods that every result shares. Only plot() and a choice of digits need Python.

format.metatip_result <- function(x, digits = NULL, ...) {
  if (is.null(digits)) return(attr(x, "text", exact = TRUE))
  call_python("to_text", list(digits = digits), x)
}

print.metatip_result <- function(x, digits = NULL, ...) {
  writeLines(format(x, digits = digits))
  invisible(x)
}

knit_print.metatip_result <- function(x, ..., digits = NULL) {
  markdown <- attr(x, "markdown", exact = TRUE)
  if (is.null(markdown) || !is.null(digits)) {
    markdown <- call_python("to_markdown", if (is.null(digits)) list() else list(digits = digits), x)
  }
  knitr::asis_output(paste0("\n\n", markdown, "\n"))
}

summary.metatip_result <- function(object, ...) {
  headline <- Filter(is.data.frame, object)[1]
  ranges <- object[["ranges"]]
  if (!is.null(ranges)) headline$ranges <- ranges[ranges$criterion == "interval", ]
  structure(c(headline, verdict = object[["verdict"]]), class = "summary.metatip_result")
}

print.summary.metatip_result <- function(x, digits = 3, ...) {
  for (name in names(Filter(is.data.frame, x))) {
    writeLines(paste0(name, ":"))
    shown <- x[[name]][!grepl("^(mc_error_.*|notes|report)$", names(x[[name]]))]
    if (nrow(shown)) print(shown, digits = digits, row.names = FALSE, ...)
    writeLines(if (nrow(shown)) "" else c(" none", ""))
  }
  writeLines(paste("Verdict:", x[["verdict"]]))
  invisible(x)
}

as.data.frame.metatip_result <- function(x, row.names = NULL, optional = FALSE, ..., table = NULL) {
  tables <- Filter(is.data.frame, x)
  tables[[match.arg(table, names(tables))]]
}

tidy.metatip_result <- function(x, table = NULL, ...) {
  frame <- as.data.frame(x, table = table)
  usual <- c(
    measure = "term", outcome = "term", median = "estimate", se = "std.error",
    lower = "conf.low", upper = "conf.high"
  )
  renamed <- names(frame) %in% names(usual)
  names(frame)[renamed] <- usual[names(frame)[renamed]]
  frame
}

glance.metatip_result <- function(x, ...) {
  studies <- x[["data"]][["study"]]
  nobs <- if (length(studies)) length(unique(studies)) else NA_integer_
  data.frame(verdict = x[["verdict"]], nobs = nobs)
}

glance.metatip_tipping <- function(x, ...) {
  rows <- x$conclusions[x$conclusions$decides & x$conclusions$verdict == x$verdict, ]
  worst <- rows[order(-rows$probability)[1], ] # all missing if the result is not assessable
  keys <- names(worst)[seq_len(match("measure", names(worst)))]
  estimate <- merge(worst[keys], x$original)[1, ]
  flips <- merge(worst[keys], x$ranges[x$ranges$criterion == "interval", ])
  ends <- if (nrow(flips)) range(flips$start, flips$end) else c(NA_real_, NA_real_)
  data.frame(
    verdict = x$verdict, worst[c("conclusion", keys)],
    estimate = estimate$median, conf.low = estimate$lower, conf.high = estimate$upper,
    parameter = x$parameter, tipping_start = ends[1], tipping_end = ends[2],
    probability = worst$probability, nobs = NextMethod()$nobs, row.names = NULL
  )
}

glance.metatip_borrowing <- function(x, ...) {
  most <- x$summary[order(-x$summary$bos)[1], c("outcome", "bos")]
  data.frame(NextMethod(), most, row.names = NULL)
}

glance.metatip_prediction <- glance.metatip_borrowing

glance.metatip_sensitivity <- function(x, ...) {
  varied <- x$summary[x$summary$check != "original", ]
  count <- function(rows) length(unique(varied$variation[rows]))
  data.frame(NextMethod(), variations = count(TRUE), changed = count(varied$changed))
}

glance.metatip_review <- function(x, ...) {
  count <- function(verdict) sum(x$summary$verdict == verdict)
  data.frame(
    verdict = x$verdict, nobs = nrow(x$summary),
    fragile = count("fragile"), not_run = count("not_run")
  )
}

plot.metatip_result <- function(x, kind = NULL, path = NULL, ...) {
  file <- if (is.null(path)) tempfile(fileext = ".png") else path
  call_python("plot", list(kind = kind, path = file, ...), x)
  if (is.null(path)) {
    on.exit(unlink(file))
    draw_image(png::readPNG(file, native = TRUE))
  }
  invisible(x)
}

# Fills the current device, or its next panel, keeping the image's shape.
draw_image <- function(image) {
  old <- graphics::par(mar = c(0, 0, 0, 0))
  on.exit(graphics::par(old))
  graphics::plot.new()
  graphics::plot.window(c(0, ncol(image)), c(0, nrow(image)), xaxs = "i", yaxs = "i", asp = 1)
  graphics::rasterImage(image, 0, 0, ncol(image), nrow(image))
}
