import numpy as np
import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.data.outcome_pairs import pair_effects
from pymetatip.sources.outcome_tables import settled_outcomes
from pymetatip.sources.reading import read_table


def load_outcomes(source, *more, **options):
    return settled_outcomes(read_table(source), *more, **options)


@pytest.fixture
def wide():
    return pd.DataFrame(
        {
            "study": ["Ames", "Bell", "Cole"],
            "y_pain": [0.1, 0.2, 0.3],
            "se_pain": [0.1, 0.2, 0.4],
            "y_sleep": [0.5, 0.4, np.nan],
            "var_sleep": [0.04, 0.09, np.nan],
            "corr": [0.5, -0.25, np.nan],
        }
    )


@pytest.fixture
def counts():
    rows = [
        ("Ames", "death", 3, 50, 5, 50),
        ("Ames", "any", 12, 50, 20, 50),
        ("Bell", "death", 4, 40, 9, 42),
        ("Bell", "any", 4, 40, 9, 42),
        ("Cole", "death", 0, 30, 2, 30),
        ("Cole", "any", 6, 30, 8, 30),
        ("Dunn", "any", 15, 90, 25, 95),
    ]
    return pd.DataFrame(rows, columns=["study", "outcome", "events_t", "n_t", "events_c", "n_c"])


WITHIN = [[[0.01, 0.01], [0.01, 0.04]], [[0.04, -0.015], [-0.015, 0.09]], [[0.16, 0], [0, 0]]]


@pytest.mark.parametrize(
    "retyped",
    [
        lambda t: t,
        lambda t: t.rename(columns=str.upper),
        lambda t: t.rename(columns={"corr": "corr_sleep_pain", "se_pain": "SE Pain"}),
        lambda t: t.drop(columns="corr").assign(cov=[0.01, -0.015, None]),
        lambda t: t.astype(object).fillna("NR").astype(str),
    ],
)
def test_wide_tables(wide, retyped):
    assert load_outcomes(retyped(wide)).within == pytest.approx(np.array(WITHIN))


def test_a_long_table_in_any_row_order():
    rows = {"study": list("ABCBA"), "outcome": ["p", "p", "p", "s", "s"], "yi": range(5)}
    table = pd.DataFrame(rows | {"vi": [0.01, 0.04, 0.16, 0.09, 0.04]})
    data = load_outcomes(table.assign(corr=[0.5, -0.25, None, -0.25, None]))
    assert data.within == pytest.approx(np.array(WITHIN))
    np.testing.assert_array_equal(data.y, [[0, 4], [1, 3], [2, np.nan]])
    with pytest.raises(mt.InputError, match='"B" has different values'):
        load_outcomes(table.assign(corr=[0.5, -0.25, None, 0.3, None]))


def test_an_assumed_correlation_replaces_the_tables_and_says_so(wide):
    data = load_outcomes(wide, within_correlation=0.8)
    assert list(data.correlation[:, 0, 1]) == [0.8] * 3
    assert "in place of" in data.notes[0]


def test_a_study_with_no_estimate_is_listed(wide):
    wide.loc[2, ["y_pain", "se_pain"]] = np.nan
    data = load_outcomes(wide)
    assert data.studies == ["Ames", "Bell"]
    assert "Cole" in data.notes[0]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("se_pain", 0, "not above zero"),
        ("se_pain", -0.2, "not above zero"),
        ("var_sleep", -1, "not above zero"),
        ("se_pain", np.nan, "no variance"),
        ("y_pain", np.inf, "finite"),
        ("corr", 1.2, "between -1 and 1"),
        ("corr", 1, "not positive definite"),
        ("corr", np.nan, "within_correlation="),
    ],
)
def test_a_bad_cell_names_its_study(wide, column, value, message):
    wide.loc[1, column] = value
    with pytest.raises(mt.InputError, match=f'"Bell".*{message}'):
        load_outcomes(wide)


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [
        (lambda t: t.assign(y_sleep=np.nan, var_sleep=np.nan), 'No study reports.*"sleep"'),
        (lambda t: t.assign(study=["Ames", "Bell", "Ames"]), '"Ames" appears more than once'),
        (lambda t: t.assign(se_mood=0.1), '"se_mood" matches none'),
        (lambda t: t.assign(var_pain=t["se_pain"]), "not the square"),
        (lambda t: t.drop(columns="se_pain"), "se_pain or var_pain"),
        (lambda t: t[["study", "corr"]], "Cannot find the outcomes"),
        (lambda t: t[:1], "at least two studies"),
        (lambda t: t.assign(**{f"y_{i}": 1 for i in range(19)}), "limit of 20"),
        (
            lambda t: t.assign(y_m=0, se_m=1, corr_pain_m=0.9, corr_m_sleep=[0.5, 0.9, None]),
            '"Bell".*not positive definite',
        ),
    ],
)
def test_bad_tables(wide, spoilt, message):
    with pytest.raises(mt.InputError, match=message):
        load_outcomes(spoilt(wide))


