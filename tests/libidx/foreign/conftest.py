import pytest

pytest.register_assert_rewrite("corpus", "reading")


@pytest.fixture(autouse=True)
def work_in_tmp_path(tmp_path, monkeypatch):
    """Results go to the working directory, since the corpus is not ours to write in."""
    monkeypatch.chdir(tmp_path)
