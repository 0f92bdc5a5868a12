library(testthat)
library(metatip)

test_check("metatip")
