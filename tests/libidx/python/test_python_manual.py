"""Runs the code of docs/python.md from top to bottom."""

import re
import sys

from samples import SOURCE
from support.programs import run
from support.server import Server

CHECKS = """
expected = pressure + 40
assert all(np.array_equal(got, expected[16]) for got in (plane, remote_plane))
assert np.array_equal(sparse, expected[::-3, 5:40:7, [0, 9, -1]]) and overview.size <= 2**9
assert np.allclose(speed, np.linalg.norm(velocity[:, 24], axis=-1))
assert (highest.step, highest.value, history[-1]) == (40, expected.max(), expected.max())
assert (profile[0], profile[-1], counts.sum()) == (expected[16, 0, 0], expected[16, -1, -1], expected.size)
assert np.allclose([mean, total, means[-1]], [expected.mean(), expected.sum(), expected[16].mean()])
assert np.array_equal(data["pressure"].at(60), expected)
"""


def test_the_manuals_code_runs(tmp_path):
    code = "\n".join(re.findall(r"^```python\n(.*?)^```", (SOURCE / "docs/python.md").read_text(), re.M | re.S))
    (tmp_path / "manual.py").write_text(code + CHECKS)
    with Server(tmp_path, tmp_path):
        result = run(sys.executable, "-W", "error::UserWarning", "manual.py", cwd=tmp_path)
    assert result.stdout.splitlines() == [
        "['pressure', 'velocity'] (32, 48, 64) [0, 20, 40]",
        "[0, 20, 40]",
        "['once.idx', 'run.idx']",
    ]
