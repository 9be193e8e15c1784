import importlib

import pytest


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """Where a test's dataset goes. Its folder is the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "run.idx"


@pytest.fixture(scope="module")
def visus(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # It makes a folder of its own when it is imported.
        patch.setenv("VISUS_HOME", str(tmp_path_factory.mktemp("visus")))
        yield importlib.import_module("OpenVisus")
