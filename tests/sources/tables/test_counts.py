"""The same three trials, as different people would extract them."""

import re

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_any

WIDE, LONG = "study,events_t,n_t,events_c,n_c", "study,treatment,events,n"
ITO, NOOR, PAZ = "Ito 2004,14,83,23,79", "Noor 2010,6,47,9,52", "Paz 2017,31,160,38,155"
ROWS = f"{ITO} / {NOOR} / {PAZ}"
REST = "Noor 2010,drug,6,47 / Noor 2010,placebo,9,52 / "
REST += "Paz 2017,drug,31,160 / Paz 2017,placebo,38,155"
ARMS = f"Ito 2004,drug,14,83 / Ito 2004,placebo,23,79 / {REST}"
COUNTS = [[23, 14, 79, 83], [9, 6, 52, 47], [38, 31, 155, 160]]


def counts(path, **options):
    arms = load_any(path, **options)
    return np.hstack([arms.by_study("events"), arms.by_study("n")]).tolist()


SAME = {
    "wordy names": "Study,No. of events (intervention group),Total in intervention group,"
    f"Number of events in control arm,Control group total (N) / {ROWS}",
    "n beside N": f"Study,Treatment n,Treatment N,Control n,Control N / {ROWS}",
    "n and N in brackets": f"Study,Treatment (n),Treatment (N),Control (n),Control (N) / {ROWS}",
    "n and N under headings": f"Study,Aspirin,,Placebo, / ,n,N,n,N / {ROWS}",
    "arms by name": f"Trial,Aspirin deaths,Aspirin total,Placebo deaths,Placebo total / {ROWS}",
    "arms 1 and 0": f"study,r1,n1,r0,n0 / {ROWS}",
    "counts with percentages": "Study,Treatment n (%),Treatment N,Control n (%),Control N / "
    "Ito 2004,14 (16.9),83,23 (29.1),79 / Noor 2010,6 (13%),47,9 [17%],52 / Paz 2017,31,160,38,155",
    "percentages beside counts": "study,Treatment events,Treatment events (%),n_t,events_c,n_c / "
    "Ito 2004,14,17,83,23,79 / Noor 2010,6,13,47,9,52 / Paz 2017,31,19,160,38,155",
    "14 of 83": "study,Intervention,Control / Ito 2004,14 of 83,23 of 79 / Noor 2010,6/47,9/52 / "
    "Paz 2017,31/160 (19.4%),38/155",
    "non-events that agree": "study,ai,bi,n1i,ci,di,n2i / Ito 2004,14,69,83,23,56,79 / "
    "Noor 2010,6,41,47,9,43,52 / Paz 2017,31,129,160,38,117,155",
    "not reported": f"{WIDE} / {ITO} / Oz 2011,,60,,61 / {NOOR} / Roy 2012,not reported,9,NR,9 / "
    f"{PAZ}",
    "not reported, long": f"{LONG} / Oz 2011,drug,NR,60 / Oz 2011,placebo,NR,61 / {ARMS}",
    "subtotals above": f"{WIDE} / Asia,20,130,32,131 / {ITO} / {NOOR} / Peru,31,160,38,155 / {PAZ}",
    "subtotals below": f"{WIDE} / {ITO} / {NOOR} / Asia,20,130,32,131 / {PAZ} / Peru,31,160,38,155"
    " / Total,51,290,70,286",
    "a forest plot": f"{WIDE} / 1.1.1 Asia,,,, / {ITO} / {NOOR} / Subtotal (95% CI),,130,,131 / "
    f"Total events,20,,32, / 1.1.2 Peru,,,, / {PAZ} / Total (95% CI),,290,,286",
    "a total on top": f"{WIDE} / All trials,51,290,70,286 / {ROWS}",
    "each study's total": f"{LONG} / Ito 2004,drug,14,83 / Ito 2004,placebo,23,79 / "
    f"Ito 2004,Total,37,162 / {REST} / Paz 2017,Total,,315",
    "totals by arm": f"{LONG} / {ARMS} / Total,drug,51,290 / Total,placebo,70,286",
    "a total of everyone": f"{LONG} / {ARMS} / Total,,121,576",
    "unlabelled totals by arm": f"{LONG} / {ARMS} / ,drug,51,290 / ,placebo,70,286",
    "headings": f"{LONG} / Hospital trials,,, / Ito 2004,drug,14,83 / Ito 2004,placebo,23,79 / "
    f"Other trials,,, / {REST}",
    "studies named once": f"{LONG} / Ito 2004,drug,14,83 / ,placebo,23,79 / Noor 2010,drug,6,47 / "
    ",placebo,9,52 / Paz 2017,drug,31,160 / ,placebo,38,155",
    "studies as headings": f"{LONG} / Ito 2004,,, / ,drug,14,83 / ,placebo,23,79 / Noor 2010,,, / "
    ",drug,6,47 / ,placebo,9,52 / Paz 2017,,, / ,drug,31,160 / ,placebo,38,155",
    "n/N, long": "Study,Arm,n/N / " + re.sub(r"(\d+),(\d+)", r"\1/\2", ARMS),
    "N before n, long": "Study,Group,N,n / " + re.sub(r"(\d+),(\d+)", r"\2,\1", ARMS),
    "T for treatment": f"Study,T,R,N / {ARMS}",
    "BUGS": "t[,1]\tr[,1]\tn[,1]\tt[,2]\tr[,2]\tn[,2]\tna[] / placebo\t23\t79\tdrug\t14\t83\t2 / "
    "drug\t6\t47\tplacebo\t9\t52\t2 / placebo\t38\t155\tdrug\t31\t160\t2 / END",
    "netmeta": "studlab,treat1,event1,n1,treat2,event2,n2 / Ito 2004,drug,14,83,placebo,23,79 / "
    "Noor 2010,placebo,9,52,drug,6,47 / Paz 2017,drug,31,160,placebo,38,155",
    "arms the other way round": f"{WIDE},Intervention,Comparator / {ITO},drug,placebo / "
    f"Noor 2010,9,52,6,47,placebo,drug / {PAZ},drug,placebo",
    "described arms": f"{WIDE},Intervention,Comparator / {ITO},5 mg,placebo / {NOOR},10 mg,none / "
    f"{PAZ},5 mg,placebo",
    "a repeated control": f"{WIDE} / Ito 2004 5 mg,8,60,23,79 / Ito 2004 10 mg,6,23,23,79 / "
    f"{NOOR} / {PAZ}",
    "a repeated control, one label": f"{WIDE} / Ito,8,50,23,79 / {NOOR} / {PAZ} / Ito,6,33,23,79",
    "a repeated control, lettered": f"{WIDE} / Ito 2004a,8,50,23,79 / Ito 2004b,6,33,23,79 / "
    f"{NOOR} / {PAZ}",
    "a repeated control, long": f"{LONG} / Ito low,drug,8,50 / Ito low,placebo,23,79 / "
    f"Ito high,drug,6,33 / Ito high,placebo,23,79 / {REST}",
    "a control given once": f"{WIDE} / Ito (low dose),8,50,23,79 / Ito (high dose),6,33,, / "
    f"{NOOR} / {PAZ}",
    "a label and control given once": f"{WIDE} / Ito,8,50,23,79 / ,6,33,, / {NOOR} / {PAZ}",
    "a repeated treated arm": f"{WIDE} / Ito,14,83,11,39 / Ito,14,83,12,40 / {NOOR} / {PAZ}",
    "two trials under a label": f"{WIDE} / {ROWS}".replace("Noor 2010", "Ito 2004"),
    "two trials under a label, long": f"{LONG} / {ARMS}".replace("Noor 2010", "Ito 2004"),
    "trials told apart by year": f"{WIDE},year / "
    + re.sub(r"\w+ (\d+)(,[\d,]+)", r"Li\2,\1", ROWS),
    "one outcome, named": f"{WIDE},outcome / {ITO},Death / {NOOR},death / {PAZ},",
    "follow-up is not person-time": f"{LONG},time / " + re.sub(r"(,\d+,\d+)", r"\1,12", ARMS),
    "patients excluded": f"{WIDE},excluded / {ITO},3 / {NOOR},0 / {PAZ},12",
    "spaces": WIDE.replace(",", " ") + " / " + re.sub(r" \d{4}", "", ROWS).replace(",", "  "),
    "aligned columns": f"{WIDE} / {ROWS}".replace(",", "   "),
    "write.table": '"study" "ai" "n1i" "ci" "n2i" / "1" "Ito 2004" 14 83 23 79 / '
    '"2" "Noor 2010" 6 47 9 52 / "3" "Paz 2017" 31 160 38 155',
}


