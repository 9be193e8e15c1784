"""Runs the built programs, which CTest and ./run exec put on the PATH."""

import os
import shlex
import subprocess
import time

SANITIZED = "ASAN_OPTIONS" in os.environ


def command_line(*command, ranks=None):
    """The words of `command` as strings, under mpiexec if `ranks` is given."""
    launcher = [] if ranks is None else ["mpiexec", "-n", ranks]
    return [str(word) for word in (*launcher, *command)]


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def stop(process, grace=10):
    """Ends a Popen. SIGTERM comes first, since only a living mpiexec can end its ranks."""
    process.terminate()
    try:
        process.wait(grace)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def run(*command, ranks=None, status=0, timeout=120, **popen_options):
    """Returns a CompletedProcess with text output. Asserts the exit status, unless `status` is None."""
    words = command_line(*command, ranks=ranks)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, encoding="utf-8", **(streams | popen_options)) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        finally:
            stop(process)
    assert status in (None, process.returncode), f"{shlex.join(words)} gave {process.returncode}:\n{stdout}{stderr}"
    return subprocess.CompletedProcess(words, process.returncode, stdout, stderr)


def error_line(program, *arguments, ranks=None, status=1, **options):
    """Runs a command that must fail with one line, "PROGRAM: message", and returns that line."""
    result = run(program, *arguments, ranks=ranks, status=status, **options)
    lines = result.stderr.splitlines()
    if ranks is not None:
        # mpiexec adds a report of its own.
        lines = [line for line in lines if line.startswith(f"{program}: ")]
    assert len(lines) == 1, result.stderr
    assert lines[0].startswith(f"{program}: ")
    return lines[0]
