"""Writing and restarting with mpi4py, under a real mpiexec."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import SOURCE, velocity
from support.arrays import assert_same, read
from support.programs import SANITIZED, run

PYTHON = (sys.executable, "-B", "-m", "mpi4py")


def on_ranks(ranks, folder, thread_level, *cases):
    here = Path(__file__).parent
    search = os.pathsep.join([str(here), str(SOURCE / "tests"), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": search}
    run(*PYTHON, here / "on_ranks.py", folder, thread_level, *cases, ranks=ranks, env=environment)


def test_ranks_write_restart_and_fail_together(tmp_path):
    on_ranks(3, tmp_path, "multiple", "layouts", "groups", "failures", "mistaken_arguments", "asynchronous", "targets")
    for name in ("plain", "regrouped", "apart", "behind", "spread"):
        assert_same(read(tmp_path / f"{name}.idx", "--step", 1, field="velocity"), velocity(1))


@pytest.mark.parametrize(
    "cases", [("multiple", "left_open"), ("multiple", "finalized"), ("funneled", "asynchronous", "left_open")]
)
def test_the_end_of_a_script_loses_no_asynchronous_step(tmp_path, cases):
    on_ranks(2, tmp_path, *cases)
    assert_same(read(tmp_path / "open.idx", field="velocity"), velocity(0))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on the address space")
@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer ends a process that is out of address space")
def test_a_rank_without_room_for_a_message_fails_them_all(tmp_path):
    on_ranks(2, tmp_path, "multiple", "no_room")


def test_async_needs_a_thread(tmp_path):
    on_ranks(1, tmp_path, "single", "refused")


def test_the_example_restarts_on_another_number_of_ranks(path):
    example = (*PYTHON, SOURCE / "libidx/python/examples/heat.py", path, "--every", 4, "--set", "sync=off")
    assert run(*example, "--steps", 9, ranks=4).stdout == "from step 0 to step 9 on 4 ranks\n"
    assert run(*example, "--steps", 12, ranks=3).stdout == "from step 8 to step 12 on 3 ranks\n"

    z, y, x = np.ogrid[:48, :40, :64]
    heat = 300.0 + 1000 * ((z - 24) ** 2 + (y - 20) ** 2 + (x - 20) ** 2 < 100)
    for _ in range(12):
        heat += (sum(np.roll(heat, shift, axis) for shift in (-1, 1) for axis in range(3)) - 6 * heat) / 8
    np.testing.assert_allclose(read(path, "--step", "last", field="temperature"), heat, rtol=1e-13)
