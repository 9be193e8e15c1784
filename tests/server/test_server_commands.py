"""idx-server and idx-query as a user runs them."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import time

import numpy as np
import pytest
from support.programs import error_line, run, stop
from support.server import Server

VALUES = np.random.default_rng(1).normal(size=(70, 130, 140)).astype(np.float32)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    top = tmp_path_factory.mktemp("top")
    (top / "root" / "runs").mkdir(parents=True)
    np.save(top / "values.npy", VALUES)
    for header in (top / "root/runs/noise.idx", top / "secret.idx"):
        run("idx", "convert", top / "values.npy", header, "--field", "f", "--set", "sync=off")
    return top / "root"


@pytest.fixture(scope="module", params=[None, 3], ids=["alone", "3 ranks"])
def server(request, root, tmp_path_factory):
    with Server(root, tmp_path_factory.mktemp("server"), ranks=request.param) as running:
        yield running


@pytest.fixture
def own_port():
    """A loopback port that the test holds, and on which nothing answers."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder


def address_of(holder):
    return f"127.0.0.1:{holder.getsockname()[1]}"


def changed_file(server, folder, **changes):
    path = folder / "changed.json"
    path.write_text(json.dumps(json.loads(server.connection_file.read_text()) | changes))
    return path


def test_list_info_and_find_match_the_files(server, root):
    assert server.query("list").stdout == "runs/noise.idx\n"
    for command, *options in (["info", "--json"], ["find", "--field", "f", "--max", "--json"]):
        remote = server.query(command, "runs/noise.idx", *options)
        assert remote.stdout == run("idx", command, "runs/noise.idx", *options, cwd=root).stdout
        assert remote.stderr == ""


def test_read_is_exact(server, tmp_path):
    server.query("read", "runs/noise.idx", "--field", "f", "--out", tmp_path / "all.raw")
    assert (tmp_path / "all.raw").read_bytes() == VALUES.tobytes()


def test_view_streams_less_when_zoomed_or_flat(server):
    def view(*options):
        return json.loads(server.query("view", "runs/noise.idx", "--field", "f", "--json", *options).stdout)

    whole = view()
    assert whole["sample_bytes"] >= VALUES.nbytes
    assert 0 < whole["first_ms"] <= whole["final_ms"]
    for other in (view("--zoom", "32"), view("--mode", "slice", "--step", "first"), view("--size", "20x20")):
        assert 0 < other["bytes"] < whole["bytes"]
        assert 0 < other["bricks"] < whole["bricks"]


def test_mistakes_in_a_query(server, tmp_path):
    def read(name, *options):
        return error_line("idx-query", server.connection_file, "read", name, "--out", tmp_path / "x.raw", *options)

    assert "no dataset 'absent.idx'" in read("absent.idx", "--field", "f")
    assert "no field 'g'; choose one of 'f'" in read("runs/noise.idx", "--field", "g")
    assert "outside the data" in read("runs/noise.idx", "--field", "f", "--box", "0,0,0,141,1,1")


def test_wrong_usage():
    assert "give a connection file" in error_line("idx-query", "list", status=2)
    assert "above 0" in error_line("idx-query", "c.json", "view", "a.idx", "--zoom", "0", status=2)
    assert "HOST:PORT" in error_line("idx-server", ".", "--listen", "7000", status=2)


def test_the_token_is_private_and_required(server, tmp_path):
    assert stat.S_IMODE(server.connection_file.stat().st_mode) == 0o600
    token = json.loads(server.connection_file.read_text())["token"]
    for wrong in (token[:-1] + "x", token[:-1], token + "0"):
        assert "refused the token" in error_line("idx-query", changed_file(server, tmp_path, token=wrong), "list")
    assert token[:16] not in server.log()


def test_proxy_variables_are_ignored(server, own_port):
    proxies = dict.fromkeys(["http_proxy", "https_proxy", "grpc_proxy"], f"http://{address_of(own_port)}")
    environment = os.environ | proxies | {"no_proxy": "", "no_grpc_proxy": ""}
    assert server.query("list", env=environment).stdout == "runs/noise.idx\n"


