"""Values that JSON has no form for."""

import numpy as np
import pandas as pd
import pytest

from pymetatip.results import saving


@pytest.mark.parametrize("kind", [np.float64, np.float32, "Float64"])
def test_infinite_and_missing_numbers_come_back_from_any_column(kind):
    frame = pd.DataFrame({"x": pd.Series([1.5, np.inf, -np.inf, None], dtype=kind)})
    fields = saving.from_json(saving.to_json("tipping", {"table": frame}))[2]
    np.testing.assert_array_equal(fields["table"]["x"], [1.5, np.inf, -np.inf, np.nan])
