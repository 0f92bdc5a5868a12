import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.rlink import embedded, wire
from pymetatip.rlink.frames import to_r_list
from pymetatip.sources.reading import read_table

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
    table = read_table(r(f"transform({IN_R}, level = factor(level))")).table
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


def test_nested_values_reach_r(r):
    value = {"none": None, "one": "é", "mixed": [1.5, "a", True], "inner": {"n": 3}, "no": {}}
    value |= {"grid": np.arange(6).reshape(2, 3), "pair": (0.5, np.nan), "words": []}
    wanted = r(r"""list(
      none = NULL, one = "\u00e9", mixed = list(1.5, "a", TRUE), inner = list(n = 3L),
      no = setNames(list(), character()), grid = matrix(0:5, 2, byrow = TRUE), pair = c(0.5, NA),
      words = character())""")
    assert r("identical")(embedded.to_r(value), wanted)[0]


def test_nested_values_reach_python(r):
    value = r(r"""list(
      none = NULL, grid = matrix(1:6, 2), items = list(c(TRUE, NA), character()),
      text = factor(c(iconv("K\u00f6ln", "UTF-8", "latin1"), "", "NA", NA)))""")
    found = wire.unpack(embedded.run_extractor("identity", value))["found"]
    assert found["none"] is None and found["grid"].tolist() == [[1, 3, 5], [2, 4, 6]]
    np.testing.assert_equal(found["items"], [[1, np.nan], []])
    assert found["text"].tolist() == ["Köln", "", "NA", None]


@pytest.mark.parametrize("seed", range(5))
def test_random_labels_and_numbers_survive_the_round_trip(r, seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(1, 400))
    labels = ["".join(rng.choice(list("aN A\né王😀"), size)) for size in rng.integers(0, 90, rows)]
    frame = pd.DataFrame({"label": labels, "x": rng.standard_cauchy(rows)})
    frame = frame.mask(rng.random(frame.shape) < 0.2)
    back = read_table(to_r_list({"frame": frame}).rx2("frame")).table
    pd.testing.assert_frame_equal(back, frame, check_exact=True, check_dtype=False)


def test_row_names_label_studies_only_where_each_row_is_one(r):
    wide = r('data.frame(y_a=1:3, se_a=1, y_b=3:1, se_b=1, corr=0, row.names=c("A", "B", "10"))')
    assert mt.borrowing_of_strength(wide).data["study"].tolist() == ["A", "B", "10"]
    # rbind() names the rows A.1, A.2, and those are arms.
    arms = r('do.call(rbind, split(renamed(long, ref="study"), long$study))')
    with pytest.raises(mt.InputError, match="columns="):
        mt.read_arms(arms)
    assert mt.read_arms(arms, columns={"study": "ref"})["study"].nunique() == 8
