import io
import subprocess

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.data.tables import COUNT_MEASURES
from pymetatip.sources.loading import load_effects

ESCALC = """
d <- read.csv(file("stdin"))
each <- function(m) metafor::escalc(m, ai=events_t, n1i=n_t, ci=events_c, n2i=n_c, data=d)
write.csv(do.call(rbind, lapply(c("OR", "RR", "RD"), each)), stdout())
"""


def test_effects_from_counts_are_those_of_metafor():
    table = mt.example("masks")
    table.loc[0, "events_t"] = table.loc[0, "n_t"]
    command = ["Rscript", "-e", ESCALC]
    printed = subprocess.check_output(command, input=table.to_csv(index=False), text=True)
    ours = pd.concat(load_effects(table, measure=measure).table for measure in COUNT_MEASURES)
    theirs = pd.read_csv(io.StringIO(printed))
    np.testing.assert_allclose(ours[["yi", "vi"]], theirs[["yi", "vi"]], rtol=1e-12, atol=1e-14)


def test_corrections_and_single_arm_studies_are_reported():
    table = mt.example("mers").astype({"events_c": float, "n_c": float})
    table.loc[0, ["events_c", "n_c"]] = np.nan
    effects = load_effects(table)
    assert len(effects.table) == 7
    assert "Van Kerkhove 2019" in effects.notes[0]
    assert effects.notes[1].startswith("0.5 was added to each cell of: Park 2016")


def test_the_reference_sets_the_direction():
    forward, back = (load_effects(mt.example("mers"), reference=r) for r in (None, "treated"))
    np.testing.assert_allclose(back.table["yi"], -forward.table["yi"])


def test_a_named_standard_error_is_used_over_a_variance():
    table = pd.DataFrame({"yi": [1, 2], "vi": [1, 1], "robust": [2, 3]})
    assert load_effects(table, {"sei": "robust"}).table["vi"].tolist() == [4, 9]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"vi": [1, 0]}, '"B", column "vi": "0" is not above zero'),
        ({"sei": [1, -1]}, '"B", column "sei": "-1" is not above zero'),
        ({"vi": [1, None]}, '"B".*has no variance'),
        ({"vi": [1, 1], "study": ["A", "A"]}, '"A" appears more than once'),
        ({}, "Cannot find the variances"),
    ],
)
def test_bad_effects_name_the_cause(cells, message):
    with pytest.raises(mt.InputError, match=message):
        load_effects(pd.DataFrame({"study": ["A", "B"], "yi": [0.1, 0.2]} | cells))
