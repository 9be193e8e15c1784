import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from support.arrays import (
    SMALL_BLOCKS,
    assert_same,
    at_level,
    convert,
    damage_first_block,
    info,
    noise,
    read,
    step_folder,
)
from support.programs import error_line, run


@pytest.fixture
def array(dataset):
    array = noise((21, 34, 45))
    convert(dataset, [array], *SMALL_BLOCKS)
    return array


def commas(*numbers):
    return ",".join(str(number) for number in numbers)


def test_every_level(dataset, array):
    template = info(dataset)["template"]
    for level in range(len(template)):
        assert_same(read(dataset, "--level", level), at_level(array, template, level))


@pytest.mark.parametrize("seed", range(20))
def test_boxes_and_strides_in_pieces(dataset, array, seed):
    generator = np.random.default_rng(seed)
    stride = generator.integers(1, 6, 3)
    lo = generator.integers(0, 12, 3)
    hi = generator.integers(lo + stride, array.shape[::-1], endpoint=True)
    x, y, z = (slice(-(-a // step) * step, b, step) for a, b, step in zip(lo, hi, stride, strict=True))
    limit = ["--memory-limit", generator.choice(["40", "1000", "10kb", "1GiB"])]
    assert_same(read(dataset, "--box", commas(*lo, *hi), "--stride", commas(*stride), *limit), array[z, y, x])


@pytest.mark.parametrize(("shape", "limit"), [((150, 70, 66, 2), "1MiB"), ((1, 300, 700, 2), "50KiB")])
def test_raw_in_pieces(dataset, shape, limit):
    array = noise(shape, "uint8")
    convert(dataset, [array])
    run("idx", "read", dataset, "--field", "data", "--memory-limit", limit, "--out", "out.raw")
    assert Path("out.raw").read_bytes() == array.tobytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--box", "0,0,0,46,34,21", "--stride", "4,4,4"], "inside 0,0,0,45,34,21"),
        (["--box", "-1,0,0,4,4,4", "--stride", "2,2,2"], "inside 0,0,0,45,34,21"),
        (["--box", "9,0,0,4,4,4"], "inside 0,0,0,45,34,21"),
        (["--box", "4,0,0,4,4,4"], "inside 0,0,0,45,34,21"),
        (["--box", "0,0,1,4,4,2", "--stride", "2,2,2"], "no sample at this stride"),
        (["--level", "18"], "from 0 to 17"),
        (["--step", "3"], "no step 3"),
    ],
)
def test_bad_regions(dataset, array, options, cause):
    assert cause in error_line("idx", "read", dataset, "--field", "data", *options, "--out", "out.raw")
    assert not Path("out.raw").exists()


def test_unknown_field_and_unchosen_step(dataset, array):
    assert "one of 'data'" in error_line("idx", "read", dataset, "--field", "u", "--out", "out.raw")
    convert(dataset, [array], "--step", "4")
    command = ["idx", "read", dataset, "--field", "data", "--out", "out.raw"]
    assert "2 steps, from 0 to 4" in error_line(*command, status=2)
    assert "first or last" in error_line(*command, "--step", "newest", status=2)


def test_bad_outputs(dataset, array):
    command = ["idx", "read", dataset, "--field", "data", "--out"]
    Path("folder.raw").mkdir()
    Path("link.raw").symlink_to(dataset)
    assert "ends in .raw, .npy, .vti" in error_line(*command, dataset, status=2)
    assert "own header" in error_line(*command, "link.raw")
    assert "directory does not exist" in error_line(*command, "absent/out.raw")
    assert "not a plain file" in error_line(*command, "folder.raw")
    assert_same(read(dataset), array)


@pytest.mark.parametrize(("handling", "status"), [(signal.SIG_IGN, 1), (signal.SIG_DFL, -signal.SIGXFSZ)])
def test_failed_write_keeps_the_old_output(dataset, array, handling, status):
    def limit_files():
        signal.signal(signal.SIGXFSZ, handling)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    Path("out.raw").write_text("old")
    before = set(dataset.parent.iterdir())
    run("idx", "read", dataset, "--field", "data", "--out", "out.raw", status=status, preexec_fn=limit_files)
    assert Path("out.raw").read_text() == "old"
    assert set(dataset.parent.iterdir()) == before


def test_damage_is_an_error_or_one_warning(dataset, array):
    for path in sorted(step_folder(dataset, 0).glob("*.bin"))[-2:]:
        damage_first_block(path)
    command = ["idx", "read", dataset, "--field", "data", "--memory-limit", "1000", "--out", "out.npy"]
    before = set(dataset.parent.iterdir())
    assert ".bin" in error_line(*command)
    assert set(dataset.parent.iterdir()) == before

    (warning,) = run(*command, "--damaged", "fill").stderr.splitlines()
    assert warning.startswith("warning: damaged")
    salvaged = np.load("out.npy")
    lost = salvaged != array
    assert 0 < lost.sum() <= 2 * 256 and not salvaged[lost].any()


@pytest.mark.parametrize("missing", ["fill", "coarser"])
def test_never_written_is_an_error_or_one_warning(dataset, array, missing):
    convert(dataset, [array], "--field", "late", "--step", "1")
    command = ["idx", "read", dataset, "--field", "late", "--step", "0", "--memory-limit", "9000", "--out", "out.npy"]
    assert "never written" in error_line(*command)
    (warning,) = run(*command, "--missing", missing).stderr.splitlines()
    assert "never written" in warning
    assert_same(np.load("out.npy"), np.zeros_like(array))
