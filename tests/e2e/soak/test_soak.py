"""The soak's short form, and its measure of growth."""

import contextlib
import os
import sys
from pathlib import Path

import growth
from support.programs import run


def test_half_a_minute_of_kills(tmp_path):
    options = ["--ignore-memory"] if os.environ.get("IDX_SOAK_IGNORES_MEMORY") else []
    run(
        sys.executable,
        "-B",
        Path(__file__).with_name("soak.py"),
        "--seconds",
        30,
        "--folder",
        tmp_path,
        *options,
        timeout=570,
    )


def test_steady_leaks_are_growth_and_a_filling_cache_is_not(tmp_path):
    samples, memory = [], []
    with contextlib.ExitStack() as files:
        for _ in range(20):
            files.enter_context((tmp_path / "file").open("w"))
            memory.append(b"x" * (4 * growth.MIB))
            samples += [growth.sample(os.getpid(), tmp_path / "data")] * (growth.WARM // 20)
    assert list(growth.grown(samples)) == ["memory", "other descriptors"]
    assert growth.grown(samples + 3 * len(samples) * samples[-1:]) == {}
