"""Simulates on 4 ranks, serves the result on 3, and shows it in the viewer. Start it through ./run demo."""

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

DATASET = "gray-scott.idx"
STEPS = 7
POLL_SECONDS = 0.02
GRACE_SECONDS = 10
PR_SET_CHILD_SUBREAPER = 36

type Process = subprocess.Popen[bytes]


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
    def start(self, *command: str | Path) -> Iterator[Process]:
        # Its own session keeps the terminal's Ctrl-C from mpiexec, which abandons its ranks at a second signal.
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, start_new_session=True)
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
            self.wait_until(lambda: process.poll() is not None)
        if process.returncode != 0:
            raise DemoError(f"the {name} failed with status {process.returncode}")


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
    try:
        with supervisor.start("mpiexec", "-n", "3", "idx-server", root, *options) as server:
            supervisor.wait_until(lambda: connection_file.exists() or server.poll() is not None)
            if server.returncode is not None:
                raise DemoError(f"the server ended with status {server.returncode} before it was ready")
            yield
    finally:
        connection_file.unlink(missing_ok=True)


def show(supervisor: Supervisor, connection_file: Path, folder: Path) -> None:
    viewer: list[str | Path] = ["idx-viewer", "--connect", connection_file, DATASET]
    viewer += ["--field", "v", "--step", str(STEPS - 1)]
    if has_display():
        say("opening the viewer; close it to end the demo")
        supervisor.run("viewer", *viewer, "--mode", "volume")
        return
    say("there is no display, so the viewer writes pictures")
    for mode in ("slice", "volume"):
        picture = folder / f"{mode}.png"
        supervisor.run("viewer", *viewer, "--mode", mode, "--screenshot", picture)
        print(picture, flush=True)


def main() -> int:
    supervisor = Supervisor()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the dataset and the pictures go")
    folder = parser.parse_args().folder.resolve()
    root = folder / "data"
    connection_file = folder / "connection.json"
    try:
        root.mkdir(parents=True, exist_ok=True)
        say(f"simulating on 4 ranks into {root / DATASET}")
        options = ["--steps", str(STEPS), "--overwrite"]
        supervisor.run("simulation", "mpiexec", "-n", "4", "idx-demo-sim", root / DATASET, *options)
        say("serving on 3 ranks")
        with serve(supervisor, root, connection_file):
            show(supervisor, connection_file, folder)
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
