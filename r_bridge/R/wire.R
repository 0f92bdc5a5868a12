# How values cross between R and Python; pymetatip/r/wire.py is the other half.
#
# reticulate and rpy2 each corrupt some kinds of NA and some encodings, but both carry lists of
# raw vectors intact. So a value travels as list(kind, parts...), with nothing but bytes in it.

# Marks a vector of length one that Python should see as a number or a string, not an array.
one <- function(x) {
  if (length(x) == 1) structure(list(x), class = "metatip_one")
}

pack <- function(x) {
  node <- function(kind, ...) list(charToRaw(kind), ...)
  each <- function(items) lapply(unname(items), pack)
  if (is.null(x)) {
    node("null")
  } else if (inherits(x, "metatip_one")) {
    node("one", pack(as.vector(x[[1]])))
  } else if (is.data.frame(x)) {
    columns <- plain_columns(x)
    node("frame", pack(names(columns)), each(columns))
  } else if (is.list(x)) {
    if (is.null(names(x))) node("list", each(x)) else node("record", pack(names(x)), each(x))
  } else if (length(dim(x)) > 1) {
    node("array", pack(dim(x)), pack(as.vector(x)))
  } else if (is.numeric(x) || is.logical(x)) {
    node(typeof(x), writeBin(as.double(x), raw()))
  } else {
    node("character", writeBin(as_utf8(x), raw(), useBytes = TRUE), as.raw(is.na(x)))
  }
}

unpack <- function(node) {
  each <- function(nodes) lapply(nodes, unpack)
  kind <- rawToChar(node[[1]])
  switch(kind,
    null = NULL,
    one = unpack(node[[2]]),
    list = each(node[[2]]),
    record = structure(each(node[[3]]), names = unpack(node[[2]])),
    frame = list2DF(structure(each(node[[3]]), names = unpack(node[[2]]))),
    array = array(unpack(node[[3]]), unpack(node[[2]])),
    character = {
      text <- readBin(node[[2]], "character", length(node[[3]]))
      Encoding(text) <- "UTF-8"
      replace(text, as.logical(node[[3]]), NA)
    },
    {
      numbers <- readBin(node[[2]], "double", length(node[[2]]) / 8)
      as.vector(replace(numbers, is.na(numbers), NA), kind)
    }
  )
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
