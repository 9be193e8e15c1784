import pytest


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """Where a test's dataset goes. Its folder is the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "run.idx"
