"""Fixtures and rules for every pytest file."""

import importlib
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

# UCX, which Open MPI links, spends 0.2 s of every program's start on hooks that only a cluster's network needs.
os.environ.setdefault("UCX_MEM_EVENTS", "no")


@pytest.fixture(scope="session")
def shared_dir():
    """The folder of large inputs beside the checkout. Tests that need it skip where it is absent."""
    folder = Path(os.environ.get("IDX_SHARED_DIR", Path(__file__).resolve().parents[2] / "shared"))
    if not folder.is_dir():
        pytest.skip(f"needs the data in {folder}")
    return folder


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    """Where a test's dataset goes. Its folder is the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "run.idx"


@pytest.fixture(scope="session")
def visus(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # It makes a folder of its own when it is imported.
        patch.setenv("VISUS_HOME", str(tmp_path_factory.mktemp("visus")))
        yield importlib.import_module("OpenVisus")


def forbid_skip_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test is a failure when CI is set: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return forbid_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return forbid_skip_in_ci((yield))
