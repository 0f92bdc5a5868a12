test_that("every kind of value and of NA survives packing", {
  value <- list(
    frame = data.frame(i = c(1L, NA), l = c(NA, TRUE), d = c(Inf, NA), s = c("NA", NA)),
    none = NULL, empty = character(), grid = matrix(1:6 / 7, 2), items = list(1, "\u738b", "")
  )
  expect_identical(unpack(pack(value)), value)
})

test_that("Latin-1 text and factors become UTF-8 labels", {
  latin1 <- iconv("K\u00f6ln", "UTF-8", "latin1")
  expect_identical(unpack(pack(factor(c(latin1, "10", NA)))), c("K\u00f6ln", "10", NA))
})
