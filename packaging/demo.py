"""Simulates on 4 ranks, serves the run on 3, and follows it live in the viewer. Start it through ./run demo."""

import argparse
import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import TextIO

DATASET = "gray-scott.idx"
# The same stretch of time: in many steps and slowly for someone who watches, and otherwise in a few.
LIVE_RUN = ["--steps", "31", "--iterations", "30", "--pause", "1"]
QUICK_RUN = ["--steps", "7", "--iterations", "150"]
POLL_SECONDS = 0.02
GRACE_SECONDS = 10
PR_SET_CHILD_SUBREAPER = 36

Process = subprocess.Popen[bytes]


class DemoError(Exception):
    """A program failed, and has said why."""


class Interrupted(Exception):
    """A signal asked the demo to end."""


class Supervisor:
    """Runs programs and ends them, whatever happens.

    A signal is only noted, and takes effect in `wait_until`. An exception from the handler itself could strike
    between starting a program and remembering it, or in the middle of ending one.
    """

    def __init__(self) -> None:
        self.signal_number = 0
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self.note)
        if sys.platform == "linux":
            # A terminated mpiexec does not wait for its ranks. This makes them our children, so that we can.
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def note(self, number: int, _frame: FrameType | None) -> None:
        self.signal_number = number

    def wait_until(self, condition: Callable[[], bool]) -> None:
        while not self.signal_number:
            if condition():
                return
            time.sleep(POLL_SECONDS)
        raise Interrupted

    @contextmanager
    def start(self, *command: str | Path, log: TextIO = sys.stderr) -> Iterator[Process]:
        # Its own session keeps the terminal's Ctrl-C from mpiexec, which abandons its ranks at a second signal.
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def run(self, name: str, *command: str | Path) -> None:
        with self.start(*command) as process:
            self.wait_until(lambda: has_ended(name, process))


def has_ended(name: str, process: Process) -> bool:
    if process.poll():
        raise DemoError(f"the {name} failed with status {process.returncode}")
    return process.returncode is not None


def wait_for_orphans() -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    with suppress(ChildProcessError):
        while time.monotonic() < deadline:
            os.waitpid(-1, os.WNOHANG)
            time.sleep(POLL_SECONDS)


def has_display() -> bool:
    if sys.platform == "darwin":
        return "SSH_CONNECTION" not in os.environ
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def say(message: str) -> None:
    print(f"demo: {message}", file=sys.stderr, flush=True)


@contextmanager
def serve(supervisor: Supervisor, root: Path, connection_file: Path) -> Iterator[None]:
    connection_file.unlink(missing_ok=True)
    options: list[str | Path] = ["--listen", "127.0.0.1:0", "--connection-file", connection_file]
    # A line for each request would bury the demo's own.
    log_path = connection_file.with_name("server.log")
    say(f"serving on 3 ranks, with the log in {log_path}")
    try:
        with (
            log_path.open("w") as log,
            supervisor.start("mpiexec", "-n", "3", "idx-server", root, *options, log=log) as server,
        ):
            supervisor.wait_until(lambda: connection_file.exists() or server.poll() is not None)
            if server.returncode is not None:
                sys.stderr.write(log_path.read_text())
                raise DemoError(f"the server ended with status {server.returncode} before it was ready")
            yield
    finally:
        connection_file.unlink(missing_ok=True)


def version_of(header: Path) -> int | None:
    return header.stat().st_mtime_ns if header.is_file() else None


@contextmanager
def simulate(supervisor: Supervisor, header: Path, options: list[str]) -> Iterator[Process]:
    """Gives the running simulation, once its first step has replaced what an earlier demo left."""
    earlier = version_of(header)
    with supervisor.start("mpiexec", "-n", "4", "idx-demo-sim", header, "--overwrite", *options) as simulation:
        supervisor.wait_until(lambda: has_ended("simulation", simulation) or version_of(header) not in (earlier, None))
        yield simulation


def follow(supervisor: Supervisor, viewer: list[str | Path], simulation: Process) -> None:
    say("the viewer follows the simulation, step by step; close it to end the demo")
    with supervisor.start(*viewer, "--mode", "linked", "--follow") as window:

        def is_over() -> bool:
            has_ended("simulation", simulation)
            return has_ended("viewer", window)

        supervisor.wait_until(is_over)


def write_pictures(supervisor: Supervisor, viewer: list[str | Path], simulation: Process, folder: Path) -> None:
    say("there is no display, so the viewer writes pictures of the last step")
    supervisor.wait_until(lambda: has_ended("simulation", simulation))
    for mode in ("slice", "volume"):
        picture = folder / f"{mode}.png"
        supervisor.run("viewer", *viewer, "--mode", mode, "--screenshot", picture)
        print(picture, flush=True)


def demonstrate(supervisor: Supervisor, folder: Path) -> None:
    root = folder / "data"
    connection_file = folder / "connection.json"
    viewer: list[str | Path] = ["idx-viewer", "--connect", connection_file, DATASET, "--field", "v"]
    root.mkdir(parents=True, exist_ok=True)
    with serve(supervisor, root, connection_file):
        say(f"simulating on 4 ranks into {root / DATASET}")
        with simulate(supervisor, root / DATASET, LIVE_RUN if has_display() else QUICK_RUN) as simulation:
            if has_display():
                follow(supervisor, viewer, simulation)
            else:
                write_pictures(supervisor, viewer, simulation, folder)


def main() -> int:
    supervisor = Supervisor()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the dataset and the pictures go")
    folder = parser.parse_args().folder.resolve()
    try:
        demonstrate(supervisor, folder)
    except Interrupted:
        return 128 + supervisor.signal_number
    except (DemoError, OSError) as error:
        say(str(error))
        return 1
    finally:
        wait_for_orphans()
    return 0


if __name__ == "__main__":
    sys.exit(main())
