name: pymetatip
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pip
  - setuptools>=70.1
  - cmdstan
  - cmdstanpy>=1.3,<3
  - stanio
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
  - xlrd
  - odfpy
  - defusedxml
  - beautifulsoup4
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
  - pyarrow  # changes how pandas holds text, and R calls must work with it
  - r-jsonlite
  - r-dplyr
  - r-ggplot2
  - r-testthat
  - r-lme4
  - r-rjags
  - jags
  # Wheels
  - python-build
  - auditwheel
  - patchelf
  # The manual
  - sphinx
  - myst-nb
  - jupytext
  - furo
  - mathjax=3
  - r-knitr
  - r-rmarkdown
  - pip:
      - import-linter>=2.18  # not on conda-forge
