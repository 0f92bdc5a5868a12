import base64
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree

import pandas as pd
import pytest

import pymetatip as mt

LABELS = [
    "<b>A & B</b>",
    "=1+1",
    "$5_x$",
    "Köşüş 2005",
    "王 2020",
    "<script>x</script>",
    "{{7}}",
    "'",
]


@pytest.fixture(scope="module")
def tip():
    return mt.tipping_point(mt.example("mers").assign(study=LABELS), seed=20240)


def svg_texts(image):
    return list(ElementTree.fromstring(base64.b64decode(image["src"].split(",")[1])).itertext())


def assert_sound(page, result):
    assert len(page["images"]) == len(result.drawings())
    assert all(image["width"] > 200 and image["alt"] for image in page["images"])
    assert page["fetched"] == []
    assert page["overflow"] == 0
    assert not {"b", "script"} & set(page["tags"])
    for text in [result.findings().lead(), *result.paragraphs().values(), *result.citations()]:
        assert text in page["text"]
    for name, version in result.versions.items():
        assert f"{name}\n{version}" in page["text"]


def test_a_tipping_report_in_a_browser(tip, tmp_path, browse):
    tip.report(tmp_path / "report.html")
    page = browse(tmp_path / "report.html")
    assert_sound(page, tip)
    for arm in tip.data.astype(str).to_numpy().tolist():
        assert arm in page["rows"]
    forest = page["images"][list(tip.drawings()).index("forest")]
    assert set(LABELS) <= set(svg_texts(forest))
    for text in ("seed\n20240", tip.settings["priors"]["rho"], "item 13f", "item 20d"):
        assert text in page["text"]


def test_a_borrowing_report_in_a_browser(tmp_path, browse):
    outcomes = {
        "y_a": [0.1, 0.5, 0.2, None],
        "y_b": [0.3, 0.9, 0.1, 0.4],
        "se_a": [0.2] * 3 + [None],
    }
    table = pd.DataFrame({"study": LABELS[:4], **outcomes, "se_b": 0.1, "corr": 0.7})
    result = mt.borrowing_of_strength(table)
    result.report(tmp_path / "report.html")
    assert_sound(browse(tmp_path / "report.html"), result)


def test_an_overview_links_to_each_report(tmp_path, browse):
    mers = mt.example("mers")
    parts = {LABELS[0]: mers, "../王 #1": mers.assign(events_t=0, events_c=0), LABELS[5]: mers[:1]}
    table = pd.concat(part.assign(outcome=name) for name, part in parts.items())
    review = mt.run_review(table, out=tmp_path / "my review #1", cores=1, progress=False)
    review.report(tmp_path / "elsewhere.html")
    page = browse(tmp_path / "elsewhere.html")
    assert_sound(page, review)
    assert [row[0] for row in page["rows"]] == list(parts)
    assert "at least two studies" in page["rows"][2][2]
    reports = [Path(url2pathname(urlparse(link).path)) for link in page["links"]]
    for report, verdict in zip(reports, ["fragile", "not_assessable"], strict=True):
        assert f'class="verdict {verdict.replace("_", "-")}"' in report.read_text(encoding="utf-8")


def test_a_saved_result_gives_the_same_report(tip, tmp_path):
    tip.report(tmp_path / "first.html")
    mt.load(tip.to_json()).report(tmp_path / "second.html")
    assert (tmp_path / "first.html").read_bytes() == (tmp_path / "second.html").read_bytes()


def test_a_write_that_fails_leaves_the_old_report(tip, tmp_path, monkeypatch):
    def fill_the_disk(path, text, encoding):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "report.html").write_text("old")
    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    monkeypatch.setattr(type(tip), "drawings", lambda self: {})
    with pytest.raises(mt.InputError, match="No space left"):
        tip.report(tmp_path / "report.html")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
