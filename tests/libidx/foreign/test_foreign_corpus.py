"""The corpus through the idx command."""

import shutil

import numpy as np
from corpus import assert_passes, cases, options_of
from format_model import get_entry, hz_grid, read_header
from reading import extreme, find, read
from support.arrays import info
from support.programs import run


def test_every_check_after_a_move(shared_dir, tmp_path):
    for case in cases(shared_dir):
        moved = tmp_path / f"100%d {case['case']} été %04x"
        shutil.copytree(case["path"].parent, moved, copy_function=shutil.copyfile)
        for check in case["checks"]:
            run("idx", "read", moved / case["path"].name, *options_of(check, "out.raw"))
            assert_passes(case, check, "out.raw")


def test_info_and_verify(shared_dir):
    for case in cases(shared_dir):
        described = info(case["path"])
        assert described["size"] == case["dims"]
        assert described["openvisus_readable"] == case["openvisus_reads"], case["case"]
        fields = {field["name"]: (field["type"], field["components"]) for field in described["fields"]}
        for check in case["checks"]:
            assert fields[check["field"]] == (check["dtype"], check["components"])
            assert check["time"] in [step["step"] for step in described["steps"]]
        data = [path for path in case["path"].parent.glob("*/**/*") if path.is_file()]
        assert described["stored_bytes"] == sum(path.stat().st_size for path in data), case["case"]

        verified = run("idx", "verify", case["path"])
        assert verified.stdout.startswith("no damage in ")
        assert "no checksum" in verified.stderr
        if case["case"] in ("ov_3d_partial", "pidx_4rank_reduced"):
            assert "never written" in verified.stderr


def stored_samples(case, step, shape):
    """Which samples of a partly written dataset with one field have a block, by its tables."""
    keys = read_header(case["path"])
    per_file = int(keys["blocksperfile"])
    blocks = hz_grid(keys["bits"], shape) >> int(keys["bitsperblock"])
    folder = case["path"].with_suffix("") / (keys["time"].split()[2] % step)
    present = [
        first + slot
        for path in folder.glob("*.bin")
        for first in [int(path.stem, 16)]
        for slot in range(per_file)
        if get_entry(path, slot).size
    ]
    return np.isin(blocks, present)


def test_find_agrees_with_numpy(shared_dir):
    partial = 0
    for case in cases(shared_dir):
        check = case["checks"][0]
        field, step, component = check["field"], check["time"], check["components"] - 1
        array, warnings = read(case["path"], field, "--step", step)
        array = array[..., component] if component else array
        stored = stored_samples(case, step, array.shape) if warnings else True
        partial += bool(warnings)
        lo = info(case["path"])["box"][:3]
        options = ["--step", step, "--component", component]
        for kind in ("max", "min"):
            assert find(case["path"], field, f"--{kind}", *options) == [(step, *extreme(array, kind, stored, lo))]
        # In the partly written cases, the fill value lies on the matching side.
        threshold = float(np.median(array[np.broadcast_to(stored, array.shape)]))
        for kind, matching in (("above", array > threshold), ("below", array < threshold)):
            places = np.argwhere(matching & stored)[:300]
            expected = [(step, (place[::-1] + lo).tolist(), array[tuple(place)].item()) for place in places]
            assert find(case["path"], field, f"--{kind}={threshold!r}", "--limit", 300, *options) == expected
    assert partial >= 2
