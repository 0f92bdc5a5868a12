# Values from R to Python; pymetatip/r/wire.py is the other half.
#
# reticulate and rpy2 each corrupt some kinds of NA and some encodings, so a value travels as one
# raw vector: a letter for its kind and a count, four bytes each, and then its contents.

# Marks a vector of length one that Python should see as a number or a string, not an array.
one <- function(x) {
  if (length(x) == 1) structure(list(x), class = "metatip_one")
}

pack <- function(x, before = raw()) {
  stream <- rawConnection(before, "a+b")
  on.exit(close(stream))
  write_value(x, stream)
  rawConnectionValue(stream)
}

write_value <- function(x, stream) {
  begin <- function(kind, ...) writeBin(as.integer(c(utf8ToInt(kind), ...)), stream)
  if (is.null(x)) {
    begin("0", 0)
  } else if (inherits(x, "metatip_one")) {
    begin("1", 1)
    write_value(as.vector(x[[1]]), stream)
  } else if (is.list(x)) {
    kind <- if (is.data.frame(x)) "F" else if (!is.null(names(x))) "N" else "L"
    items <- if (kind == "F") plain_columns(x) else x
    begin(kind, length(items))
    if (kind != "L") write_value(as.character(names(items)), stream)
    for (item in items) write_value(item, stream)
  } else if (is.raw(x)) {
    begin("r", length(x))
    writeBin(x, stream)
  } else if (length(dim(x)) > 1) {
    begin("A", 2)
    for (item in list(dim(x), as.vector(x))) write_value(item, stream)
  } else if (is.numeric(x) || is.logical(x)) {
    begin(substr(typeof(x), 1, 1), length(x))
    writeBin(as.double(x), stream)
  } else {
    text <- as_utf8(x)
    begin("c", length(text), sum(nchar(text, "bytes", keepNA = FALSE) + 1), is.na(text))
    writeBin(text, stream, useBytes = TRUE)
  }
}

# A data frame's columns, without those that hold lists, matrices or bytes.
plain_columns <- function(frame) {
  columns <- Filter(function(x) is.atomic(x) && !is.raw(x) && NCOL(x) == 1, unclass(frame))
  lapply(columns, function(x) {
    if (inherits(x, "integer64")) from_integer64(x) else if (is.array(x)) as.vector(x) else x
  })
}

# Databases give counts in this class. Unless bit64 is loaded, R takes their bits for tiny doubles.
from_integer64 <- function(x) {
  bytes <- matrix(as.integer(writeBin(as.vector(unclass(x)), raw(), endian = "little")), 8)
  negative <- bytes[8, ] > 127
  values <- colSums((bytes - 255 * rep(negative, each = 8)) * 256^(0:7)) - negative
  replace(values, values == -2^63, NA)
}

# In the C locale R would escape the bytes of unmarked UTF-8 text, so those pass untouched.
as_utf8 <- function(x) {
  text <- as.character(x)
  foreign <- Encoding(text) == "latin1" | !validUTF8(text)
  if (any(foreign)) replace(text, foreign, enc2utf8(text[foreign])) else text
}
