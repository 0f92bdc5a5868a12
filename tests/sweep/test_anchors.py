"""Where a sweep starts."""

import numpy as np

from pymetatip.sweep.parameter import Correlation


def test_anchors_cover_any_search_and_never_crowd():
    rng = np.random.default_rng(1)
    for _ in range(300):
        count = int(rng.choice([2, 2, 3, 8]))
        least = -1 / (count - 1)
        search = least + 10 ** -rng.uniform(0.5, 5), 1 - 10 ** -rng.uniform(0.5, 5)
        rho = Correlation.among("rho", count, search, top=rng.choice([0.99, 0.9999]))
        anchors, (start, end) = rho.anchors(), rho.to_line(search)
        assert anchors[0] <= start and end <= anchors[-1]
        assert np.diff(anchors).min() > 0.1 and np.diff(anchors).max() < 1.1
