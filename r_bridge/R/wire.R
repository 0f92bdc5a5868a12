# Values from R to Python; pymetatip/rlink/wire.py is the other half.
#
# reticulate and rpy2 each corrupt some kinds of NA and some encodings, so a value travels as one
# raw vector: a count of doubles, those doubles, and then all the strings. Among the doubles each
# value has a letter for its kind, its length, and then its numbers or which strings are missing.

# Marks a vector of length one that Python should see as a number or a string, not an array.
one <- function(x) {
  if (length(x) == 1) structure(list(x), class = "metatip_one")
}

pack <- function(x, before = raw()) {
  numbers <- texts <- list()
  begin <- function(kind, ...) {
    numbers[[length(numbers) + 1]] <<- c(utf8ToInt(kind), ..., use.names = FALSE)
  }
  add <- function(x) {
    if (is.null(x)) {
      begin("0", 0)
    } else if (inherits(x, "metatip_one")) {
      begin("1", 1)
      add(as.vector(x[[1]]))
    } else if (inherits(x, "metatip_extracted")) {
      begin("X", 1)
      add(unclass(x))
    } else if (is.list(x)) {
      kind <- if (is.data.frame(x)) "F" else if (!is.null(names(x))) "N" else "L"
      items <- if (kind == "F") plain_columns(x) else x
      begin(kind, length(items))
      if (kind != "L") add(as.character(names(items)))
      for (item in items) add(item)
    } else if (length(dim(x)) > 1) {
      begin("A", 2)
      for (item in list(dim(x), as.vector(x))) add(item)
    } else if (is.numeric(x) || is.logical(x)) {
      begin(substr(typeof(x), 1, 1), length(x), as.double(x))
    } else {
      texts[[length(texts) + 1]] <<- text <- as.character(x)
      begin("c", length(text), is.na(text))
    }
  }
  add(x)
  stream <- rawConnection(before, "a+b")
  on.exit(close(stream))
  writeBin(as.double(unlist(c(sum(lengths(numbers)), numbers))), stream)
  writeBin(as_utf8(unlist(texts)), stream, useBytes = TRUE)
  rawConnectionValue(stream)
}

# A data frame's columns, without those that hold lists or matrices.
plain_columns <- function(frame) {
  columns <- Filter(function(x) is.atomic(x) && NCOL(x) == 1, unclass(frame))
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
  replace(text, foreign, enc2utf8(text[foreign]))
}
