import functools
import json
import os
import subprocess
import sys
import time

import openpyxl
import pandas as pd
import psutil
import pytest

import pymetatip as mt
from pymetatip.review.folder import open_folder

MERS = mt.example("mers")
CLEAR = pd.DataFrame(
    {
        "study": list("ABCDEF"),
        "events_t": [10, 12, 9, 11, 13, 10],
        "events_c": [60, 58, 62, 55, 65, 61],
    }
).assign(n_t=200, n_c=200)
PARTS = {
    "=1+1": MERS[:1],
    "$5_x$": MERS.assign(events_t=0, events_c=0),
    "Köşüş 2005": CLEAR,
    "王 2020": MERS,
    "<b>A & B</b>": MERS.assign(events_c=99),
}
RANKED = ["王 2020", "Köşüş 2005", "$5_x$", "=1+1", "<b>A & B</b>"]
QUIET = {"progress": False, "reports": False, "cores": 1}


def stacked(parts):
    return pd.concat([part.assign(outcome=name) for name, part in parts.items()], ignore_index=True)


def command(*words):
    return [sys.executable, "-m", "pymetatip", "review", *map(str, words)]


def written(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("results/*.json")}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("review")


@pytest.fixture(scope="module")
def review(out):
    return mt.run_review(stacked(PARTS), out=out, priors="paper", **QUIET)


def test_each_analysis_gets_a_row_and_the_most_fragile_is_first(review):
    summary = review.summary
    assert summary["outcome"].tolist() == RANKED
    assert summary["verdict"].tolist() == ["fragile", "robust", "not_assessable", *["not_run"] * 2]
    assert summary["error"][:3].tolist() == [""] * 3
    assert "at least two studies" in summary["error"][3]
    assert "Van Kerkhove 2019" in summary["error"][4]
    assert str(review).startswith("Verdict: fragile. Of 5 meta-analyses")
    assert review.verdict == "fragile"
    assert (
        f"{review.settings['priors']['rho']} for the correlation" in review.paragraphs()["methods"]
    )


def test_a_row_is_what_the_analysis_gives_alone(review):
    tip, row = mt.tipping_point(MERS, priors="paper"), review.summary.iloc[0]
    ends = ["median", "lower", "upper"]
    assert row[ends].tolist() == tip.original.set_index("measure").loc["OR", ends].tolist()
    assert row["probability"] == tip.probability
    assert (row["tipping_start"], row["tipping_end"]) == (pytest.approx(0.93, abs=0.02), 0.99)


def test_it_is_saved_whole(review):
    again = mt.load(review.to_json())
    pd.testing.assert_frame_equal(again.summary, review.summary)
    assert str(again) == str(review)


def test_labels_stay_text_in_spreadsheets(review, out):
    column = next(openpyxl.load_workbook(out / "summary.xlsx").active.columns)[1:]
    assert [(cell.value, cell.data_type) for cell in column] == [(name, "s") for name in RANKED]
    table = pd.read_csv(out / "summary.csv")
    assert table["outcome"].tolist() == [name.replace("=", "'=") for name in RANKED]
    assert table["probability"][0] == pytest.approx(review.summary["probability"][0])


def test_only_what_changed_is_run_again(tmp_path, monkeypatch):
    from pymetatip.tipping import analysis

    sizes, real = [], analysis.tipping_point

    @functools.wraps(real)
    def counted(source, **options):
        sizes.append(len(source.table))
        return real(source, **options)

    def run(first, second, **options):
        sizes.clear()
        table = stacked({"a": MERS[:first], "b": MERS[:second]}).assign(events_t=0)
        return mt.run_review(table, out=tmp_path, **QUIET | options), sorted(sizes)

    monkeypatch.setattr(analysis, "tipping_point", counted)
    assert run(2, 3)[1] == [2, 3]
    assert run(2, 3)[1] == []
    assert run(2, 4)[1] == [4]
    assert run(2, 4, level=0.9)[1] == [2, 4]
    review, ran = run(2, 3, reports=True)
    assert ran == []
    assert all((tmp_path / report).is_file() for report in review.summary["report"])


def test_changing_the_index_that_labels_the_studies_runs_it_again(tmp_path):
    table = stacked({"a": CLEAR}).set_index("study")
    for labelled in (table, table.rename(index=str.lower)):
        mt.run_review(labelled, model="contrast", out=tmp_path, **QUIET)
    firsts = [mt.load(path).data["study"][0] for path in tmp_path.glob("results/*.json")]
    assert sorted(firsts) == ["A", "a"]


