"""Conversions that fail or are stopped half way."""

import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from converting import convert, times
from support.arrays import assert_same, info, noise, read
from support.programs import command_line, error_line, run, stop

STEPS = 2000
ARRAY = noise((STEPS, 4, 5, 6))


def files_in(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def stop_half_way(dataset, how, *options):
    """Sends a signal once three of many steps are written. Returns the standard error."""
    words = command_line("idx", "convert", "many.npy", dataset, "--axes", "tzyx", *options)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test that runs in the background inherits SIGINT as ignored.
    with subprocess.Popen(words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **streams) as process:
        try:
            for _ in range(3):
                assert process.stdout.readline().startswith("wrote step")
            process.send_signal(how)
            errors = process.communicate(timeout=60)[1]
        finally:
            stop(process)
    assert process.returncode == -how
    return errors


@pytest.fixture(autouse=True)
def many(dataset):
    np.save("many.npy", ARRAY)
    np.save("one.npy", -ARRAY[0])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_nothing(dataset, how):
    before = files_in(dataset.parent)
    assert "interrupted" in stop_half_way(dataset, how)
    assert files_in(dataset.parent) == before


def test_the_folder_keeps_other_files(dataset):
    dataset.with_suffix("").mkdir()
    (dataset.with_suffix("") / "notes.txt").write_text("mine")
    before = files_in(dataset.parent)
    stop_half_way(dataset, signal.SIGINT)
    assert files_in(dataset.parent) == before


def test_targets_are_emptied_too(dataset):
    for name in "ab":
        os.mkdir(name)
    stop_half_way(dataset, signal.SIGTERM, "--set", "targets=a,b")
    assert not [path for path in dataset.parent.rglob("*") if not path.is_dir() and path.suffix != ".npy"]


def test_a_program_can_open_each_step(dataset):
    program = dataset.with_name("check")
    program.write_text('#!/bin/sh\nidx read "$1" --step "$2" --field data --out "step$2.npy"\n')
    program.chmod(0o755)
    options = ["--axes", "tzyx", "--steps", "0:2", "--set", f"after_commit={program}"]
    assert convert("many.npy", dataset, *options) == ""
    deadline = time.monotonic() + 60
    while len(list(dataset.parent.glob("step*.npy"))) < 3 and time.monotonic() < deadline:
        time.sleep(0.02)
    for step in range(3):
        assert_same(np.load(f"step{step}.npy"), ARRAY[step])


def test_a_kill_leaves_no_dataset_and_nothing_in_the_way(dataset):
    stop_half_way(dataset, signal.SIGKILL)
    assert not dataset.exists()
    error_line("idx", "info", dataset)
    np.save("other.npy", noise((7, 8)))
    convert("other.npy", dataset, "--step", 1)
    assert_same(read(dataset), noise((1, 7, 8)))
    assert [path.name for path in dataset.with_suffix("").iterdir() if path.is_dir()] == ["time000000001"]
    assert not list(dataset.parent.glob(".*"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_existing_dataset_is_not_harmed(dataset, how):
    convert("one.npy", dataset, "--step", 5000)
    stop_half_way(dataset, how)
    steps = list(times(dataset))
    assert steps == [5000] if how == signal.SIGINT else len(steps) > 3
    assert_same(read(dataset, "--step", 5000), -ARRAY[0])
    assert_same(read(dataset, "--step", steps[0]), -ARRAY[0] if how == signal.SIGINT else ARRAY[0])
    run("idx", "verify", dataset)


def test_replaced_steps_are_named(dataset):
    convert("one.npy", dataset, "--step", 1)
    assert "stay replaced: 1" in stop_half_way(dataset, signal.SIGTERM, "--overwrite")
    assert_same(read(dataset), ARRAY[1])


@pytest.mark.parametrize(("ranks", "mode"), [(None, "async=off"), (3, "async=off"), (2, "async=on")])
def test_a_failure_in_a_later_step_leaves_nothing(dataset, ranks, mode):
    """Something of the user's is where the third step's directory would go."""
    dataset.with_suffix("").mkdir()
    (dataset.with_suffix("") / "time000000002").write_text("mine")
    before = files_in(dataset.parent)
    options = ["--axes", "tzyx", "--steps", "0:4", "--set", mode]
    assert "taken back" in error_line("idx", "convert", "many.npy", dataset, *options, ranks=ranks)
    assert files_in(dataset.parent) == before


def test_a_full_disk_leaves_nothing(dataset):
    np.save("large.npy", noise((64, 64, 64)))
    before = sorted(os.listdir())
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))}
    assert "too large" in error_line("idx", "convert", "large.npy", dataset, **limit)
    assert sorted(os.listdir()) == before


def test_set_outranks_a_configuration_file(dataset):
    dataset.with_name("site.toml").write_text("bits_per_block = 5\nblocks_per_file = 2\n")
    convert("one.npy", dataset, "--set", "bits_per_block=4", "--config", "site.toml")
    assert (info(dataset)["bits_per_block"], info(dataset)["blocks_per_file"]) == (4, 2)


def test_an_input_whose_steps_shift_meanwhile_is_refused(dataset):
    """It is opened again once the first input is done, which a full pipe puts off."""
    convert("one.npy", "one.npy", "running.idx", "--step", 10)
    convert("one.npy", "one.npy", "rotated.idx", "--step", 11)
    np.save("some.npy", ARRAY[:300])
    convert("some.npy", "long.idx", "--axes", "tzyx", "--step", 100)
    words = command_line("idx", "convert", "long.idx", "running.idx", dataset, "--set", "sync=off")
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, pipesize=4096) as process:
        try:
            assert os.read(process.stdout.fileno(), 10) == b"wrote step"
            os.replace("rotated.idx", "running.idx")
            errors = process.communicate(timeout=60)[1]
        finally:
            stop(process)
    assert "running.idx has changed meanwhile" in errors and not dataset.exists()
