import json

import pandas as pd
import pytest

import pymetatip as mt


@pytest.fixture(scope="module")
def result():
    return mt.tipping_point(mt.example("mers"), rho=(0.9, 0.95))


@pytest.mark.parametrize("assessable", [True, False])
def test_a_result_comes_back_whole(result, assessable, tmp_path):
    saved = result if assessable else mt.tipping_point(mt.example("mers").assign(events_t=0))
    saved.to_json(tmp_path / "a result.json")
    loaded = mt.load(tmp_path / "a result.json")
    for name, frame in saved.tables().items():
        pd.testing.assert_frame_equal(loaded.tables()[name], frame, check_exact=True)
    assert (str(loaded), loaded.settings, loaded.versions) == (
        str(saved),
        saved.settings,
        saved.versions,
    )


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "not a whole saved result"),
        (lambda text: '{"a": 1}', "not a pymetatip result"),
        (lambda text: json.dumps(json.loads(text) | {"format_version": 3}), "Upgrade"),
        (lambda text: text.replace('"parameter": "rho", ', ""), "damaged"),
    ],
)
def test_a_damaged_file_is_refused(result, damage, message):
    with pytest.raises(mt.InputError, match=message):
        mt.load(damage(result.to_json()))


def test_a_failed_write_leaves_the_old_file(result, tmp_path, monkeypatch):
    path = tmp_path / "figure.png"
    path.write_text("before")

    def interrupted(figure, scratch, dpi):
        scratch.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", interrupted)
    with pytest.raises(KeyboardInterrupt):
        result.plot(path=path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["before"]
