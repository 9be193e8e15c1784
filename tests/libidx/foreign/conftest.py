import importlib

import pytest

pytest.register_assert_rewrite("corpus", "reading")


@pytest.fixture(autouse=True)
def work_in_tmp_path(tmp_path, monkeypatch):
    """Results go to the working directory, since the corpus is not ours to write in."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def visus(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # It makes a folder of its own when it is imported.
        patch.setenv("VISUS_HOME", str(tmp_path_factory.mktemp("visus")))
        yield importlib.import_module("OpenVisus")
