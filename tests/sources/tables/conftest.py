import pytest


@pytest.fixture
def csv(tmp_path):
    """Saves rows, parted by " / ", as a file."""

    def save(text):
        path = tmp_path / "table.csv"
        path.write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
        return path

    return save
