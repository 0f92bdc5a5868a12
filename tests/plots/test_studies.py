import dataclasses

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection, PathCollection

import pymetatip as mt
from pymetatip.data.observed import cochrane_correlations
from pymetatip.plots.canvas import render
from pymetatip.plots.forest import draw_forest
from pymetatip.plots.studies import draw_correlations, draw_risks
from tests.saved import saved

ROWS = [
    ["$5_x$", 10, 50, 20, 50],
    ["Zero cell", 0, 9, 3, 9],
    ["Double zero", 0, 19, 0, 19],
    ["Treated only", 5, 20, None, None],
    ["Control only", None, None, 4, 10],
]
TABLE = pd.DataFrame(ROWS, columns=["study", "events_t", "n_t", "events_c", "n_c"])


def result(table):
    """These studies beside a saved result, so that no model need be fitted."""
    return dataclasses.replace(saved("arm"), data=mt.read_arms(table))


def collections(axes, kind):
    return [collection for collection in axes.collections if isinstance(collection, kind)]


def test_the_forest_plot_keeps_each_label_beside_its_numbers(tmp_path):
    (axes,) = render(draw_forest, result(TABLE), tmp_path / "forest.svg").axes
    lines = {}
    for text in sorted(axes.texts, key=lambda text: text.get_window_extent().x0):
        lines.setdefault(text.get_position()[1], []).append(text.get_text())
    # By hand: OR = 10 * 30 / (40 * 20), with variance 1/10 + 1/40 + 1/20 + 1/30.
    assert lines[0] == ["$5_x$", "10/50", "20/50", "0.375 (0.153 to 0.917)"]
    assert lines[2] == ["Double zero", "0/19", "0/19", "no events"]
    assert lines[4] == ["Control only", "–", "4/10", "one arm"]
    assert lines[max(lines)][-1] == "0.382 (0.0690 to 1.80)"
    squares = collections(axes, PathCollection)[0].get_offsets()
    np.testing.assert_allclose(squares[:2], [[0.375, 0], [0.5 * 6.5 / (9.5 * 3.5), 1]])


def test_risks_are_points_and_single_arms_are_lines(tmp_path):
    (axes,) = render(draw_risks, result(TABLE), tmp_path / "risks.svg").axes
    points = collections(axes, PathCollection)[0].get_offsets()
    np.testing.assert_allclose(points[:3], [[0.4, 0.2], [0.35, 0.05], [0.025, 0.025]])
    (vertical,), (horizontal,) = (c.get_segments() for c in collections(axes, LineCollection))
    assert (vertical[:, 0].tolist(), horizontal[:, 1].tolist()) == ([0.4, 0.4], [0.25, 0.25])


def test_these_studies_are_placed_among_cochrane_analyses(tmp_path):
    events = {"events_t": [1, 2, 3, 4, 5, 6, 7], "events_c": [9, 8, 7, 6, 5, 4, 3]}
    mirrored = result(pd.DataFrame(events).assign(n_t=10, n_c=10))
    (axes,) = render(draw_correlations, mirrored, tmp_path / "cochrane.svg").axes
    place, correlation = axes.lines[-1].get_xydata()[0]
    assert (axes.get_xticklabels()[int(place)].get_text(), correlation) == ("7", pytest.approx(-1))


def test_the_shipped_medians_are_near_the_published_one():
    table = cochrane_correlations()
    assert np.average(table["p50"], weights=table["analyses"]) == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize(
    ("ending", "start"),
    [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF"), ("eps", b"%!PS"), ("tiff", b"II")],
)
def test_each_format(tmp_path, ending, start):
    render(draw_forest, result(TABLE), tmp_path / f"forest.{ending}")
    assert (tmp_path / f"forest.{ending}").read_bytes().startswith(start)
