"""The shared corpus: datasets from OpenVisus and PIDX, and a manifest of known answers."""

import hashlib
import json
from pathlib import Path

import numpy as np
from reading import joined


def cases(shared_dir):
    """The manifest's cases, each with the `path` of its header."""
    folder = shared_dir / "corpus"
    listed = json.loads((folder / "manifest.json").read_text())
    assert len(listed) >= 20
    return [case | {"path": folder / case["idx"]} for case in listed]


def options_of(check, out):
    options = ["--field", check["field"], "--step", check["time"], "--missing", "fill", "--out", out]
    if "box" in check:
        options += ["--box", joined(check["box"])]
    if "level" in check:
        options += ["--level", check["level"]]
    return options


def assert_passes(case, check, out):
    content = Path(out).read_bytes()
    samples = np.frombuffer(content, check["dtype"]).reshape(*check["shape"][::-1], check["components"])
    if "sha256" in check:
        assert hashlib.sha256(content).hexdigest() == check["sha256"], (case["case"], check)
        return
    assert "level" not in check
    x0, y0, z0 = check.get("box", [0, 0, 0])[:3]
    z, y, x, c = np.indices(samples.shape, dtype=float)
    names = {"x": x + x0, "y": y + y0, "z": z + z0, "c": c, "t": check["time"], "sin": np.sin, "cos": np.cos}
    expected = eval(check["formula"], {"__builtins__": {}}, names)
    assert np.abs(samples - expected).max() <= check["max_abs_error"], (case["case"], check)
