import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_arms

WIDE = pd.DataFrame(
    {
        "study": ["A", "B", "C"],
        "events_t": [1, 0, 7],
        "n_t": [10, 20, 30],
        "events_c": [4, 0, np.nan],
        "n_c": [11, 21, np.nan],
    }
)
ARMS = [
    ["A", "treated", 1, 10],
    ["A", "control", 4, 11],
    ["B", "treated", 0, 20],
    ["B", "control", 0, 21],
    ["C", "treated", 7, 30],
]


def long(treated, control):
    table = pd.DataFrame(ARMS, columns=["study", "treatment", "events", "n"])
    return table.replace({"treated": treated, "control": control})


def changed(**cells):
    table = WIDE.astype(object)
    for column, value in cells.items():
        table.loc[1, column] = value
    return table


@pytest.mark.parametrize(
    "names",
    [
        "study events_t n_t events_c n_c",
        "slab ai n1i ci n2i",
        "studlab event.e n.e event.c n.c",
        "Trial Treatment_Events Treatment_Total Placebo_Events Placebo_Total",
        "Studie xt nt xc nc",
    ],
)
def test_wide_tables_keep_single_arm_and_double_zero_studies(names):
    assert mt.read_arms(WIDE.set_axis(names.split(), axis=1)).to_numpy().tolist() == ARMS


def test_non_events_give_the_arm_sizes():
    cells = {"ai": [1, 0, 7], "bi": [9, 20, 23], "ci": [4, 0, None], "di": [7, 21, None]}
    assert mt.read_arms(pd.DataFrame(cells, index=list("ABC"))).to_numpy().tolist() == ARMS


def test_columns_override_recognised_names():
    table = WIDE.assign(deaths=[2, 3, 4])
    assert mt.read_arms(table, {"events_t": "Deaths"})["events"].tolist() == [2, 4, 3, 0, 4]


def test_named_columns_are_not_paired_with_the_wrong_arm_size():
    with pytest.raises(mt.InputError, match="Name n_t too"):
        mt.read_arms(WIDE, {"events_t": "events_c", "events_c": "events_t"})
    table = WIDE.assign(alive=[5, 5, 5])
    assert mt.read_arms(table, {"nonevents_t": "alive"})["n"].tolist() == [6, 11, 5, 21, 12]


def test_two_candidates_for_a_column_are_not_guessed_between():
    table = WIDE.rename(columns={"events_t": "ai"}).assign(tpos=1)
    with pytest.raises(mt.InputError, match="ai, tpos could be events_t"):
        mt.read_arms(table)


def test_authors_take_their_years():
    table = WIDE.drop(columns="study").assign(author=["Li", "Li", "Wu"], year=[1999, 2001, 2001])
    assert mt.read_arms(table)["study"].unique().tolist() == ["Li 1999", "Li 2001", "Wu 2001"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (changed(events_t=21), '"B", arm "treated", has 21 events in 20'),
        (changed(events_c=-1), '"B", column "events_c": "-1" is negative'),
        (changed(events_t=0.5), '"B", column "events_t": "0.5" is not a whole'),
        (changed(n_t=np.inf), '"B", column "n_t".*past the limit'),
        (changed(n_t="2.000"), '"B", column "n_t": "2.000" could hold'),
        (changed(n_c=None), '"B", arm "control", has 0 events, but no n'),
        (changed(events_c=None), '"B", arm "control", has an n of 21, but no events'),
        (changed(events_t="few"), '"B", column "events_t": "few" is not a number'),
        (changed(events_t=True), '"B", column "events_t": "True" is not a number'),
        (changed(events_t="0/25"), '"B": column "events_t" gives another n'),
        (changed(study="A", events_t=1, n_t=10, events_c=4, n_c=11), '"A" has a duplicate row'),
        (changed(study=None), "Row 2 of the data has no study"),
        (changed(study="Subtotal"), "summary of other rows"),
        (WIDE[:1], "at least two studies"),
        (WIDE[:0], "at least two studies"),
        (WIDE.assign(events_c=None, n_c=None), 'No study reports the arm "control"'),
        (WIDE.drop(columns="n_c"), "Cannot find the column n_c"),
        (WIDE[["study"]], "Cannot find the counts"),
        (pd.DataFrame(), "Cannot find the counts"),
        ([1, 2], "Cannot read data from a list"),
    ],
)
def test_bad_tables_name_the_cause(table, message):
    with pytest.raises(mt.InputError, match=message):
        mt.read_arms(table)


def test_a_study_without_patients_is_reported():
    arms = load_arms(changed(n_t=0, events_c=None, n_c=None))
    assert arms.table["study"].tolist() == ["A", "A", "C"]
    assert arms.notes == ("Left out, not reporting the outcome: B.",)


def test_the_control_is_never_guessed_from_order():
    with pytest.raises(mt.InputError, match='Which of "Aspirin" and "Warfarin" is the control'):
        load_arms(long("Aspirin", "Warfarin"))
    with pytest.raises(mt.InputError, match="Which of"):
        load_arms(long("Placebo", "Usual care"))
    assert load_arms(long("Placebo", "Aspirin")).reference == "Placebo"
    assert load_arms(long(1, 2), reference=2.0).reference == "2"


@pytest.mark.parametrize("reference", ["Placebo", "Aspirin"])
def test_read_arms_keeps_the_control(reference):
    table = long("Aspirin", "Placebo")
    direct = load_arms(table, reference=reference)
    again = load_arms(mt.read_arms(table, reference=reference))
    assert again.reference == direct.reference == reference
    pd.testing.assert_frame_equal(again.table, direct.table)


def test_a_slip_in_spelling_makes_no_new_treatment_but_a_sign_does():
    table = long("HER2+", "Placebo")
    table.loc[0, "treatment"] = "her2+."
    table.loc[4, "treatment"] = "HER2-"
    table.loc[5] = ["D", "HER2+", 1, 5]
    arms = load_arms(table)
    assert arms.treatments == ["Placebo", "HER2+", "HER2-"]
    assert 'Read "her2+." as "HER2+".' in arms.notes


def test_limits_on_studies_and_treatments():
    many = pd.DataFrame({"events_t": [1] * 20_001, "n_t": 5, "events_c": 1, "n_c": 5})
    with pytest.raises(mt.InputError, match="limit of 20,000"):
        mt.read_arms(many)
    arms = pd.DataFrame({"study": range(101), "treatment": range(101), "events": 1, "n": 5})
    with pytest.raises(mt.InputError, match="limit of 100"):
        mt.read_arms(arms)


def test_examples():
    assert [len(mt.example(name)) for name in ("mers", "masks")] == [8, 26]
    with pytest.raises(mt.InputError, match="mers, masks"):
        mt.example("sars")
