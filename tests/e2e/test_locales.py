"""Under a locale with a decimal comma, which Qt and Python scripts take from the environment, nothing changes."""

import os
import shutil
import sys

import pytest
from support.programs import run
from support.server import Server
from viewer.pictures import without_display

SCRIPT = """
import locale, sys
from pathlib import Path
import libidx, numpy as np

locale.setlocale(locale.LC_NUMERIC, "")
print(locale.format_string("%.1f", 1234.5, grouping=True))
folder, connection_file = Path(sys.argv[1]), sys.argv[2]
(folder / "options.toml").write_text('codec = "zfp:tolerance=0.125"\\nkeep_above = 0.25\\n')
print(libidx.configured_options(config=folder / "options.toml"))
geometry = libidx.Geometry(origin=(1234.5, 0, 0), spacing=(0.125, 1.5, 0.25))
with libidx.Writer(folder / "run.idx", (8, 8, 8), [libidx.Field("f", "float64")], geometry=geometry) as writer:
    with writer.begin_step(12000, time=1234.5) as step:
        step.put("f", np.arange(512).reshape(8, 8, 8) / 8)
print((folder / "run.idx").read_text().partition("(libidx)")[0])
for data in [libidx.open(folder / "run.idx"), libidx.connect(connection_file).open(f"{folder.name}/run.idx")]:
    print(data.geometry, data.steps[0].time, data["f * 1.500 + 0.25"][0, 0, :3], data["f"].summary().totals)
"""


@pytest.fixture(scope="module")
def german(tmp_path_factory):
    """The variables that choose such a locale. Few Linux systems have one installed, but they can make it."""
    variables = {"LC_ALL": "", "LANG": "C.UTF-8", "LC_NUMERIC": "de_DE.UTF-8"}
    if sys.platform != "linux":
        return variables
    folder = tmp_path_factory.mktemp("locales")
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("needs the system's package of locales")
    # Its numbers are the same in any encoding, and this one is made ten times faster.
    run("localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE")
    return variables | {"LOCPATH": str(folder), "LC_NUMERIC": "de_DE"}


def test_python(german, tmp_path):
    outputs = []
    with Server(tmp_path, tmp_path) as server:
        for name, variables in [("plain", {"LC_ALL": "C"}), ("german", german)]:
            (tmp_path / name).mkdir()
            arguments = ["-c", SCRIPT, tmp_path / name, server.connection_file]
            outputs.append(run(sys.executable, *arguments, env=os.environ | variables).stdout.split("\n", 1))
    assert (outputs[0][0], outputs[1][0][-2:]) == ("1234.5", ",5")
    assert outputs[0][1] == outputs[1][1]


def test_the_viewer(german, tmp_path):
    run("idx-demo-sim", tmp_path / "run.idx", "--dims", "12,12,12", "--steps", "1")
    view = ["--field", "u*1.5", "--mode", "linked", "--range", "0.25,1.5", "--line", "0.05,0.1,0.1,0.15,0.1,0.1"]
    files = {"--screenshot": "out.png", "--line-csv": "out.csv", "--save-state": "out.json", "--export": "out.vti"}
    outputs = [word for flag, name in files.items() for word in (flag, tmp_path / name)]
    results = []
    for arguments, variables in [
        ([tmp_path / "run.idx", *view, "--size", "400x300"], {}),
        ([tmp_path / "out.json"], german),
    ]:
        assert run("idx-viewer", *arguments, *outputs, env=without_display(**variables)).stderr == ""
        results.append([(tmp_path / name).read_bytes() for name in files.values()])
    assert results[0] == results[1]