@pytest.mark.parametrize("measure", ["OR", "RR", "RD"])
@pytest.mark.parametrize("relation", ["subset", "exclusive"])
def test_covariance_formulas_match_simulation(relation, measure):
    rng = np.random.default_rng(1)
    arms = [(2000, [0.3, 0.2, 0.5]), (3000, [0.15, 0.45, 0.4])]
    cells = np.stack([rng.multinomial(n, p, 40_000)[:, :2] for n, p in arms], axis=-1)
    if relation == "subset":
        cells[:, 0] += cells[:, 1]
    found = pair_effects(cells, np.broadcast_to([2000, 3000], cells.shape), relation, measure)
    # Four standard errors of a correlation, and of a variance, from 40,000 draws.
    assert found.correlation.mean() == pytest.approx(np.corrcoef(found.y.T)[0, 1], abs=0.02)
    assert found.variance.mean(axis=0) == pytest.approx(found.y.var(axis=0), rel=0.03)


def test_counts_follow_the_papers_rules_and_say_where(counts):
    data = load_outcomes(counts, relation="subset")
    assert data.within[0, 0, 1] == pytest.approx(50 / (12 * 47) + 50 / (20 * 45))
    assert data.correlation[1, 0, 1] == 0.99
    assert data.y[2] == pytest.approx(np.log([0.5 * 28.5 / (30.5 * 2.5), 6 * 22 / (24 * 8)]))
    notes = " ".join(data.notes)
    assert 'cell of "death" in: Cole.' in notes
    assert "became 0.99 in: Bell." in notes
    assert '"death" is a subset of "any"' in notes
    exclusive = load_outcomes(counts, relation="exclusive", measure="RR")
    assert exclusive.within[0, 0, 1] == pytest.approx(-2 / 50)


def test_the_result_shows_how_much_the_cap_matters(counts):
    result = mt.borrowing_of_strength(counts, "common", relation="subset")
    lowered = mt.borrowing_of_strength(result.data.replace({"corr": {0.99: 0.95}}), "common")
    assert list(result.cap["bos"]) == pytest.approx(list(lowered.summary["bos"]))
    assert abs(result.cap["bos_change"]).max() > 1
    assert "capped at 0.95" in str(result)
    assert mt.borrowing_of_strength(counts.drop(index=2), relation="subset").cap.empty


@pytest.mark.parametrize(
    ("change", "relation", "message"),
    [
        ({"events_c": 10}, "subset", "neither is a subset"),
        ({"events_c": 34}, "exclusive", "not mutually exclusive"),
        ({"n_t": 41}, "subset", "different numbers of patients"),
        ({"events_t": 41}, "subset", "than patients"),
        ({"events_t": np.nan}, "subset", "but not both"),
        ({"outcome": "Any"}, "subset", "more than once"),
    ],
)
def test_counts_that_cannot_be_name_their_study(counts, change, relation, message):
    counts.loc[2, list(change)] = list(change.values())
    with pytest.raises(mt.InputError, match=f'"Bell".*{message}'):
        load_outcomes(counts, relation=relation)


def test_counts_need_a_relation_or_an_assumed_correlation(counts):
    with pytest.raises(mt.InputError, match="relation="):
        load_outcomes(counts)
    assert load_outcomes(counts, within_correlation=0.3).correlation[1, 0, 1] == 0.3


@pytest.mark.parametrize("scale", [np.arctanh, np.positive])
def test_correlations_that_are_pooled_are_not_within_study_ones(scale):
    r = np.array([0.2, 0.2, 0.45, 0.45, -0.1, -0.1])
    table = pd.DataFrame({"study": list("AABBCC"), "outcome": list("xyxyxy"), "ri": r, "vi": 0.02})
    with pytest.raises(mt.InputError, match="within_correlation"):
        load_outcomes(table.assign(yi=scale(r)))
    assert load_outcomes(table.assign(yi=r + 1)).correlation[:, 0, 1].tolist() == [0.2, 0.45, -0.1]


def test_an_unreported_outcome_is_left_out_though_its_se_or_n_was_left_in(wide, counts):
    wide.loc[0, "y_pain"] = np.nan
    counts[["events_t", "events_c"]] = counts[["events_t", "events_c"]].mask(
        counts.index.to_series() == 0, axis=0
    )
    for data in (load_outcomes(wide), load_outcomes(counts, relation="subset")):
        assert data.reported[0].sum() == 1
        assert any(f"{data.studies[0]} (" in note for note in data.notes if "Left out" in note)
