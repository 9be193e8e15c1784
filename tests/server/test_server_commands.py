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
from server.stock import Client, failure, merged, pb, volume
from support.programs import error_line, run, stop, wait_until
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


def test_other_writers_datasets_are_served_as_they_are_read(shared_dir, tmp_path):
    corpus = shared_dir / "corpus"
    with Server(corpus, tmp_path, ranks=2) as server:
        names = server.query("list").stdout.splitlines()
        assert {name.split("/")[0] for name in names} == {path.name for path in corpus.iterdir() if path.is_dir()}
        for name in names:
            info = json.loads(run("idx", "info", name, "--json", cwd=corpus).stdout)
            served = json.loads(server.query("info", name, "--json").stdout)
            assert (served["box"], served["fields"]) == (info["box"], info["fields"])
            options = ["--field", info["fields"][-1]["name"], "--step", "last", "--out"]
            run("idx", "read", name, *options, tmp_path / "local.raw", cwd=corpus)
            server.query("read", name, *options, tmp_path / "remote.raw")
            assert (tmp_path / "remote.raw").read_bytes() == (tmp_path / "local.raw").read_bytes(), name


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
    assert "--key" in error_line("idx-server", ".", "--certificate", "site.pem", status=2)
    assert "seconds" in error_line("idx-server", ".", "--idle-timeout", "nan", status=2)
    assert "HOST:PORT" in error_line("idx-server", ".", "--listen", "7000", status=2)


def test_the_token_is_private_and_required(server, tmp_path):
    assert stat.S_IMODE(server.connection_file.stat().st_mode) == 0o600
    token = json.loads(server.connection_file.read_text())["token"]
    for wrong in (token[:-1] + "x", token[:-1], token + "0"):
        assert "refused the token" in error_line("idx-query", changed_file(server, tmp_path, token=wrong), "list")
    assert token[:16] not in server.log()


def openssl_certificate(folder, name, *options):
    files = ["-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem"]
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    run("openssl", "req", "-x509", *key, *files, "-subj", f"/CN={name}", "-days", 2, *options)
    return (folder / f"{name}.pem").read_text()


def test_tls_with_a_pinned_certificate(root, tmp_path):
    other = openssl_certificate(tmp_path, "idx-server")
    with Server(root, tmp_path, "--tls") as server:
        assert "PRIVATE KEY" not in server.connection_file.read_text()
        with Client(server) as client:
            assert merged(client.call("ListDatasets")).datasets[0].name == "runs/noise.idx"
        for changes, status in [
            ({"certificate": other}, "UNAVAILABLE"),
            ({"certificate": None}, "UNAVAILABLE"),
            ({"token": "wrong"}, "UNAUTHENTICATED"),
        ]:
            with Client(server, **changes) as client:
                failure(status, "", lambda client=client: client.call("ListDatasets"))


def test_tls_with_the_certificate_of_a_site(root, tmp_path):
    authority = openssl_certificate(tmp_path, "authority")
    signer = ["-CA", tmp_path / "authority.pem", "-CAkey", tmp_path / "authority.key"]
    site = openssl_certificate(tmp_path, "site", *signer, "-addext", "subjectAltName=DNS:*.cluster.invalid")
    (tmp_path / "chain.pem").write_text(site + authority)

    def options(certificate, key):
        return ["--certificate", tmp_path / certificate, "--key", tmp_path / key]

    with Server(root, tmp_path, *options("chain.pem", "site.key")) as server, Client(server) as client:
        assert client.info["server_name"].endswith(".cluster.invalid")
        assert merged(client.call("ListDatasets")).datasets
    for certificate, key, cause in [
        ("site.pem", "site.key", "its issuers"),
        ("chain.pem", "authority.key", "not the key"),
        ("site.key", "site.key", "no certificate"),
        ("chain.pem", "site.pem", "no private key"),
        ("absent.pem", "site.key", "No such file"),
    ]:
        file = ["--connection-file", tmp_path / "c.json"]
        assert cause in error_line("idx-server", root, *file, *options(certificate, key))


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

    before = {path: path.lstat().st_mtime_ns for path in (served, *served.rglob("*"))}
    with Server(served, tmp_path, "--allow-root", secret.parent, ranks=ranks) as server:
        for name in ("link.idx", "door/secret.idx", "secret.idx", "template.idx"):
            (tmp_path / "x.raw").unlink()
            server.query("read", name, *read)
            assert (tmp_path / "x.raw").read_bytes() == VALUES.tobytes()
    assert before == {path: path.lstat().st_mtime_ns for path in (served, *served.rglob("*"))}


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_failed_start_is_one_line(root, tmp_path, own_port, ranks):
    def start(*arguments, file=tmp_path / "c.json"):
        return error_line("idx-server", *arguments, "--connection-file", file, ranks=ranks)

    own_port.listen()
    assert "No such file" in start(tmp_path / "absent")
    assert "No such file" in start(root, "--allow-root", tmp_path / "absent")
    assert "in use" in start(root, "--listen", address_of(own_port))
    assert "cannot write the connection file" in start(root, file=tmp_path / "absent" / "c.json")
    assert list(tmp_path.iterdir()) == []


