# How values cross between R and Python; pymetatip/r/wire.py is the other half.
#
# reticulate and rpy2 each corrupt some kinds of NA and some encodings, so a value travels as one
# raw vector: a letter for its kind and a count, four bytes each, and then its contents.

# Marks a vector of length one that Python should see as a number or a string, not an array.
one <- function(x) {
  if (length(x) == 1) structure(list(x), class = "metatip_one")
}

pack <- function(x) {
  node <- function(kind, count, ...) {
    c(writeBin(as.integer(c(utf8ToInt(kind), count)), raw()), ...)
  }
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
  header <- readBin(stream, "integer", 2L)
  count <- header[[2]]
  switch(intToUtf8(header[[1]]),
    d = read_numbers(stream, count),
    i = as.integer(read_numbers(stream, count)),
    l = as.logical(read_numbers(stream, count)),
    c = read_text(stream, count),
    "0" = NULL,
    "1" = read_value(stream),
    L = read_items(stream, count),
    N = read_items(stream, count, names = read_value(stream)),
    F = list2DF(read_items(stream, count, names = read_value(stream))),
    A = do.call(array, read_items(stream, count, names = c("dim", "data")))
  )
}

read_items <- function(stream, count, names = NULL) {
  force(names) # they come first in the stream
  `names<-`(lapply(seq_len(count), function(i) read_value(stream)), names)
}

read_numbers <- function(stream, count) {
  numbers <- readBin(stream, "double", count)
  if (anyNA(numbers)) replace(numbers, is.na(numbers), NA) else numbers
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