@pytest.mark.parametrize("name", SAME)
def test_the_same_trials(csv, name):
    assert counts(csv(SAME[name])) == COUNTS


REFUSED = {
    "holds percentages": f"Study,Treatment events %,n_t,Control events %,n_c / {ROWS}",
    '"Percent events control" holds': f"study,events_t,n_t,Percent events control,n_c / {ROWS}",
    '"17%" is a percentage': f"{WIDE} / {ROWS}".replace(",14,", ",17%,"),
    "not its count's share of n": f"{WIDE} / {ROWS}".replace(",14,", ",17 (14),"),
    '"Ito 2004".*"n1i" gives another n than "ai" plus "bi"': "study,ai,bi,n1i,ci,n2i / "
    "Ito 2004,14,60,83,23,79 / Noor 2010,6,41,47,9,52",
    'column "Endpoint": Death, Stroke': f"{WIDE},Endpoint / {ITO},Death / {NOOR},Stroke",
    'column "Include\\?": yes, no': f"{WIDE},Include? / {ITO},yes / {NOOR},no / {PAZ},yes",
    'column "exclude": blank, x': f"{WIDE},exclude / {ITO}, / {NOOR},x / {PAZ},",
    'column "ICC"': f"{WIDE},ICC / {ITO}, / {NOOR},0.05 / {PAZ},",
    'differ in the column "Follow-up"': f"{WIDE},Follow-up / {ITO},6 / Ito 2004,19,80,30,77,12 / "
    f"{PAZ},6",
    "headings, Death, Stroke": f"{WIDE} / Death,,,, / {ROWS} / Stroke,,,, / Ito 2004,1,80,2,77",
    'heading "Excluded after review"': f"{WIDE} / {ITO} / {NOOR} / Excluded after review,,,, / "
    f"{PAZ}",
    "Row 4 repeats the header": f"{WIDE} / {ITO} / {NOOR} / {WIDE} / {PAZ}",
    "may hold the same patients": f"{WIDE} / {ROWS} / Ito 2004,3,83,4,79",
    "duplicate row": f"{WIDE} / {ROWS} / {ITO}",
    "duplicate arm": f"{LONG} / Ito 2004,drug,3,20 / {ARMS}",
    "is the sum of the rows beside it: Ito 2004, Noor 2010": f"{WIDE} / Asia,20,130,32,131 / "
    f"{ROWS}",
    "do not add up": f"{WIDE} / {ITO} / {NOOR} / Subtotal,25,130,32,131 / {PAZ}",
    "not the sum of its arms": f"{LONG} / {ARMS} / Paz 2017,Total,70,315",
    "have one control, 23/79": f"{WIDE} / Low dose,8,50,23,79 / High dose,6,33,23,79 / {PAZ}",
    "has one arm, and may belong with": f"{WIDE} / Ito 2004 oral,8,50,23,79 / "
    f"Ito 2004 nasal,6,33,, / {PAZ}",
    '"events_t2" holds another arm': f"{WIDE},events_t2,n_t2 / {ITO},5,80 / {NOOR},,",
    "both numbers of patients and person-time": f"{WIDE},time_t,time_c / {ITO},90,81 / "
    f"{NOOR},40,45",
    'Which of "1" and "2" is the control': f"study,r1,n1,r2,n2 / {ROWS}",
    "no header": ROWS,
    '2 columns are called "r1"': f"study,r1,n1,r0,n0,r1 / {ITO},1 / {NOOR},1",
    "Row 1 .* has no header above it": f"{ITO} / {WIDE} / {NOOR} / {PAZ}",
    "Cannot find the column treatment": f"study,Medicine,events,n / {ARMS}",
    "Cannot find the column events_c": f"study,events_t,n_t,dead,n_c / {ROWS}",
    "Row 3 .* 6 cells between spaces": "study ai n1i ci n2i / A 1 9 2 9 / B 2001 1 9 2 9 / "
    "C 1 8 2 8",
    "Row 3 of the data has no study": f"{LONG} / {ARMS}".replace("Noor 2010,drug", ",drug"),
    "a PDF file": "%PDF-1.7 / 1 0 obj",
    "an SPSS file": "$FL2@(#) IBM SPSS",
    "a JSON file": '[{"study": "Ito 2004"}]',
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_ambiguous_names_its_cause(csv, message):
    with pytest.raises(mt.InputError, match=message):
        load_any(csv(REFUSED[message]))


def test_the_advice_of_a_message_gives_the_right_table(csv):
    path = csv(REFUSED["Cannot find the column treatment"])
    assert counts(path, columns={"treatment": "Medicine"}) == COUNTS
    assert counts(csv(f"study,r1,n1,r2,n2 / {ROWS}"), reference="2") == COUNTS
    path = csv(REFUSED["both numbers of patients and person-time"])
    assert counts(path, columns={"n_t": "n_t"}) == COUNTS[:2]
    assert load_any(path, columns={"time_t": "time_t"}).table["time"].tolist() == [90, 81, 40, 45]
    with pytest.raises(mt.InputError, match="holds percentages"):
        load_any(csv(f"study,Dead (%),n_t,events_c,n_c / {ROWS}"), {"events_t": "Dead (%)"})


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("not reported", "not reporting the outcome: Oz 2011, Roy 2012"),
        ("subtotals above", "totals of other rows: Asia, Peru"),
        ("a repeated control", "one study, Ito 2004, .*treated 14/83; control 23/79"),
        ("two trials under a label", "separate trials: Ito 2004"),
        ("headings", "having no numbers: Hospital trials, Other trials"),
    ],
)
def test_every_row_that_is_not_used_as_it_stands_is_noted(csv, name, words):
    assert re.search(words, " ".join(load_any(csv(SAME[name])).notes))


