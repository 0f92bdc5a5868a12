name: pymetatip
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - setuptools
  - cmdstan
  - cmdstanpy>=1.3,<2
  - numpy
  - scipy
  - pandas
  - matplotlib-base
  - platformdirs
  - arviz-stats-core
  - filelock
  - lazy-loader
  - orjson
  - psutil
  - joblib
  - threadpoolctl
  - tqdm
  - jinja2
  - openpyxl
  - defusedxml
  - charset-normalizer
  - statsmodels
  - distributed
  # R, in both directions
  - rpy2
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
  - pytest
  - pytest-xdist
  - ruff
  - mypy
  - python-build
  - pyarrow  # changes how pandas holds text, and R calls must work with it
  - r-jsonlite
  - r-testthat
  - r-lme4
  - r-rjags
  - jags
  # The manual
  - sphinx
  - myst-nb
  - jupytext
  - furo
  - mathjax=3
  - r-knitr
  - r-rmarkdown
