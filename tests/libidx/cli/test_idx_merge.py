"""Partitioned steps before and after their merge, as libidx, the server and OpenVisus read them."""

import json
import math
import re
import shutil

import numpy as np
import pytest
from support.arrays import (
    assert_same,
    assert_visus_reads,
    at_level,
    convert,
    info,
    noise,
    read,
    step_folder,
)
from support.programs import error_line, run
from support.server import Server

INDEXES = ["hybrid", "global", "local"]
# Of 32 partitions of the 64 x 64 x 128 that the template spans, some are empty, and some are one sample thick.
SHAPE = (65, 37, 33)
PARTITIONS = 32


def partitioned(index, partitions=PARTITIONS, merge="off"):
    return [f"--set=partitions={partitions}", f"--set=index={index}", f"--set=merge={merge}"]


def files_in(folder):
    """A file that was written again, or replaced, differs in one of these."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "lock.libidx")
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns, path.read_bytes()) for path in files}


def partition_slices(template, partition, partitions=PARTITIONS):
    """Each bit of the partition's number, from the highest, picks a half along the template's next axis."""
    digits = int(math.log2(partitions))
    size = {axis: 2 ** template.count(axis) for axis in "012"}
    start = dict.fromkeys("012", 0)
    for axis, bit in zip(template[1:], f"{partition:0{digits}b}", strict=False):
        size[axis] //= 2
        start[axis] += int(bit) * size[axis]
    return tuple(slice(start[axis], start[axis] + size[axis]) for axis in "210")


def assert_libidx_reads(dataset, array, step):
    template = info(dataset)["template"]
    assert_same(read(dataset, "--step", step), array)
    for level in (0, 3, 9, len(template) - 3):
        assert_same(read(dataset, "--step", step, "--level", level), at_level(array, template, level))
    assert_same(read(dataset, "--step", step, "--box", "5,20,30,33,37,65"), array[30:, 20:, 5:])
    assert run("idx", "verify", dataset).stderr == ""


def visus_steps(visus, dataset):
    """The steps of which OpenVisus returns anything at all."""
    opened = visus.LoadDataset(str(dataset))
    steps = []
    for step in range(4):
        try:
            if opened.read(time=step) is not None:
                steps.append(step)
        except Exception as error:  # It raises nothing more specific.
            assert "time" in str(error)
    return steps


@pytest.mark.parametrize("index", INDEXES)
@pytest.mark.parametrize(("ranks", "codec", "layout"), [(None, "none", "row-major"), (3, "zip", "hz")])
def test_before_and_after(visus, dataset, index, ranks, codec, layout):
    arrays = [noise(SHAPE, seed=step).round(1) for step in range(2)]
    convert(dataset, arrays, *partitioned(index), f"--set=codec={codec}", f"--set=layout={layout}", ranks=5)
    assert 1 < len({path.name[:5] for path in step_folder(dataset, 1).glob("p*.bin")}) < PARTITIONS
    assert_libidx_reads(dataset, arrays[1], 1)
    before = info(dataset)
    assert not before["openvisus_readable"] and "idx merge" in before["openvisus_obstacle"]
    assert [step["merged"] for step in before["steps"]] == [False, False]
    assert re.search(r"^unmerged +2 steps \(0[:,] ?1\)$", run("idx", "info", dataset).stdout, re.MULTILINE)
    assert visus_steps(visus, dataset) == []

    assert run("idx", "merge", dataset, ranks=ranks).stdout.startswith("merged 2 steps")
    assert_libidx_reads(dataset, arrays[1], 1)
    after = info(dataset)
    assert after["openvisus_readable"] and [step["merged"] for step in after["steps"]] == [True, True]
    assert after["fields"] == before["fields"] and "unmerged" not in run("idx", "info", dataset).stdout
    for step, array in enumerate(arrays):
        assert_visus_reads(visus, dataset, array, step=step, coarse=True)

    merged = files_in(dataset.parent)
    assert run("idx", "merge", dataset, ranks=ranks).stdout == "merged 0 steps\n"
    assert files_in(dataset.parent) == merged


def test_the_server_reads_across_a_merge(dataset, tmp_path_factory):
    if shutil.which("idx-server") is None:
        pytest.skip("needs the server")
    array = noise(SHAPE)
    for step, index in enumerate(INDEXES):
        convert(dataset, [array + step], "--step", step, *partitioned(index), ranks=3)
    with Server(dataset.parent, tmp_path_factory.mktemp("server"), ranks=3) as server:
        for merged in (False, True):
            described = json.loads(server.query("info", dataset.name, "--json").stdout)
            assert [step["merged"] for step in described["steps"]] == [merged] * 3
            for step in range(3):
                server.query("read", dataset.name, "--field", "data", "--step", step, "--out", "out.npy")
                assert_same(np.load("out.npy"), array + step)
            run("idx", "merge", dataset)


def test_openvisus_sees_only_the_merged_steps(visus, dataset):
    array = noise(SHAPE)
    for step, merge in enumerate(["on", "off", "on", "on"]):
        convert(dataset, [array + step], "--step", step, *partitioned("hybrid", merge=merge))
    convert(dataset, [-array], "--step", "3", "--overwrite", *partitioned("local"))
    assert visus_steps(visus, dataset) == [0, 2]
    assert run("idx", "merge", dataset).stdout.startswith("merged 2 steps")
    for step, expected in enumerate([array, array + 1, array + 2, -array]):
        assert_visus_reads(visus, dataset, expected, step=step)


def test_openvisus_reads_each_local_partition(visus, dataset):
    array = noise(SHAPE)
    convert(dataset, [array], "--step", "7", *partitioned("local", merge="on"), ranks=3)
    template = info(dataset)["template"]
    for partition in range(PARTITIONS):
        header = step_folder(dataset, 7) / f"p{partition:04x}-header.idx"
        expected = array[partition_slices(template, partition)]
        assert header.exists() == (expected.size > 0)
        if header.exists():
            assert_same(visus.LoadDataset(str(header)).read().squeeze(), expected.squeeze())


@pytest.mark.parametrize("index", INDEXES)
def test_only_the_first_files_are_rewritten(dataset, index):
    array = noise((120, 125, 127))
    convert(dataset, [array], *partitioned(index, 8), ranks=4)
    folder = step_folder(dataset, 0)
    before = {state: path.name for path, state in files_in(folder).items() if path.suffix == ".bin"}
    run("idx", "merge", dataset, ranks=2)
    after = {state: path.name for path, state in files_in(folder).items() if path.suffix == ".bin"}

    slots = info(dataset)["blocks_per_file"]
    first_files = [file * slots for file in range(8)]
    gone = [before[state] for state in before.keys() - after.keys()]
    new = after.keys() - before.keys()
    assert sorted(int(after[state].removesuffix(".bin"), 16) for state in new) == first_files
    assert {int(name[6:-4], 16) for name in gone} == (set(first_files) if index == "global" else {0})
    assert all(name.startswith("p") for name in gone) and not list(folder.glob("p*.bin"))
    # The tables, and the blocks' padding, come on top.
    assert 1 / 16 <= sum(len(content) for *_, content in new) / array.nbytes < 1 / 13
    assert_same(read(dataset), array)


@pytest.mark.parametrize("index", ["hybrid", "global"])
def test_merging_at_commit_gives_the_files_of_an_unpartitioned_step(visus, dataset, index):
    arrays = [noise(SHAPE), noise((*SHAPE, 3), "int16")]
    fields = ["--field=data", "--field=vector"]
    convert(dataset, arrays, *fields, *partitioned(index, merge="on"), "--set=codec=lz4", ranks=5)
    convert(dataset, arrays, *fields, "--step", "1")
    names = [sorted(path.name for path in step_folder(dataset, step).glob("*.bin")) for step in (0, 1)]
    assert names[0] == names[1]
    assert info(dataset)["openvisus_readable"]
    assert_libidx_reads(dataset, arrays[0], 0)
    assert_visus_reads(visus, dataset, arrays[0], coarse=True)
    assert_visus_reads(visus, dataset, arrays[1], "vector", coarse=True)
    assert run("idx", "merge", dataset).stdout == "merged 0 steps\n"


def test_damaged_and_offline_steps_do_not_hold_up_the_others(dataset):
    array = noise(SHAPE)
    convert(dataset, [array] * 3, *partitioned("hybrid", 4))
    victim = next(step_folder(dataset, 0).glob("p0001-*.bin"))
    sound = victim.read_bytes()
    victim.write_bytes(sound[:-1])
    step_folder(dataset, 1).rename("archive")
    line = error_line("idx", "merge", dataset, ranks=2)
    assert victim.name in line and "field 'data', step 0, region" in line
    assert [step["merged"] for step in info(dataset)["steps"]] == [False, False, True]

    victim.write_bytes(sound)
    shutil.move("archive", step_folder(dataset, 1))
    assert run("idx", "merge", dataset).stdout.startswith("merged 2 steps")
    assert_libidx_reads(dataset, array, 0)


def test_a_dataset_that_is_not_there_is_not_created(dataset):
    assert dataset.name in error_line("idx", "merge", dataset)
    assert not list(dataset.parent.iterdir())
    error_line("idx", "merge", status=2)
