"""Data frames from pandas to R, with their missing values and labels intact."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from . import embedded


def to_r_list(frames: Mapping[str, pd.DataFrame]) -> Any:
    """A named R list of R data frames, as an rpy2 ``ListVector``."""
    converted = embedded.to_r(frames)
    from rpy2.robjects import ListVector

    return ListVector(converted)
