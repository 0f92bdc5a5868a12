"""No output replaces an input or another review, and no damaged result is trusted."""

import json

import pandas as pd
import pytest

import pymetatip as mt
from pymetatip.frontends.cli.main import main

MERS = mt.example("mers")
QUICK = {"model": "contrast", "progress": False, "reports": False, "cores": 1}


@pytest.fixture(scope="module")
def tip():
    return mt.tipping_point(MERS, model="contrast")


@pytest.mark.parametrize("name", ["in.csv", "in.html", "in"])
@pytest.mark.parametrize("option", ["--report", "--plot"])
def test_the_shell_refuses_to_replace_its_input(tmp_path, capsys, name, option):
    MERS.to_csv(data := tmp_path / name)
    (link := tmp_path / "link").symlink_to(data)
    assert main(["tipping", str(link), option, str(data)]) == 2
    printed = capsys.readouterr()
    assert "holds your data" in printed.err and not printed.out
    assert data.read_text() == MERS.to_csv()


def test_a_file_that_was_read_is_not_replaced_whatever_its_ending(tmp_path):
    MERS.to_csv(data := tmp_path / "data.json")
    with pytest.raises(mt.InputError, match="holds your data"):
        mt.tipping_point(data, model="contrast").to_json(data)
    assert data.read_text() == MERS.to_csv()


@pytest.mark.parametrize(
    ("method", "name"),
    [("report", "a.csv"), ("report", "a.pdf"), ("report", "a.json"), ("to_json", "a.xlsx")],
)
def test_nothing_is_written_under_the_ending_of_another_format(tip, tmp_path, method, name):
    with pytest.raises(mt.InputError, match="its ending must be"):
        getattr(tip, method)(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx"])
def test_a_summary_replaces_only_a_summary(tmp_path, name):
    table, path = MERS.assign(outcome="a"), tmp_path / name
    (table.to_csv if name.endswith("csv") else table.to_excel)(path)
    before, review = path.read_bytes(), mt.run_review(table, **QUICK)
    with pytest.raises(mt.InputError, match="not an earlier summary"):
        review.save_table(path)
    assert path.read_bytes() == before
    path.unlink()
    review.save_table(path)
    review.save_table(path)


def test_another_review_is_refused_and_an_edited_one_keeps_the_earlier_summary(tmp_path):
    mt.run_review(MERS.assign(outcome="a"), out=tmp_path, **QUICK)
    first = (tmp_path / "summary.csv").read_text()
    with pytest.raises(mt.InputError, match="holds another review"):
        mt.run_review(MERS.assign(outcome="b"), out=tmp_path, **QUICK)
    mt.run_review(MERS.assign(outcome="a"), out=tmp_path, **QUICK)
    assert [path.read_text() for path in tmp_path.glob("*.csv")] == [first]
    edited = mt.run_review(MERS[1:].assign(outcome="a"), out=tmp_path, **QUICK)
    assert "kept as summary-1.csv" in edited.notes[-1]
    assert (tmp_path / "summary-1.csv").read_text() == first
    assert pd.read_csv(tmp_path / "summary.csv")["studies"].tolist() == [7]


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("results/*.json", lambda text: text[:200]),
        ("results/*.json", lambda text: text.replace("1", "2")),
        ("reports/*.html", lambda text: ""),
        (".pymetatip-review/a-*.json", lambda text: text.replace('"studies": 8', '"studies": 9')),
        (".pymetatip-review/*.json", lambda text: json.dumps([1])),
    ],
)
def test_a_damaged_file_is_made_again(tmp_path, pattern, damage):
    def run():
        options = QUICK | {"reports": "reports" in pattern}
        summary = mt.run_review(MERS.assign(outcome="a"), out=tmp_path, **options).summary
        return summary, next(tmp_path.glob("results/*.json")).read_text()

    summary, result = run()
    for path in tmp_path.glob(pattern):
        path.write_text(damage(path.read_text(encoding="utf-8")), encoding="utf-8")
    again, rewritten = run()
    pd.testing.assert_frame_equal(again, summary)
    assert rewritten == result
    assert all(path.stat().st_size for path in tmp_path.glob(pattern))