def children_of(pid):
    table = [line.split() for line in run("ps", "-A", "-o", "pid=,ppid=").stdout.splitlines()]
    return [int(child) for child, parent in table if int(parent) == pid]


def is_running(pid):
    return run("ps", "-o", "stat=", "-p", pid, status=None).stdout.strip()[:1] not in ("", "Z")


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_all_ranks_and_removes_the_file(root, tmp_path, ranks, number):
    with Server(root, tmp_path, ranks=ranks) as server, Client(server) as client:
        watch = client.call("Watch", dataset="runs/noise.idx")
        next(watch)
        children = children_of(server.process.pid)
        assert len(children) == (ranks or 0)
        server.process.send_signal(number)
        status = server.process.wait(30)
        wait_until(lambda: not any(map(is_running, children)))
        assert not server.connection_file.exists()
        failure("UNAVAILABLE", "", lambda: watch)
        # mpiexec counts a signal as a failure, whatever its ranks do.
        assert ranks or status == 0


def test_a_view_that_a_stop_cuts_short_has_no_error_of_its_own(root, tmp_path):
    """A client takes such an error as final, and would not resume the view."""
    with Server(root, tmp_path, ranks=2) as server, Client(server) as client:
        leader, worker = (rank.pid for rank in client.stats().ranks)
        os.kill(worker, signal.SIGSTOP)
        try:
            responses = client.start_view("runs/noise.idx", volume(VALUES.shape))
            time.sleep(0.2)  # For the view to begin. A correct server passes also if it has not.
            os.kill(leader, signal.SIGTERM)
            failure("UNAVAILABLE", "", lambda: [next(responses)])
        finally:
            os.kill(worker, signal.SIGCONT)
        assert server.process.wait(30) == 0


def test_a_signal_to_one_worker_ends_all_cleanly(root, tmp_path):
    with Server(root, tmp_path, ranks=3) as server:
        os.kill(children_of(server.process.pid)[-1], signal.SIGTERM)
        assert server.process.wait(30) == 0
        assert not server.connection_file.exists()


@pytest.mark.parametrize("ranks", [None, 2])
def test_pings_stats_and_watches_do_not_keep_an_idle_server(root, tmp_path, ranks):
    with Server(root, tmp_path, "--idle-timeout", 1, ranks=ranks) as server, Client(server) as client:
        calls = [client.call("Watch", dataset="runs/noise.idx")]

        def has_ended():
            calls.append(client.stub.Ping.future(pb.PingRequest(), metadata=client.metadata))
            calls.append(client.stub.GetStats.future(pb.StatsRequest(), metadata=client.metadata))
            return server.process.poll() is not None

        wait_until(has_ended)
        assert server.process.returncode == 0
        assert not server.connection_file.exists()
        assert "idle for 1 s" in server.log()


def test_requests_keep_a_server_from_idling_out(root, tmp_path):
    with Server(root, tmp_path, "--idle-timeout", 2) as server, Client(server) as client:
        wait_until(lambda: merged(client.call("ListDatasets")).datasets and client.stats().uptime_seconds > 2.5)


def test_tasks_that_srun_did_not_join_are_refused(root, tmp_path):
    environment = os.environ | {"SLURM_PROCID": "1"}
    assert "--mpi=pmix" in error_line("idx-server", root, "--connection-file", tmp_path / "c.json", env=environment)


@pytest.mark.parametrize(
    ("job", "name"),
    [
        ({}, "server.json"),
        ({"SLURM_JOB_ID": "42"}, "server-42.json"),
        ({"PBS_JOBID": "7[1].a/b"}, "server-7_1_.a_b.json"),
    ],
)
def test_the_default_connection_file_is_in_the_home_directory(root, tmp_path, job, name):
    environment = {key: value for key, value in os.environ.items() if "JOB" not in key} | {"HOME": str(tmp_path)}
    path = tmp_path / ".idx" / name
    process = subprocess.Popen(["idx-server", root], env=environment | job, stderr=subprocess.DEVNULL)
    try:
        wait_until(path.exists)
        assert run("idx-query", path, "list").stdout == "runs/noise.idx\n"
    finally:
        stop(process)
    assert list(path.parent.iterdir()) == []


@pytest.mark.parametrize("stale_file", [False, True])
def test_a_query_can_wait_for_a_server_that_has_not_started(root, tmp_path, stale_file):
    assert "server.json" in error_line("idx-query", tmp_path / "server.json", "list", "--wait", 1)
    if stale_file:
        with Server(root, tmp_path) as earlier:
            left = earlier.connection_file.read_text()
        earlier.connection_file.touch(0o600)
        earlier.connection_file.write_text(left)
    words = ["idx-query", tmp_path / "server.json", "list", "--wait", "100"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as query:
        try:
            with pytest.raises(subprocess.TimeoutExpired):
                query.wait(1)
            with Server(root, tmp_path):
                assert "runs/noise.idx" in query.communicate(timeout=100)[0]
        finally:
            stop(query)