@pytest.mark.parametrize("listening", [False, True], ids=["refused", "silent"])
def test_unreachable_server(own_port, tmp_path, listening):
    if listening:
        own_port.listen()
    (tmp_path / "c.json").write_text(json.dumps({"address": address_of(own_port), "token": "t"}))
    assert f"cannot reach the server at {address_of(own_port)}" in error_line("idx-query", tmp_path / "c.json", "list")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("{", "not a JSON object"),
        ('{"address": "127.0.0.1:0"}', 'no "token"'),
        ('{"address": "nowhere", "token": "t"}', "HOST:PORT"),
        ('{"address": "127.0.0.1:0", "token": "a\\nb"}', "printable"),
        ('{"address": "server.invalid:0", "token": "t"}', "without TLS"),
        ('{"version": 2}', "version"),
    ],
)
def test_bad_connection_file(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "c.json").write_text(text)
    assert cause in error_line("idx-query", tmp_path / "c.json", "list")


@pytest.mark.parametrize("ranks", [None, 3])
def test_nothing_outside_the_root_is_served(root, tmp_path, ranks):
    secret = root.parent / "secret.idx"
    served = tmp_path / "served"
    served.mkdir()
    (served / "link.idx").symlink_to(secret)
    (served / "door").symlink_to(secret.parent)
    shutil.copy(secret, served)
    (served / "secret").symlink_to(secret.with_suffix(""))
    # Another writer's header, whose filename template leads to the secret's files.
    lines = secret.read_text().splitlines()
    keys = ["(version)", "(box)", "(bits)", "(bitsperblock)", "(blocksperfile)", "(filename_template)", "(time)"]
    header = "".join(f"{key}\n{lines[lines.index(key) + 1]}\n" for key in keys) + "(fields)\nf float32\n"
    (served / "template.idx").write_text(
        header.replace("./secret/", os.path.relpath(secret.parent, served) + "/secret/")
    )

    read = ["--field", "f", "--out", tmp_path / "x.raw"]
    with Server(served, tmp_path, ranks=ranks) as server:
        for name in (
            os.path.relpath(secret, served),
            secret,
            "link.idx",
            "door/secret.idx",
            "secret.idx",
            "template.idx",
        ):
            run("idx", "read", name, *read, cwd=served)
            assert (tmp_path / "x.raw").read_bytes() == VALUES.tobytes()
            line = error_line("idx-query", server.connection_file, "read", name, *read)
            assert "outside the" in line and "root" in line


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_failed_start_is_one_line(root, tmp_path, own_port, ranks):
    def start(*arguments, file=tmp_path / "c.json"):
        return error_line("idx-server", *arguments, "--connection-file", file, ranks=ranks)

    own_port.listen()
    assert "No such file" in start(tmp_path / "absent")
    assert "in use" in start(root, "--listen", address_of(own_port))
    assert "needs TLS" in start(root, "--listen", "server.invalid:0")
    assert "cannot write the connection file" in start(root, file=tmp_path / "absent" / "c.json")
    assert list(tmp_path.iterdir()) == []


def children_of(pid):
    table = [line.split() for line in run("ps", "-A", "-o", "pid=,ppid=").stdout.splitlines()]
    return [int(child) for child, parent in table if int(parent) == pid]


def is_running(pid):
    return run("ps", "-o", "stat=", "-p", pid, status=None).stdout.strip()[:1] not in ("", "Z")


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_all_ranks_and_removes_the_file(root, tmp_path, ranks, number):
    with Server(root, tmp_path, ranks=ranks) as server:
        children = children_of(server.process.pid)
        assert len(children) == (ranks or 0)
        server.process.send_signal(number)
        status = server.process.wait(30)
        wait_until(lambda: not any(map(is_running, children)))
        assert not server.connection_file.exists()
        # mpiexec counts a signal as a failure, whatever its ranks do.
        assert ranks or status == 0


def test_a_signal_to_one_worker_ends_all_cleanly(root, tmp_path):
    with Server(root, tmp_path, ranks=3) as server:
        os.kill(children_of(server.process.pid)[-1], signal.SIGTERM)
        assert server.process.wait(30) == 0
        assert not server.connection_file.exists()


def test_the_default_connection_file_is_in_the_home_directory(root, tmp_path):
    environment = {key: value for key, value in os.environ.items() if key != "SLURM_JOB_ID"} | {"HOME": str(tmp_path)}
    path = tmp_path / ".idx" / "server.json"
    process = subprocess.Popen(["idx-server", root], env=environment, stderr=subprocess.DEVNULL)
    try:
        wait_until(path.exists)
        assert run("idx-query", path, "list").stdout == "runs/noise.idx\n"
    finally:
        stop(process)
    assert list(path.parent.iterdir()) == []
