"""A network of twenty treatments, made up from the saved one of four so that it costs no fit."""

import dataclasses
import itertools

import numpy as np
import pandas as pd
import pytest

from pymetatip.tipping.ranks import ranked
from tests.saved import saved

NAMES = [f"Treatment {number} with a long name" for number in range(20)]


@pytest.fixture(scope="module")
def large():
    small = saved("network")
    pairs = list(itertools.combinations(NAMES, 2))
    models = [("no_contact", "ind_counseling")] * len(pairs)
    models[150] = models[30] = ("no_contact", "self_help")  # the one that is fragile

    def widened(frame):
        frame = frame[frame["measure"].isin(["OR", "risk", "rho"])]
        by_pair = dict(list(frame.groupby(["comparator", "treatment"])))
        risk = frame[(frame["measure"] == "risk") & (frame["treatment"] == "self_help")]
        return pd.concat(
            [
                by_pair.get(model, frame[:0]).assign(comparator=comparator, treatment=treatment)
                for (comparator, treatment), model in zip(pairs, models, strict=True)
            ]
            + [risk.assign(treatment=name) for name in NAMES]
            + [frame[frame["measure"] == "rho"]],
            ignore_index=True,
        )

    index = [[np.nan, -0.32, 0.5, 0.99], NAMES, range(1, 21)]
    ranks = pd.MultiIndex.from_product(index, names=["rho", "treatment", "rank"]).to_frame(False)
    ranks["probability"] = np.tile(np.eye(20).ravel(), 4)
    return dataclasses.replace(
        small,
        **{n: widened(getattr(small, n)) for n in ("original", "curve", "ranges", "conclusions")},
        ranks=ranked(ranks, None),
        data=pd.DataFrame({"study": "A", "treatment": NAMES, "events": 1, "n": 10}),
        settings=small.settings | {"reference": NAMES[0]},
    )


def overlapping(texts):
    boxes = [text.get_window_extent() for text in texts]
    return [pair for pair in itertools.combinations(boxes, 2) if pair[0].overlaps(pair[1])]


def test_it_prints_briefly_and_leads_with_what_tips(large):
    lead = large.findings().lead()
    assert lead.startswith("Of 190 conclusions, 2 tip")
    assert f"{NAMES[13]} against {NAMES[1]}" in lead
    assert len(str(large).splitlines()) < 90


def test_its_league_table_is_legible(large, tmp_path):
    figure = large.plot(path=tmp_path / "league.png", dpi=100)
    (axes,) = figure.axes
    assert len(axes.texts) == 190 and min(text.get_size() for text in axes.texts) >= 7
    assert max(figure.get_size_inches()) < 10
    for texts in (axes.texts, axes.get_xticklabels(), axes.get_yticklabels()):
        assert not overlapping(texts)


def test_its_curves_are_those_likeliest_to_tip(large, tmp_path):
    panels = large.plot("curves", tmp_path / "curves.png", dpi=50).axes
    assert len(panels) == 12
    assert f"{NAMES[13]} against {NAMES[1]}" in " ".join(panels[1].get_title().split())
    (ranks,) = large.plot("ranks", tmp_path / "ranks.png", dpi=50).axes
    assert [text.get_text() for text in ranks.texts] == NAMES[::-1]


def test_no_treatment_is_called_best_until_the_user_says_which_end_is_good():
    unknown = saved("network")
    for text in (str(unknown), unknown.paragraphs()["results"]):
        assert "lowest risk" in text and "best" not in text
    quitting = dataclasses.replace(
        unknown,
        ranks=ranked(unknown.ranks, "undesirable"),
        settings=unknown.settings | {"small_values": "undesirable"},
    )
    assert "was largest for grp_counseling (90%)" in quitting.paragraphs()["results"]
    free = quitting.ranks[quitting.ranks["rho"].isna()].set_index(["treatment", "rank"])
    assert free.loc[("no_contact", 4), "probability"] > 0.9
    # SUCRA as Salanti defines it: the mean of the cumulative probabilities but the last.
    own = free.loc["self_help"]
    assert own["sucra"].iloc[0] == pytest.approx(own["probability"].cumsum().iloc[:3].mean())
