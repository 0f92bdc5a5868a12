# The methods that every result shares. All but plot() work without Python.

format.metatip_result <- function(x, ...) attr(x, "text", exact = TRUE)

print.metatip_result <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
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
