# How values cross between R and Python; pymetatip/r/wire.py is the other half.
#
# reticulate and rpy2 each corrupt some kinds of NA and some encodings, so a value travels as one
# raw vector: a letter for its kind, a four-byte count, and then its contents.

# Marks a vector of length one that Python should see as a number or a string, not an array.
one <- function(x) {
  if (length(x) == 1) structure(list(x), class = "metatip_one")
}

pack <- function(x) {
  node <- function(kind, count, ...) c(charToRaw(kind), writeBin(as.integer(count), raw()), ...)
  each <- function(items) unlist(lapply(items, pack), use.names = FALSE)
  if (is.null(x)) {
    node("0", 0)
  } else if (inherits(x, "metatip_one")) {
    node("1", 1, pack(as.vector(x[[1]])))
  } else if (is.data.frame(x)) {
    columns <- plain_columns(x)
    node("F", length(columns), pack(names(columns)), each(columns))
  } else if (is.list(x) && is.null(names(x))) {
    node("L", length(x), each(x))
  } else if (is.list(x)) {
    node("N", length(x), pack(names(x)), each(x))
  } else if (length(dim(x)) > 1) {
    node("A", 2, pack(dim(x)), pack(as.vector(x)))
  } else if (is.numeric(x) || is.logical(x)) {
    node(substr(typeof(x), 1, 1), length(x), writeBin(as.double(x), raw()))
  } else {
    text <- writeBin(as_utf8(x), raw(), useBytes = TRUE)
    node("c", length(x), as.raw(is.na(x)), writeBin(length(text), raw()), text)
  }
}

unpack <- function(bytes) {
  stream <- rawConnection(bytes)
  on.exit(close(stream))
  read_value(stream)
}

read_value <- function(stream) {
  kind <- rawToChar(readBin(stream, "raw"))
  count <- readBin(stream, "integer")
  items <- function() lapply(seq_len(count), function(i) read_value(stream))
  numbers <- function() {
    values <- readBin(stream, "double", count)
    replace(values, is.na(values), NA)
  }
  switch(kind,
    "0" = NULL,
    "1" = read_value(stream),
    L = items(),
    N = {
      names <- read_value(stream)
      `names<-`(items(), names)
    },
    F = {
      names <- read_value(stream)
      list2DF(`names<-`(items(), names))
    },
    A = do.call(function(dim, values) array(values, dim), items()),
    d = numbers(),
    i = as.integer(numbers()),
    l = as.logical(numbers()),
    c = read_text(stream, count)
  )
}

read_text <- function(stream, count) {
  missing <- as.logical(readBin(stream, "raw", count))
  size <- readBin(stream, "integer")
  text <- readBin(readBin(stream, "raw", size), "character", count)
  Encoding(text) <- "UTF-8"
  replace(text, missing, NA)
}

# A data frame's columns, without those that hold lists or matrices.
plain_columns <- function(frame) {
  columns <- Filter(function(x) is.atomic(x) && NCOL(x) == 1, unclass(frame))
  lapply(columns, function(x) if (is.array(x)) as.vector(x) else x)
}

# In the C locale R would escape the bytes of unmarked UTF-8 text, so those pass untouched.
as_utf8 <- function(x) {
  text <- as.character(x)
  foreign <- Encoding(text) == "latin1" | !validUTF8(text)
  replace(text, foreign, enc2utf8(text[foreign]))
}
