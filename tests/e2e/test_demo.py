"""./run demo: live with a display, its pictures without one, and that it leaves no process behind."""

import os
import signal
import struct
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from support.programs import run, stop

DEMO = Path(__file__).resolve().parents[2] / "packaging" / "demo.py"
NO_DISPLAY = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
NO_DISPLAY["SSH_CONNECTION"] = "as if logged in to a Mac from afar"


def processes():
    """Command lines by process id. Zombies are listed too, but without their arguments."""
    lines = run("ps", "-A", "-ww", "-o", "pid=", "-o", "args=").stdout.splitlines()
    return {int(pid): " ".join(words) for pid, *words in map(str.split, lines)}


def programs_using(folder):
    """By process id, the names of the programs whose command lines mention the folder, as all of the demo's do."""
    return {pid: Path(line.split()[0]).name for pid, line in processes().items() if str(folder) in line}


@contextmanager
def demo(folder, environment=NO_DISPLAY):
    """In a process group of its own, as a shell would start it."""
    command = [sys.executable, DEMO, folder]
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, start_new_session=True)
    try:
        yield process
    finally:
        stop(process, grace=60)


def wait_for(process, condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, "the demo never got that far"
        time.sleep(0.005)


def detail_in(picture):
    """The fraction of a PNG's filtered bytes that differ from the commonest one. Near 0 for a blank picture."""
    data = picture.read_bytes()
    assert data.startswith(b"\x89PNG\r\n\x1a\n")
    packed, at = b"", 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        packed += data[at + 8 : at + 8 + size] if kind == b"IDAT" else b""
        at += size + 12
    counts = np.bincount(np.frombuffer(zlib.decompress(packed), np.uint8))
    return 1 - counts.max() / counts.sum()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that each run also has to cope with what an interrupted one left."""
    return tmp_path_factory.mktemp("the demo").resolve()


@pytest.mark.parametrize(
    ("program", "number"),
    [
        ("prterun", signal.SIGINT),  # What Open MPI's mpiexec turns into.
        ("idx-demo-sim", signal.SIGTERM),
        ("idx-server", signal.SIGINT),
        ("idx-viewer", signal.SIGTERM),
    ],
)
def test_a_signal_ends_everything(folder, program, number):
    with demo(folder) as process:
        wait_for(process, lambda: program in programs_using(folder).values())
        running = programs_using(folder)
        os.killpg(process.pid, number)
        assert process.wait(60) == 128 + number
        assert programs_using(folder) == {}
        assert sys.platform != "linux" or not running.keys() & processes().keys()
        assert not (folder / "connection.json").exists()


def test_impatient_ctrl_c_between_steps_ends_everything(folder):
    header = folder / "data" / "gray-scott.idx"
    started = time.time()
    with demo(folder) as process:
        wait_for(process, lambda: header.exists() and header.stat().st_mtime > started)
        for _ in range(3):
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(0.01)
        assert process.wait(60) != 0
        assert programs_using(folder) == {}


def test_it_writes_two_pictures(folder):
    pictures = [folder / "slice.png", folder / "volume.png"]
    for picture in pictures:
        picture.unlink(missing_ok=True)
    result = run(sys.executable, DEMO, folder, env=NO_DISPLAY, timeout=300)
    assert result.stdout.splitlines() == [str(picture) for picture in pictures]
    assert "view gray-scott.idx" in (folder / "server.log").read_text() and "[info]" not in result.stderr
    assert programs_using(folder) == {}
    assert min(detail_in(picture) for picture in pictures) > 0.05
    assert pictures[0].read_bytes() != pictures[1].read_bytes()


def steps_in_viewer_cache(cache):
    """The names of a step's bricks begin with one hash."""
    return {brick.name.split("_")[0] for brick in cache.rglob("*.brick")}


@pytest.mark.skipif(sys.platform != "linux", reason="needs an X server of its own")
def test_the_window_follows_the_running_simulation(folder, tmp_path):
    places = {"HOME": tmp_path, "XDG_CONFIG_HOME": tmp_path / "config", "XDG_CACHE_HOME": tmp_path / "cache"}
    with demo(folder, os.environ | places) as process:
        wait_for(process, lambda: len(steps_in_viewer_cache(tmp_path / "cache")) >= 3)
        assert {"idx-demo-sim", "idx-server", "idx-viewer"} <= set(programs_using(folder).values())
    assert programs_using(folder) == {}


def test_a_failure_is_reported(tmp_path):
    (tmp_path / "data" / "gray-scott.idx").mkdir(parents=True)
    result = run(sys.executable, DEMO, tmp_path, env=NO_DISPLAY, status=1)
    assert result.stderr.splitlines()[-1].startswith("demo: the simulation failed")
    assert programs_using(tmp_path) == {}