@pytest.mark.parametrize(
    "rows",
    [
        "Li 2001,3,40,7,40 / Li 2005,4,40,7,40",
        "Study 1,3,40,7,40 / Study 2,4,40,7,40",
        "Essai 1,3,40,17,73 / Essai 2,4,40,17,73",
        "S1,9,51,8,51 / S2,11,62,7,62 / S3,20,113,15,113 / S4,1,9,2,9",
        "Li 2001a,1,20,0,20 / Li 2001b,2,20,0,20",
        "Li 2001 low dose,9,80,5,40 / Li 2001 high dose,7,81,5,40",
        "Li 2001a,3,40,7,40 / Li 2001b,4,40,,",
        "A,10,100,20,100 / B,20,200,30,200 / C,30,300,50,300",
        "TOTAL,3,40,7,41 / ALL-HEART,4,44,8,45",
    ],
)
def test_chance_likenesses_leave_studies_apart(csv, rows):
    labels = [row.split(",")[0] for row in rows.split(" / ")]
    assert load_any(csv(f"{WIDE} / {rows}")).table["study"].unique().tolist() == labels


@pytest.mark.parametrize("ends", [("a", "b"), (" (1 vs 2)", " (1 vs 3)"), (" 25 mg", " 50 mg")])
def test_a_trial_from_several_rows_keeps_its_author_and_year(csv, ends):
    rows = "Ito 2004{},8,80,23,79 / Ito 2004{},6,83,23,79".format(*ends)
    studies = load_any(csv(f"{WIDE} / {rows} / {NOOR}")).table["study"]
    assert studies.unique().tolist() == ["Ito 2004", "Noor 2010"]


