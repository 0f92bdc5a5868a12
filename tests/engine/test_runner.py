"""One run of a program: what comes back, and what a failure says."""

import tempfile

import numpy as np
import pytest

from pymetatip import EngineError, engine
from pymetatip.engine import runner

CSV = b"""# settings\r
lp__,m.1.1,m.2.1,m.1.2,m.2.2,m.1.3,m.2.3,odd.1,odd.2,odd.3\r
# adaptation\r
0,11,21,12,22,13,23,nan,inf,-inf\r
"""


def test_variables_keep_their_shape_and_numbers_that_are_not_finite():
    found = runner._variables(CSV)
    assert found["m"].tolist() == [[[11, 12, 13], [21, 22, 23]]]
    np.testing.assert_array_equal(found["odd"], [[np.nan, np.inf, -np.inf]])


def test_a_failure_names_the_program_and_the_cause_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(EngineError, match="contrast failed.*variable does not exist"):
        engine.run("contrast", {"unknown": 1})
    assert not list(tmp_path.iterdir())
