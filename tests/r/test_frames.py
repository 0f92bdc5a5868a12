import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.data.files import read_table
from pymetatip.r import wire
from pymetatip.r.frames import to_r_list

FRAME = pd.DataFrame(
    {
        "label": ["王 2020", "NA", None],
        "level": pd.Categorical(["10", None, "2"]),
        "count": pd.array([1, None, 3], "Int64"),
        "flag": pd.array([None, True, False], "boolean"),
        "value": [np.inf, 1 / 3, np.nan],
        "large": [2**31, 0, 1],
    }
)
IN_R = r"""data.frame(
  label = c("\u738b 2020", "NA", NA), level = c("10", NA, "2"), count = c(1L, NA, 3L),
  flag = c(NA, TRUE, FALSE), value = c(Inf, 1 / 3, NA), large = c(2^31, 0, 1))"""


def test_pandas_to_r_keeps_types_and_missing_values(r):
    frames = to_r_list({"full": FRAME, "empty": FRAME[:0]})
    assert r("identical")(frames.rx2("full"), r(IN_R))[0]
    assert r("dim")(frames.rx2("empty"))[1] == 6


def test_r_to_pandas_keeps_every_kind_of_na(r):
    table = read_table(r(f"transform({IN_R}, level = factor(level))"))
    pd.testing.assert_frame_equal(table.isna(), FRAME.isna())
    assert table["level"].dropna().tolist() == ["10", "2"]
    assert table["label"].dropna().tolist() == ["王 2020", "NA"]


def test_a_users_converter_changes_nothing_and_ours_stays_private(r):
    from rpy2 import robjects
    from rpy2.robjects import pandas2ri

    fit, before = r("rma(es())"), robjects.conversion.get_conversion()
    names = set(robjects.globalenv.keys())
    with (robjects.default_converter + pandas2ri.converter).context():
        inside = mt.read_arms(fit)
    pd.testing.assert_frame_equal(inside, mt.read_arms(fit))
    assert robjects.conversion.get_conversion() is before
    assert set(robjects.globalenv.keys()) == names


def test_plain_tables_start_no_r():
    code = (
        "import sys, pymetatip as mt; mt.read_arms(mt.example('mers')); "
        "sys.exit('rpy2' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("contents", [b"", b"study,events\n", b"\x1f\x8b\x08\x00 cut short"])
def test_a_file_that_is_not_rds_is_named(tmp_path, contents):
    (path := tmp_path / "fit.rds").write_bytes(contents)
    with pytest.raises(mt.InputError, match="fit.rds as an .rds file"):
        mt.read_arms(path)


def test_nested_values_survive_packing():
    value = {"none": None, "one": "é", "mixed": [1.5, "a", True], "inner": {"n": 3}}
    assert wire.unpack(wire.pack(value)) == value
