# The programs, and R's packages. ./run adds Python's libraries from setup.cfg and pyproject.toml.
name: pymetatip
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14  # as .python-version: orjson has no wheel for 3.15
  - pip>=25.1
  - setuptools>=80
  - cmdstan
  # R, in both directions
  - rpy2  # built against this R
  - r-base
  - r-metafor
  - r-metadat
  - r-meta
  - r-reticulate
  - r-processx
  - r-png
  - r-rlang
  - r-generics
  # Tests, outside checks and benchmarks
  - r-jsonlite
  - r-dplyr
  - r-ggplot2
  - r-testthat
  - r-lme4
  - r-rjags
  - jags
  # Wheels
  - patchelf
  # The manual
  - mathjax=3
  - r-knitr
  - r-rmarkdown
