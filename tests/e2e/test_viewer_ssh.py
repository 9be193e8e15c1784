"""idx-viewer through the system's ssh, with an sshd on loopback as the login node."""

import tempfile

import numpy as np
from proto.sshd import Sshd
from support.arrays import assert_same, convert, noise
from support.programs import run
from support.server import Server
from viewer.pictures import without_display


def test_the_host_alone_leads_to_the_data_and_a_state_leads_back(tmp_path):
    values = noise((5, 20, 30))
    home = tmp_path / "home"
    (home / ".idx").mkdir(parents=True)
    convert(home / "run.idx", [values])
    config = tmp_path / "ssh_config"
    login = Sshd(tmp_path / "login", home)
    try:
        config.write_text(login.client_config("login"))
        # A socket's path must be shorter than pytest's are.
        with Server(home, home / ".idx"), tempfile.TemporaryDirectory(dir="/tmp") as temporary:
            options = {"env": without_display(HOME=str(tmp_path), TMPDIR=temporary), "cwd": tmp_path}
            ssh = ["--ssh", "scientist@login", "--ssh-config", config]
            run("idx-viewer", *ssh, "--slice", "z=1", "--save-state", "state.json", **options)
            run("idx-viewer", "state.json", "--ssh-config", config, "--export", "plane.npy", **options)
    finally:
        login.stop()
    assert_same(np.load(tmp_path / "plane.npy"), values[1:2])
    assert "ssh_config" not in (tmp_path / "state.json").read_text()