def test_doses_with_their_own_names_stay_arms_of_one_trial(csv):
    rows = "Ito,low,8,50 / Ito,placebo,23,79 / Ito,high,6,33 / Ito,placebo,23,79"
    arms = load_any(csv(f"{LONG} / {rows} / Paz,low,31,160 / Paz,placebo,38,155"))
    assert arms.by_study("n").loc["Ito"].to_dict() == {"placebo": 79, "low": 50, "high": 33}


@pytest.mark.parametrize("seed", range(12))
def test_any_layout_and_order_of_random_trials_gives_the_same_arms(seed):
    rng = np.random.default_rng(seed)
    k = rng.integers(4, 25)
    n = rng.integers(30, 900, (k, 2))
    events = rng.binomial(n, rng.uniform(0, 0.4, (k, 1)))
    wide = pd.DataFrame(np.hstack([events, n]), columns=["events_t", "events_c", "n_t", "n_c"])
    wide.insert(0, "study", [f"Kim {1980 + i}" for i in range(k)])
    truth = mt.read_arms(wide)
    halves = np.split(np.arange(k), [rng.integers(2, k - 1)])
    sums = [
        wide.iloc[rows, 1:].sum().to_frame().T.assign(study=f"Part {'XY'[i]}")
        for i, rows in enumerate(halves)
    ]
    with_subtotals = pd.concat([sums[0], wide.iloc[halves[0]], sums[1], wide.iloc[halves[1]]])
    first = rng.integers(2, size=k)
    numbered = pd.DataFrame({"study": wide["study"]})
    for number, arm in enumerate([first, 1 - first], 1):
        numbered[f"t{number}"] = np.array(["treated", "control"])[arm]
        numbered[f"r{number}"], numbered[f"n{number}"] = events[range(k), arm], n[range(k), arm]
    shuffled = [table.sample(frac=1, random_state=seed) for table in (wide, truth, numbered)]
    for table in (with_subtotals, *shuffled):
        found = mt.read_arms(table[rng.permutation(table.columns)])
        assert sorted(found.to_numpy().tolist()) == sorted(truth.to_numpy().tolist())


@pytest.mark.parametrize("sizes", [[73], [20, 30, 50, 100], range(50, 90)], ids=str)
def test_chance_never_merges_drops_or_refuses_simulated_trials(sizes):
    rng = np.random.default_rng(1)
    n = rng.choice(sizes, (1500, 1)).repeat(2, axis=1)
    cells = np.hstack([rng.binomial(n, 0.2), n])
    table = pd.DataFrame(cells, [f"Sim {i}" for i in range(1500)], ["ci", "ai", "n2i", "n1i"])
    assert counts(table) == cells.tolist()
