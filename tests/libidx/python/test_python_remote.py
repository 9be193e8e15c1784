"""libidx.connect, against a real server and a real sshd on loopback."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor

import dask.array
import numpy as np
import pytest
import xarray
from keys import assert_slices_like
from samples import SOURCE, pressure, store, velocity, write_run
from support.arrays import assert_same, info
from support.programs import run
from support.server import Server

import libidx

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the test's sshd needs Linux")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("root") / "run.idx").parent


@pytest.fixture(scope="module")
def server(root, tmp_path_factory):
    with Server(root, tmp_path_factory.mktemp("server"), ranks=2) as running:
        yield running


@pytest.fixture
def connection(server):
    with libidx.connect(server.connection_file) as opened:
        yield opened


def test_a_served_dataset_is_the_same_as_a_local_one(connection, root):
    assert "run.idx" in connection.list() and len(connection.stats()["ranks"]) == 2
    served, local = connection["run.idx"], libidx.open(root / "run.idx")
    assert (served.fields, served.steps, served.geometry) == (local.fields, local.steps, local.geometry)
    assert_slices_like(served["velocity"].at(10), velocity(10), 80)
    for ask in (
        lambda array: array.find("above", 3.5),
        lambda array: array.probe((1, 2, 3)).values.tolist(),
        lambda array: array.at(0).histogram().counts.tolist(),
        lambda array: array.at(0).summary(),
    ):
        assert ask(served["pressure"]) == ask(local["pressure"])
    xarray.testing.assert_identical(xarray.open_dataset(served), xarray.open_dataset(local))


def test_summaries_tell_which_amr_fields_lost_cells(connection, root):
    path, fine = root / "refined.idx", np.ones((16, 16, 16), np.float32)
    fields = [libidx.Field("whole"), libidx.Field("cut")]
    writer = libidx.Writer(path, fine.shape, fields, refinement_ratios=[2], options={"bits_per_block": 6})
    with writer, writer.begin_step(0, field_resolutions={"cut": {"drop_levels": 3}}) as step:
        for name in ("whole", "cut"):
            step.put(name, fine[::2, ::2, ::2], refinement=0)
            step.put(name, fine[:8, :8, :8], refinement=1)
    for data in (libidx.open(path), connection.open(path.name)):
        reduced = [data[name].summary().reduced for name in ("whole", "cut", "2*whole", "whole+cut")]
        assert reduced == [False, True, False, True]
    assert [field["reduced"] for field in info(path)["fields"]] == [False, True]
    told = [line.split()[0] for line in run("idx", "info", path).stdout.splitlines() if "AMR cells" in line]
    assert told == ["cut"]


def test_errors_warnings_and_changes_cross_the_network(connection, root):
    with pytest.raises(libidx.NotFoundError):
        connection.open("absent.idx")
    store(root / "reduced.idx", pressure(0), drop_levels=3)
    data = connection.open("reduced.idx")
    with pytest.raises(libidx.NeverWrittenError):
        data["f"][...]
    with pytest.warns(libidx.DataWarning):
        assert connection.open("reduced.idx", missing="coarser")["f"][1, 1, 1] == pressure(0)[0, 0, 0]
    array, watch = data["f"], data.watch(timeout=60)
    store(root / "reduced.idx", pressure(1))
    assert next(watch).replaced == data.steps
    with pytest.raises(libidx.StaleError):
        array[0, 0, 0]
    connection.close()
    for call in (lambda: next(watch), connection.list, lambda: data.steps):
        with pytest.raises(libidx.CancelledError):
            call()


def test_an_array_keeps_its_connection_and_travels_to_other_processes(server):
    array = libidx.connect(server.connection_file).open("run.idx")["pressure"].at(25)
    lazy = dask.array.from_array(array, chunks=16)
    for scheduler in ("threads", "processes"):
        assert_same(lazy.compute(scheduler=scheduler, num_workers=2), pressure(25))


def read_after_fork(file):
    return libidx.connect(file).list()


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_a_forked_process_is_refused_and_does_not_hang(connection, server):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:  # noqa: SIM117
        with pytest.raises(libidx.UnsupportedError, match="spawn"):
            pool.submit(read_after_fork, server.connection_file).result(60)


def test_a_wrong_token_and_a_wrong_file_are_told_apart(server, tmp_path):
    file = tmp_path / "server.json"
    with pytest.raises(libidx.Error, match=r"server\.json"):
        libidx.connect(file)
    file.write_text(json.dumps(json.loads(server.connection_file.read_text()) | {"token": "0" * 64}))
    with pytest.raises(libidx.UnauthenticatedError):
        libidx.connect(file)


def test_an_array_outlives_its_server(root, tmp_path):
    with Server(root, tmp_path) as first:
        array = libidx.connect(first.connection_file).open("run.idx")["pressure"].at(0)
    first.connection_file.unlink(missing_ok=True)
    with Server(root, tmp_path):
        assert_same(array[...], pressure(0))


def test_without_the_client_the_message_names_what_to_install():
    script = "import sys, libidx; sys.modules['libidx_client'] = None; libidx.connect('server.json')"
    assert "libgrpc++-dev" in run(sys.executable, "-c", script, status=1).stderr.splitlines()[-1]


@pytest.fixture
def login(server, tmp_path, monkeypatch):
    """An unknown host that wants a password. Gives that, and the arguments of connect."""
    command = [sys.executable, "-B", SOURCE / "tests/viewer/login_node.py", tmp_path]
    environment = os.environ | {"PYTHONPATH": f"{SOURCE / 'tests'}:{SOURCE / 'tests/proto'}"}
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # A socket's path must be shorter than pytest's are.
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as short,
        subprocess.Popen(command, env=environment, **streams) as node,
    ):
        monkeypatch.setenv("TMPDIR", short)
        password = node.stdout.readline().removesuffix("\n")
        shutil.copy(server.connection_file, tmp_path / "home/.idx/server-1.json")
        yield password, {"ssh": "login", "ssh_config": tmp_path / "ssh_config"}


@on_linux
def test_in_a_notebook_sshs_questions_come_below_the_cell(login, monkeypatch):
    password, arguments = login
    asked = []
    # A kernel replaces these two functions in just this way.
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr("builtins.input", lambda text: asked.append(text) or "yes")
    monkeypatch.setattr("getpass.getpass", lambda text: asked.append(text) or password)
    with libidx.connect(**arguments) as connection:
        assert_same(np.asarray(connection["run.idx"]["pressure"].at(10)), pressure(10))
    assert len(asked) == 2 and "fingerprint" in asked[0] and "password" in asked[1]


@on_linux
def test_a_login_can_be_cancelled_or_interrupted(login):
    def interrupt(kind, text):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        libidx.connect(**login[1], ask=interrupt)
    with pytest.raises(libidx.UnauthenticatedError, match="cancelled"):
        libidx.connect(**login[1], ask=lambda kind, text: "yes" if kind == "confirmation" else None)
