import dataclasses

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import pymetatip as mt
from pymetatip.plots.canvas import BLUE, DARK_RED, RED
from tests.saved import saved


@pytest.fixture(scope="module")
def mers():
    return mt.tipping_point(mt.example("mers"), sd="equal")


def test_the_main_figure_marks_where_it_tips(mers, tmp_path):
    before = dict(matplotlib.rcParams)
    panels = {axes.get_title(): axes for axes in mers.plot(path=tmp_path / "curves.png").axes}
    assert dict(matplotlib.rcParams) == before
    assert len(panels) == 6 and panels["Odds ratio"].get_yscale() == "log"
    rho = mers.original.iloc[-1]
    flip = mers.ranges.iloc[0]
    plausible = [max(flip["start"], rho["lower"]), min(flip["end"], rho["upper"])]
    for colour, ends in ((RED, [flip["start"], flip["end"]]), (DARK_RED, plausible)):
        marked = [line for line in panels["Odds ratio"].lines if to_hex(line.get_color()) == colour]
        assert marked[0].get_xdata()[[0, -1]] == pytest.approx(ends)


def test_the_change_figure_draws_the_curve(mers, tmp_path):
    axes = mers.plot("change", tmp_path / "change.svg").axes[0]
    expected = mers.curve.query("measure == 'OR'")["relative_change"]
    assert any(np.array_equal(line.get_ydata(), expected) for line in axes.lines)
    with pytest.raises(mt.InputError, match="curves, change"):
        mers.plot("funnel")


def test_rho_is_on_the_fisher_scale_and_labelled_in_rho(mers, tmp_path):
    (axes,) = mers.plot(path=tmp_path / "one.svg", panels="OR").axes
    ticks = axes.get_xticks()
    places = axes.transData.transform([(tick, 1) for tick in ticks])[:, 0]
    assert np.corrcoef(places, np.arctanh(ticks))[0, 1] == pytest.approx(1)
    assert {"0", "0.9", "0.99"} <= {label.get_text() for label in axes.get_xticklabels()}


def test_the_implied_tau_stands_above_its_rho(mers, tmp_path):
    (axes,) = mers.plot(path=tmp_path / "one.png", panels="OR", dpi=50).axes
    tau = mers.curve.query("measure == 'tau'").set_index("rho")["median"]
    above = {tick.get_loc(): float(tick.label2.get_text()) for tick in axes.xaxis.get_minor_ticks()}
    assert list(above) == axes.get_xticks().tolist() and 0.9999 in above
    assert list(above.values()) == pytest.approx(tau[list(above)].tolist(), rel=0.05)  # 2 digits


def test_an_original_result_that_assumed_no_one_value_is_drawn_across(tmp_path):
    within = saved("within")
    (axes,) = within.plot(path=tmp_path / "one.png", panels="PD", dpi=30).axes
    heights = [line.get_ydata()[0] for line in axes.lines if to_hex(line.get_color()) == BLUE]
    assert heights == within.original.loc[1, ["median", "lower", "upper"]].tolist()


def test_the_user_chooses_measure_panels_size_and_title(tmp_path):
    figure = saved("arm").plot(path=tmp_path / "a.pdf", measure="RD", size=(3.3, 4), title="$A$")
    assert [axes.get_title() for axes in figure.axes] == ["Posterior of rho", "Risk difference"]
    assert (figure.get_size_inches().tolist(), figure.get_suptitle()) == ([3.3, 4], "$A$")
    legend = figure.legends[0].get_window_extent()
    assert legend.width < figure.bbox.width
    panels = saved("within").plot("change", tmp_path / "b.png", panels=["PD", "AL"], dpi=30).axes
    assert [axes.get_title() for axes in panels] == ["Estimate, PD", "Estimate, AL"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("arm", "curves"), ("arm", "forest"), ("contrast", "change"), ("network", "league")],
)
def test_it_draws_on_the_users_axes_and_leaves_the_rest(name, kind):
    figure = Figure(figsize=(9, 3))
    mine, other = figure.subplots(1, 2)
    assert saved(name).plot(kind, ax=mine, title="Mine") is figure
    assert mine.has_data() and mine.get_title() == "Mine" and not other.has_data()
    assert (figure.axes, figure.legends, figure.texts) == ([mine, other], [], [])
    assert figure.get_size_inches().tolist() == [9, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"panels": ["OR", "odds"]}, "rho, OR, RR"),
        ({"measure": "HR"}, "OR, RR, RD"),
        ({"kind": "risks", "measure": "RR"}, "no choice of measure"),
        ({"size": 5}, "width and a height"),
        ({"panels": ["OR", "RR"], "ax": Figure().subplots()}, "2 panels, and ax has 1"),
    ],
)
def test_a_choice_that_cannot_be_drawn_is_refused(options, message, tmp_path):
    with pytest.raises(mt.InputError, match=message):
        saved("arm").plot(path=tmp_path / "figure.png", **options)
    assert not list(tmp_path.iterdir())


def test_the_contrast_forest_has_metafors_numbers_and_whole_labels(tmp_path):
    bcg = saved("contrast")
    label = "The Tuberculosis Prevention Trial, Madras, fifteen-year follow-up 1980"
    data = bcg.data.assign(study=[label, *bcg.data["study"][1:]])
    figure = dataclasses.replace(bcg, data=data).plot("forest", tmp_path / "forest.png", dpi=100)
    texts = figure.axes[0].texts
    assert "0.411 (0.134 to 1.26)" in [text.get_text() for text in texts]  # summary(escalc(...))
    (wrapped,) = (text.get_text() for text in texts if "Prevention" in text.get_text())
    assert "\n" in wrapped and wrapped.replace("-\n", "-").split() == label.split()
    for text in texts:
        box = text.get_window_extent()
        assert box.x0 >= 0 and box.x1 <= figure.bbox.x1
