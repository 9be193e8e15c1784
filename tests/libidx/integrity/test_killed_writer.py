"""Kills a real writer under mpiexec, and looks at what it leaves."""

import contextlib
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from support.programs import command_line, run, stop

RANKS = 3


def program():
    return Path(os.environ["IDX_TEST_BIN_DIR"]) / "endless_writer"


def states_around(version):
    """The steps after `version` is committed, and after the removal that may precede the next one."""
    steps = {}
    for written in range(1, version + 1):
        if written % 3 == 0:
            steps.pop((written + 1) % 5, None)
        steps[written % 5] = written
    pruned = {step: v for step, v in steps.items() if (version + 1) % 3 != 0 or step != (version + 2) % 5}
    return [steps, pruned]


@contextlib.contextmanager
def running_writer(path):
    """Gives mpiexec's process and the ids of its ranks, once the dataset is open."""
    words = command_line(program(), "write", path, ranks=RANKS)
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as process:
        try:
            ranks = [int(word) for word in process.stdout.readline().split()]
            assert len(ranks) == RANKS
            yield process, ranks
        finally:
            stop(process)


def kill(process, ranks):
    """Returns the versions that the writer had reported as committed."""
    for rank in ranks:
        # mpiexec ends the other ranks too, and may be quicker.
        with contextlib.suppress(ProcessLookupError):
            os.kill(rank, signal.SIGKILL)
    reported = [int(line) for line in process.stdout if line.strip().isdigit()]
    assert process.wait(60) != 0
    return reported


def checked_steps(path):
    lines = run(program(), "check", path).stdout.splitlines()
    return dict(map(int, line.split()) for line in lines)


def test_each_step_is_whole_or_absent_after_sigkill(tmp_path):
    dice = random.Random(1)
    path = tmp_path / "run.idx"
    latest = 0
    for _ in range(12):
        with running_writer(path) as (process, ranks):
            committed = int(process.stdout.readline())
            time.sleep(dice.uniform(0, 0.03))
            committed = max([committed, *kill(process, dice.sample(ranks, RANKS))])
        steps = checked_steps(path)
        assert max(steps.values()) >= committed > latest
        latest = max(steps.values())
        assert steps in states_around(latest)


def test_another_process_is_refused_until_the_writer_dies(tmp_path):
    path = tmp_path / "run.idx"
    with running_writer(path) as (process, ranks):
        # Held still, it cannot run out of steps to write.
        os.kill(ranks[0], signal.SIGSTOP)
        try:
            refusal = run(program(), "check", path, status=1)
        finally:
            kill(process, ranks)
    assert f"another writer has {path} open" in refusal.stderr
    steps = checked_steps(path)
    assert steps in states_around(max(steps.values(), default=0))
