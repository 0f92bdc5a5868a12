import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex

import pymetatip as mt
from pymetatip.plots.canvas import DARK_RED, RED


@pytest.fixture(scope="module")
def mers():
    return mt.tipping_point(mt.example("mers"), sd="equal")


def test_the_main_figure_marks_where_it_tips(mers, tmp_path):
    before = dict(matplotlib.rcParams)
    panels = {axes.get_title(): axes for axes in mers.plot(path=tmp_path / "curves.png").axes}
    assert dict(matplotlib.rcParams) == before
    assert len(panels) == 6 and panels["Odds ratio"].get_yscale() == "log"
    rho = mers.original.iloc[-1]
    for colour, end in ((RED, 0.99), (DARK_RED, rho["upper"])):
        marked = [line for line in panels["Odds ratio"].lines if to_hex(line.get_color()) == colour]
        assert marked[0].get_xdata()[[0, -1]] == pytest.approx([mers.ranges["start"][0], end])


def test_the_change_figure_draws_the_curve(mers, tmp_path):
    axes = mers.plot("change", tmp_path / "change.svg").axes[0]
    expected = mers.curve.query("measure == 'OR'")["relative_change"]
    assert any(np.array_equal(line.get_ydata(), expected) for line in axes.lines)
    with pytest.raises(mt.InputError, match="curves, change"):
        mers.plot("funnel")
