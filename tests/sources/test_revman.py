"""One small made-up review, written in each of Cochrane's formats; then real files."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.sources.loading import load_effects
from pymetatip.sources.reading import read_source

# Outcome name, whether it is totalled, whether events are swapped, and its subgroups' rows.
REVIEW = [
    (
        "Death",
        True,
        False,
        {
            "Men": [("Split", 1, 10, 2, 11), ("Doses", 3, 20, 9, 40), ("Twice", 4, 30, 5, 30)],
            "Women": [("Split", 2, 15, 3, 16), ("Doses", 4, 21, 9, 40), ("Twice", 4, 30, 5, 30)],
        },
    ),
    (
        "Pain",
        False,
        True,
        {
            "1 day": [("Split", 5, 25, 6, 27), ("Köşüş", 1, 9, 2, 9)],
            "1 week": [("Split", 7, 25, 8, 27), ("Köşüş", 3, 9, 4, 9)],
        },
    ),
]
EXPECTED = {
    "1.1": [["Split", 3, 25, 5, 27], ["Doses", 7, 41, 9, 40], ["Twice", 4, 30, 5, 30]],
    "1.2.1": [["Split", 20, 25, 21, 27], ["Köşüş", 8, 9, 7, 9]],
    "1.2.2": [["Split", 18, 25, 19, 27], ["Köşüş", 6, 9, 5, 9]],
}
FOOTNOTE = "From a figure, by eye"


def rm5():
    text = '<STUDY ID="STD-Köşüş" NAME="Köşüş"/><ANALYSES_AND_DATA><COMPARISON NO="1">'
    for number, (name, totalled, swapped, subgroups) in enumerate(REVIEW, 1):
        text += f'<DICH_OUTCOME NO="{number}" TOTALS="{"YES" if totalled else "SUB"}" '
        text += f'SWAP_EVENTS="{"YES" if swapped else "NO"}"><NAME>{name}</NAME>'
        for part, (subgroup, rows) in enumerate(subgroups.items(), 1):
            text += f'<DICH_SUBGROUP NO="{part}" EVENTS_1="99"><NAME>{subgroup}</NAME>'
            for study, a, n1, c, n2 in rows:
                text += f'<DICH_DATA STUDY_ID="STD-{study}" EVENTS_1="{a}" TOTAL_1="{n1}" '
                text += f'EVENTS_2="{c}" TOTAL_2="{n2}"><FOOTNOTE>{FOOTNOTE}</FOOTNOTE></DICH_DATA>'
            text += "</DICH_SUBGROUP>"
        text += "</DICH_OUTCOME>"
    text = f"<COCHRANE_REVIEW>{text}</COMPARISON></ANALYSES_AND_DATA></COCHRANE_REVIEW>"
    return f'<?xml version="1.0" encoding="ISO-8859-1"?>{text}'.encode(
        "latin-1", "xmlcharrefreplace"
    )


def csv(header, rows):
    names = header.split(",")
    padded = [[*row, *[None] * (len(names) - len(row))] for row in rows]
    return pd.DataFrame(padded, columns=names, dtype=object).to_csv(index=False).encode()


def export():
    rows = [[1, 0, 0, "Drug against placebo"]]
    for number, (name, totalled, swapped, subgroups) in enumerate(REVIEW, 1):
        heading = [99, 999, 99, 999, "", "DIC", 0.8 if totalled else 0, "Yes" if swapped else "No"]
        rows.append([1, number, 0, name, *heading])
        for part, (subgroup, studies) in enumerate(subgroups.items(), 1):
            rows.append([1, number, part, subgroup, *heading])
            rows += [[1, number, part, *study, FOOTNOTE] for study in studies]
    return csv(
        "Comparison Number,Outcome Number,Subgroup Number,Name,Events 1,Total 1,Events 2,Total 2,"
        "Footnote,Data Type,Effect Estimate,Swap event and non-event",
        rows,
    )


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def data_rows(rows):
    return csv(
        "Analysis group,Analysis number,Analysis name,Subgroup,Applicability,Study,"
        "Experimental cases,Experimental N,Control cases,Control N,Footnotes",
        rows,
    )


def package():
    rows = [
        [1, number, name, subgroup, "SUBGROUP_AND_OVERALL", *study, FOOTNOTE]
        for number, (name, _, _, subgroups) in enumerate(REVIEW, 1)
        for subgroup, studies in subgroups.items()
        for study in studies
    ]
    settings = csv(
        "Analysis group,Analysis number,Data type,Analysis name,Overall estimates,"
        "Swap event and non-event",
        [[1, number, "Dichotomous", *outcome[:3]] for number, outcome in enumerate(REVIEW, 1)],
    )
    members = {"data-rows.csv": data_rows(rows), "overall-estimates-and-settings.csv": settings}
    return zipped(**{f"CD1-analysis-data/CD1-{name}": text for name, text in members.items()})


def download():
    return zipped(**{"CD1-data.zip": package(), "CD1-files.zip": zipped()})


@pytest.fixture
def path(tmp_path):
    return tmp_path / "review.zip"  # the content decides the format, not the name


@pytest.mark.parametrize("write", [rm5, export, package, download])
def test_subgroups_are_pooled_as_the_review_pools_them(path, write):
    path.write_bytes(write())
    analyses = read_source(path)
    assert {a.labels["analysis"]: a.source.table.to_numpy().tolist() for a in analyses} == EXPECTED
    assert [a.labels["subgroup"] for a in analyses] == ["", "1 day", "1 week"]
    notes = " ".join(mt.read_arms(f"{path}#1.1").attrs["notes"])
    assert FOOTNOTE in notes
    assert all(f"{study} is listed 2 times" in notes for study in ("Split", "Doses", "Twice"))


def test_one_of_several_analyses_must_be_chosen(path):
    path.write_bytes(rm5())
    with pytest.raises(mt.InputError, match=r"1.1 \(Death\), 1.2.1 \(Pain: 1 day\).*#1.1"):
        mt.read_arms(path)
    with pytest.raises(mt.InputError, match="no analysis 1.3"):
        mt.read_arms(f"{path}#1.3")


def test_subgroup_only_rows_are_not_added_to_their_overall_row(path):
    rows = [
        [1, 1, "Death", "", "OVERALL_ONLY", "A", 3, 25, 5, 27, ""],
        [1, 1, "Death", "Men", "SUBGROUP_ONLY", "A", 1, 10, 2, 11, ""],
        [1, 1, "Death", "Women", "SUBGROUP_ONLY", "A", 2, 15, 3, 16, ""],
        [1, 1, "Death", "Men", "SUBGROUP_AND_OVERALL", "B", 1, 9, 2, 9, ""],
    ]
    path.write_bytes(data_rows(rows))
    assert mt.read_arms(path)["n"].tolist() == [25, 27, 9, 9]


@pytest.mark.parametrize(
    ("second", "events", "n"),
    [((7, 50, 2, 25), [12, 4], [100, 50]), ((5, 50, 2, 25), [5, 2], [50, 25])],
    ids=["a control shared out", "a row repeated"],
)
def test_rows_with_a_small_control(path, second, events, n):
    studies = [("A", 5, 50, 2, 25), ("A", *second), ("B", 1, 9, 2, 9)]
    path.write_bytes(data_rows([[1, 1, "Death", "", "", *study, ""] for study in studies]))
    assert mt.read_arms(path)[:2][["events", "n"]].T.to_numpy().tolist() == [events, n]


def test_one_faulty_analysis_leaves_the_others(path):
    path.write_bytes(rm5().replace(b'EVENTS_1="1" TOTAL_1="10"', b'EVENTS_1="11" TOTAL_1="10"'))
    errors = [analysis.error for analysis in read_source(path)]
    assert '"Split", column "events_t": "11" exceeds' in errors[0]
    assert errors[1:] == ["", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'<?xml version="1.0"?><!DOCTYPE r [<!ENTITY a "b">]><r>&a;</r>', "XML entities"),
        (rm5()[:-30], "damaged"),
        (b'<?xml version="1.0"?><Workbook/>', "not a RevMan 5 review"),
        (b"<COCHRANE_REVIEW/>", "no analyses"),
        (zipped(**{"notes.txt": "text"}), "this zip file holds 0"),
        (zipped(**{"CD1-data.zip": download()}), "this zip file holds 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files_name_the_cause(path, content, message):
    path.write_bytes(content)
    with pytest.raises(mt.InputError, match=message):
        read_source(path)


@pytest.mark.parametrize(
    "name", ["Fleiss1993.rm5", "Fleiss1993_CR.csv", "Fleiss1993-data-package.zip"]
)
def test_real_files_give_the_totals_that_revman_printed(shared, name):
    arms = mt.read_arms(shared / "data" / "revman" / name)
    assert set(arms["study"]) == {"MRC-1", "CDP", "MRC-2", "GASP", "PARIS", "AMIS", "ISIS-2"}
    totals = arms.groupby("treatment")[["events", "n"]].sum()
    assert totals.loc[["treated", "control"]].to_numpy().tolist() == [[2128, 14186], [2286, 13817]]


def test_a_real_continuous_outcome_gives_the_mean_difference_that_revman_printed(shared):
    effects = load_effects(f"{shared}/data/revman/Fleiss1993_CR.csv#1.2")
    pooled = np.average(effects.table["yi"], weights=1 / effects.table["vi"])
    assert (effects.measure, pooled) == ("MD", pytest.approx(-0.70938839, abs=1e-8))


PRINTED = "Analysis group,Analysis number,Analysis name,Subgroup,Subgroup number,Study,"
PRINTED += "Experimental cases,Experimental N,Control cases,Control N,Weight,Mean,CI start,CI end"
TRIALS = [("A", 10, 50, 20, 50), ("B", 5, 40, 10, 40), ("C", 9, 30, 6, 30), ("D", 2, 20, 4, 20)]
ODDS, RISKS = np.array([0.375, 0.428571, 1.714286, 0.444444]), [0.5, 0.5, 1.5, 0.5]


def printed_rows(path, shown, weights=(25,) * 4):
    groups = [("Age &gt; 65", 3)] * 2 + [("Age &lt; 65", 1)] * 2
    rows = zip(groups, TRIALS, weights, shown, strict=True)
    path.write_bytes(csv(PRINTED, [[1, 1, "Death", *g, *t, w, x, 0.1, 9] for g, t, w, x in rows]))
    return read_source(path)


@pytest.mark.parametrize(
    ("shown", "events"),
    [
        (ODDS, [10, 5, 9, 2]),
        (RISKS, [10, 5, 9, 2]),
        ([-0.2, -0.125, 0.1, -0.1], [10, 5, 9, 2]),
        (1 / ODDS, [40, 35, 21, 18]),
        ([40 / 30, 35 / 30, 21 / 24, 18 / 16], [40, 35, 21, 18]),
    ],
)
def test_the_printed_estimates_show_whether_events_were_swapped(path, shown, events):
    (analysis,) = printed_rows(path, shown)
    assert analysis.source.table["events_t"].tolist() == events


def test_a_row_that_does_not_give_its_printed_estimate_is_named(path):
    (analysis,) = printed_rows(path, ODDS * [1, 1, 1.1, 1])
    assert "beside it for: C." in analysis.error


def test_the_weights_show_what_the_review_pools(path):
    labels = [
        (a.labels["analysis"], a.labels["subgroup"]) for a in printed_rows(path, ODDS, [50] * 4)
    ]
    assert labels == [("1.1.3", "Age > 65"), ("1.1.1", "Age < 65")]
    assert "totals are switched off" in printed_rows(path, ODDS, [0] * 4)[0].error


def test_an_outcome_without_totals_is_not_pooled(path):
    path.write_bytes(rm5().replace(b'TOTALS="YES"', b'TOTALS="NO"'))
    assert ["switched off" in analysis.error for analysis in read_source(path)] == [1, 0, 0]


def test_a_package_that_has_lost_a_row_is_refused(path):
    rows = data_rows([[1, 1, "Death", "", "", *trial, ""] for trial in TRIALS[:3]])
    settings = csv(
        "Analysis group,Analysis number,Data type,Experimental N", [[1, 1, "Dichotomous", 140]]
    )
    path.write_bytes(
        zipped(**{"data-rows.csv": rows, "overall-estimates-and-settings.csv": settings})
    )
    with pytest.raises(mt.InputError, match="140 treated patients, and its rows hold 120"):
        mt.read_arms(path)


def one_outcome(tag, measure, *rows):
    data = "".join(f'<{tag}_DATA STUDY_ID="STD-{name}" {row}/>' for name, row in rows)
    outcome = (
        f'<{tag}_OUTCOME NO="1"><EFFECT_MEASURE>{measure}</EFFECT_MEASURE>{data}</{tag}_OUTCOME>'
    )
    comparison = f'<ANALYSES_AND_DATA><COMPARISON NO="1">{outcome}</COMPARISON></ANALYSES_AND_DATA>'
    return f"<COCHRANE_REVIEW>{comparison}</COCHRANE_REVIEW>".encode()


def exported(data_type, header, *rows):
    names = "Comparison Number,Outcome Number,Subgroup Number,Name,Data Type,Effect Measure,"
    studies = [[1, 1, 0, name, "", "", *row] for name, row in zip("AB", rows, strict=True)]
    return csv(names + header, [[1, 1, 0, "Death", data_type, "Hazard Ratio", *rows[0]], *studies])


@pytest.mark.parametrize(
    "content",
    [
        one_outcome(
            "IV",
            "Hazard Ratio",
            ("A", 'ESTIMATE="-0.5" SE="0.5"'),
            ("B", 'ESTIMATE="0.25" SE="0.25"'),
        ),
        one_outcome("IPD", "Hazard Ratio", ("A", 'O_E="-2" VAR="4"'), ("B", 'O_E="4" VAR="16"')),
        exported("INV", "Effect Estimate,SE", (0.606531, 0.5), (1.284025, 0.25)),
        exported("INV", "Effect Estimate,SE", (-0.5, 0.5), (0.25, 0.25)),
        exported("IPD", "O-E,Var", (-2, 4), (4, 16)),
        csv(
            "Analysis group,Analysis number,Study,Control N,GIV Mean,GIV SE,Mean",
            [[1, 1, "A", 0, -0.5, 0.5, 0.606531], [1, 1, "B", 0, 0.25, 0.25, 1.284025]],
        ),
    ],
    ids=range(6),
)
def test_generic_and_observed_minus_expected_outcomes_are_effects(path, content):
    path.write_bytes(content)
    effects = load_effects(path, measure="HR")
    np.testing.assert_allclose(effects.table[["yi", "vi"]], [[-0.5, 0.25], [0.25, 0.0625]], 1e-5)


def test_a_mean_difference_keeps_its_arms(path):
    row = 'MEAN_1="{}" SD_1="2" TOTAL_1="10" MEAN_2="1" SD_2="{}" TOTAL_2="{}"'.format
    rows = [("A", row(3, 4, 11)), ("Alone", row(5, 0, 0)), ("Spreadless", row(7, 0, 9))]
    path.write_bytes(one_outcome("CONT", "Mean Difference", *rows))
    arms = mt.read_arms(path)
    assert arms.iloc[:, 2:].to_numpy().tolist() == [[3, 2, 10], [1, 4, 11], [5, 2, 10]]
    assert "having no SD: Spreadless" in arms.attrs["notes"][1]