def test_a_killed_run_resumes_with_nothing_lost_or_done_twice(tmp_path):
    parts = {f"王 {events}": CLEAR.assign(events_t=events) for events in range(10, 16)}
    stacked(parts).to_csv(tmp_path / "review.csv", index=False)
    out = tmp_path / "out"
    words = command(tmp_path / "review.csv", "--out", out, "--cores", 2, "--no-reports", "--json")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    first = psutil.Popen(words, env=ascii_only, stdout=subprocess.PIPE)
    while not (done := [path.name for path in out.glob(".pymetatip-review/*.json")]):
        assert first.poll() is None
        time.sleep(0.01)
    workers = first.children()
    first.kill()
    first.communicate(timeout=60)  # returns once no worker holds the pipe
    before = {name: written(out)[name] for name in done}
    assert len(before) < len(parts)

    second = subprocess.run(words, env=ascii_only, capture_output=True, check=True)
    assert len(written(out)) == len(parts)
    assert before.items() <= written(out).items()
    summary = pd.DataFrame(json.loads(second.stdout)["summary"]).sort_values("median")
    assert summary["outcome"].tolist() == list(parts)
    assert b"6/6" in second.stderr
    assert all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers)


def test_a_dask_cluster_gives_the_same_rows(review):
    from distributed import Client, LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster:
        remote = mt.run_review(
            stacked(PARTS), dask=cluster.scheduler_address, priors="paper", progress=False
        )
        with Client(cluster) as client:
            used = client.run(lambda: "pymetatip.engine.runner" in sys.modules)
    assert any(used.values())
    pd.testing.assert_frame_equal(remote.summary, review.summary)


def test_options_reach_every_analysis():
    table = stacked({"a": MERS, "b": CLEAR})
    options = {"model": "contrast", "measure": "RR", "level": 0.8, "null": {"RR": 0.5}}
    review = mt.run_review(table, **QUIET, **options)
    row, alone = review.summary.set_index("outcome").loc["a"], mt.tipping_point(MERS, **options)
    assert (row["measure"], row["upper"]) == ("RR", alone.original["upper"][0])
    assert (row["verdict"], row["probability"]) == (alone.verdict, alone.probability)
    assert "(tau)" in review.paragraphs()["methods"]


def test_a_review_in_which_nothing_runs_still_gets_its_files(tmp_path):
    review = mt.run_review(stacked({"a": MERS[:1]}), out=tmp_path, cores=1, progress=False)
    assert review.verdict == "not_run"
    assert "at least two studies" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_revman_review(shared):
    review = mt.run_review(shared / "data" / "revman" / "Fleiss1993.rm5", **QUIET)
    binary, continuous = review.summary.sort_values("analysis").to_dict("records")
    assert (binary["analysis"], binary["studies"], binary["error"]) == ("1.1", 7, "")
    assert (continuous["measure"], continuous["parameter"], continuous["error"]) == (
        "SMD",
        "tau",
        "",
    )
    assert "of them, we fitted a Bayesian contrast-based" in review.paragraphs()["methods"]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (MERS, {}, "Which columns tell the meta-analyses apart"),
        (stacked(PARTS), {"by": "outcome,year"}, 'by= names "year"'),
        (stacked({"a": MERS, None: MERS}), {}, "Row 9 of the data has no outcome"),
        (stacked(PARTS)[["outcome", "study"]], {}, "Cannot find the counts"),
        (MERS.assign(verdict="x"), {"by": "verdict"}, "its own column"),
        (stacked(PARTS), {"link": "cauchit"}, "link"),
        (stacked(PARTS), {"cores": 0}, "cores"),
    ],
)
def test_what_would_spoil_every_analysis_is_refused_once(table, options, message):
    with pytest.raises(mt.InputError, match=message):
        mt.run_review(table, **options)


def test_files_that_are_not_ours_are_not_replaced(tmp_path):
    stacked(PARTS).to_csv(tmp_path / "summary.csv")
    done = subprocess.run(command(tmp_path / "summary.csv", "--out", tmp_path), capture_output=True)
    assert done.returncode == 2
    assert b"would be overwritten" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["summary.csv"]


def test_two_runs_cannot_share_a_folder(tmp_path):
    with open_folder(tmp_path), pytest.raises(mt.InputError, match="Another review"):
        mt.run_review(stacked(PARTS), out=tmp_path)
