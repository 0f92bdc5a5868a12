"""The only place that imports rpy2: R objects in, R data frames out."""
