# Extractors copy what an R object holds into plain vectors, lists and data frames, which Python
# then interprets. pymetatip sources wire.R and every extract*.R through rpy2, without this package
# being installed. So those files use base R and `package::name` only, read fields with `[[`
# (`$` matches prefixes), and never evaluate a call or look into an environment that they find.

# The answer of the extractor called `name`, packed. `x` is an object or the path of an .rds file.
run_extractor <- function(name, x) pack(extractor_answer(name, x))

extractor_answer <- function(name, x) {
  extractor <- get(name, mode = "function")
  answer <- tryCatch(
    list(found = extractor(if (is.character(x) && length(x) == 1) read_saved(x) else x)),
    metatip_refusal = function(refusal) list(refusal = one(conditionMessage(refusal))),
    error = function(error) {
      list(refusal = one(paste0(
        "This R object is damaged, or has been changed since it was made (",
        conditionMessage(error), "). Make it again."
      )))
    }
  )
  `class<-`(answer, "metatip_extracted")
}

# Stops an extractor with a message that reaches the user as an input error.
refuse <- function(...) {
  stop(errorCondition(paste0(...), class = "metatip_refusal"))
}

refuse_class <- function(x, wanted) {
  refuse("Cannot read an R object of class ", class(x)[[1]], ". Give ", wanted, ".")
}

read_saved <- function(path) {
  if (!file.exists(path)) refuse("There is no file ", path, ".")
  tryCatch(suppressWarnings(readRDS(path)), error = function(error) {
    refuse(
      "Cannot read ", path, " as an .rds file (", conditionMessage(error), "). ",
      "Write it with saveRDS(), not save()."
    )
  })
}
