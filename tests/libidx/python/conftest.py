import pytest
from samples import write_run

pytest.register_assert_rewrite("keys")


def pytest_collection_modifyitems(items):
    """A warning about invented values must never pass unseen."""
    for item in items:
        item.add_marker(pytest.mark.filterwarnings("error::libidx.DataWarning"))


@pytest.fixture(scope="session")
def run_path(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("run") / "run.idx")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.idx"
