name: pymetatip
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - setuptools
  - cmdstan
  - cmdstanpy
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
  - pyarrow
  # R, in both directions
  - rpy2
  - r-base
  - r-metafor
  - r-metadat
  - r-meta
  - r-reticulate
  - r-processx
  - r-png
  - r-generics
  - r-jsonlite
  # Tests, outside checks and benchmarks
  - pytest
  - pytest-xdist
  - ruff
  - mypy
  - python-build
  - r-testthat
  - r-lme4
  - r-rjags
  - jags
  # The manual
  - sphinx
  - myst-parser
  - r-knitr
  - r-rmarkdown
