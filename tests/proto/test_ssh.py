"""The client through the system's ssh, against a login node and a compute node that are both sshds on loopback."""

import contextlib
import json
import os
import queue
import shutil
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from sshd import Sshd, descendants, make_key, processes
from support.programs import error_line, run, stop, wait_until
from support.server import Server

VALUES = np.random.default_rng(2).normal(size=(90, 100, 110)).astype(np.float32)
TWO_FACTORS = "AuthenticationMethods publickey,password"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    np.save(root / "values.npy", VALUES)
    run("idx", "convert", root / "values.npy", root / "run.idx", "--field", "f", "--set", "sync=off")
    return root


@pytest.fixture(scope="module")
def server(root, tmp_path_factory):
    with Server(root, tmp_path_factory.mktemp("server")) as running:
        yield running


class Cluster:
    """A home directory, the machines that share it, and the laptop's ssh configuration."""

    def __init__(self, folder, temporary, stack):
        self.folder, self.temporary, self.stack = folder, temporary, stack
        self.home = folder / "home"
        self.config = folder / "ssh_config"
        self.environment = os.environ | {"TMPDIR": temporary, "HOME": str(folder / "laptop")}
        (self.home / ".idx").mkdir(parents=True)
        (self.home / "bin").mkdir()
        self.options = ["--ssh", "scientist@login", "--ssh-config", self.config]

    def machine(self, name, *settings):
        sshd = Sshd(self.folder / name, self.home, *settings)
        self.stack.callback(sshd.stop)
        return sshd

    def login_node(self, *settings):
        login = self.machine("login", *settings)
        self.config.write_text(login.client_config("login"))
        return login

    def compute_node(self, *settings):
        """Only the login node's ssh knows the way to it."""
        node = self.machine("node", *settings)
        (self.home / "ssh_config").write_text(node.client_config("node17.invalid"))
        (self.home / "bin/ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {self.home}/ssh_config "$@"\n')
        (self.home / "bin/ssh").chmod(0o700)
        return node

    def announce(self, server, name="server.json", **changes):
        path = self.home / ".idx" / name
        path.with_suffix(".new").write_text(json.dumps(json.loads(server.connection_file.read_text()) | changes))
        return path.with_suffix(".new").rename(path)

    def query(self, *words):
        return run("idx-query", *self.options, *words, env=self.environment, start_new_session=True)

    def failure(self, *words):
        return error_line("idx-query", *self.options, *words, env=self.environment, start_new_session=True)

    def start(self, *command, **streams):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE} | streams
        process = subprocess.Popen(command, env=self.environment, text=True, start_new_session=True, **streams)
        self.stack.enter_context(process)
        self.stack.callback(stop, process)
        return process

    def leftovers(self):
        commands = [text for text in processes("cmdline").values() if self.temporary in text]
        return commands + os.listdir(self.temporary)


@pytest.fixture
def cluster(tmp_path):
    # A socket's path must be shorter than pytest's are.
    with tempfile.TemporaryDirectory(dir="/tmp") as temporary:
        with contextlib.ExitStack() as stack:
            cluster = Cluster(tmp_path, temporary, stack)
            yield cluster
        wait_until(lambda: not cluster.leftovers(), timeout=10)


class Dialogs:
    """A client whose questions come to the test, as they come to the viewer's dialogs."""

    def __init__(self, cluster):
        self.process = cluster.start(Path(os.environ["IDX_TEST_BIN_DIR"]) / "client_driver", "login", cluster.config)
        self._lines = queue.Queue()
        threading.Thread(target=self._collect, args=[os.dup(self.process.stdout.fileno())], daemon=True).start()

    def _collect(self, descriptor):
        with open(descriptor) as output:
            for line in output:
                self._lines.put(line.rstrip("\n"))

    def order(self, text):
        print(text, file=self.process.stdin, flush=True)

    def expect(self, *kinds):
        """The texts of the next events of these kinds, in any order. Only changes of state may come between."""
        found = {}
        while len(found) < len(kinds):
            kind, _, text = self._lines.get(timeout=60).partition(" ")
            if kind in kinds:
                found[kind] = text
            else:
                assert kind in ("connecting", "connected", "lost"), f"{kind} {text}"
        return " ".join(found.values())

    def log_in(self, login):
        assert "password" in self.expect("secret")
        self.order(f"answer {login.password}")

    def close(self):
        self.process.stdin.close()
        assert self.process.wait(30) == 0


def test_a_read_takes_one_login_and_leaves_nothing(cluster, server, tmp_path):
    login = cluster.login_node("MaxSessions 1")
    cluster.config.write_text(login.client_config("login", "RequestTTY force", "RemoteCommand exit 1"))
    cluster.announce(server, "it's $odd.json")
    cluster.query("~/.idx/it's $odd.json", "read", "run.idx", "--field", "f", "--out", tmp_path / "f.npy")
    assert np.array_equal(np.load(tmp_path / "f.npy"), VALUES)
    assert (login.connections(), login.logins()) == (1, 1)
    assert cluster.leftovers() == []


def test_the_default_is_the_newest_file(cluster, server):
    cluster.login_node()
    assert "no connection file in scientist@login:~/.idx" in cluster.failure("list")
    os.utime(cluster.announce(server, "server-9.json", token="old"), (1, 1))
    cluster.announce(server, "server-10.json")
    assert cluster.query("list").stdout == "run.idx\n"


def test_tls_reaches_a_node_that_forbids_ssh(cluster, root, tmp_path):
    login, node = cluster.login_node(), cluster.compute_node("DenyUsers scientist")
    with Server(root, tmp_path, "--tls") as secure:
        port = json.loads(secure.connection_file.read_text())["address"].rpartition(":")[2]
        cluster.announce(secure, address=f"node17.invalid:{port}", host="node17.invalid")
        assert cluster.query("list").stdout == "run.idx\n"
    assert (login.logins(), node.connections()) == (1, 0)
    assert f"login node scientist@login cannot reach the server at node17.invalid:{port}" in cluster.failure("list")


def test_a_server_on_a_nodes_loopback_takes_a_second_hop(cluster, server):
    login, node = cluster.login_node(), cluster.compute_node()
    cluster.announce(server, host="node17.invalid")
    assert cluster.query("list").stdout == "run.idx\n"
    assert (login.logins(), node.logins()) == (1, 1)
    node.stop()
    assert "cannot reach the node node17.invalid (ssh: connect to host" in cluster.failure("list")


def test_a_node_that_refuses_is_asked_once(cluster, server):
    cluster.login_node()
    node = cluster.compute_node("DenyUsers scientist")
    cluster.announce(server, host="node17.invalid")
    client = Dialogs(cluster)
    client.order("list")
    line = client.expect("error", "failed")
    assert "cannot log in to the node node17.invalid" in line
    assert "--listen" in line
    client.order("list")
    client.expect("error")
    assert node.connections() == 1


def test_each_failure_names_its_hop(cluster, server):
    login = cluster.login_node("AllowTcpForwarding no")
    assert "cannot read the connection file scientist@login:absent.json" in cluster.failure("absent.json", "list")
    cluster.announce(server).write_text("{")
    assert "scientist@login:.idx/server.json: it is not a JSON object" in cluster.failure("list")
    cluster.announce(server, host="a; touch b")
    assert "host" in cluster.failure("list")
    cluster.announce(server)
    assert "login node scientist@login does not forward" in cluster.failure("list")
    (login.folder / "authorized_keys").write_text("")
    assert "cannot log in to scientist@login (scientist@127.0.0.1: Permission denied" in cluster.failure("list")
    login.known_hosts.write_text(f"[127.0.0.1]:{login.port} {make_key(cluster.folder / 'other_key')}")
    assert "IDENTIFICATION HAS CHANGED" in cluster.failure("list")
    login.stop()
    assert "cannot reach the login node scientist@login (ssh: connect to host" in cluster.failure("list")


def test_the_users_jump_host_and_running_master_are_used(cluster, server):
    login, gateway = cluster.login_node(), cluster.machine("gateway")
    socket = Path(cluster.temporary) / "own"
    settings = ["ProxyJump gateway", f"ControlPath {socket}"]
    cluster.config.write_text(login.client_config("login", *settings) + gateway.client_config("gateway"))
    cluster.announce(server)
    assert cluster.query("list").stdout == "run.idx\n"
    assert (gateway.logins(), login.logins()) == (1, 1)

    master = cluster.start("ssh", "-F", cluster.config, "-M", "-N", "login")
    wait_until(socket.exists)
    assert cluster.query("list").stdout == "run.idx\n"
    assert (gateway.logins(), login.logins()) == (2, 2)
    assert master.poll() is None


def test_idx_query_asks_on_the_terminal(cluster, server):
    login = cluster.login_node(TWO_FACTORS)
    cluster.announce(server)
    keyboard, terminal = os.openpty()
    # The first terminal that the leader of a session opens becomes its own.
    script = f'exec "$@" <{os.ttyname(terminal)}'
    query = cluster.start("sh", "-c", script, "sh", "idx-query", *cluster.options, "list")
    screen = b""
    while b"password" not in screen:
        screen += os.read(keyboard, 1000)
    os.write(keyboard, f"{login.password}\n".encode())
    assert query.communicate(timeout=60)[0] == "run.idx\n"
    os.close(keyboard)
    os.close(terminal)


def test_no_password_is_tried_without_a_terminal(cluster):
    login = cluster.login_node(TWO_FACTORS)
    cluster.environment.pop("SSH_ASKPASS", None)
    assert "no terminal" in cluster.failure("list")
    wait_until(lambda: not descendants(login.process.pid))
    assert login.count("Failed") == 0


def test_questions_are_asked_once_for_many_calls_and_servers(cluster, root, tmp_path):
    login = cluster.login_node(TWO_FACTORS)
    login.known_hosts.write_text("")
    client = Dialogs(cluster)
    with Server(root, tmp_path) as first:
        file = cluster.announce(first, "server-1.json")
        client.order("list\nlist")
        assert "fingerprint" in client.expect("confirmation")
        client.order("answer yes")
        client.expect("secret")
        client.order("answer mistyped")
        assert "try again" in client.expect("secret")
        client.order(f"answer {login.password}")
        assert [client.expect("names"), client.expect("names")] == ["run.idx", "run.idx"]

        secrets = [json.loads(file.read_text())["token"], login.password]
        children = descendants(client.process.pid)
        texts = [processes(part).get(pid, "") for part in ("cmdline", "environ") for pid in children]
        assert any("ssh" in text for text in texts)
        assert not any(secret in text for secret in secrets for text in texts)
    client.expect("lost")
    with Server(root, tmp_path) as second:
        cluster.announce(second, "server-2.json", root="/another/run")
        while "is that of /another/run" not in client.expect("lost"):
            pass
        cluster.announce(second, "server-3.json")
        client.expect("connected")
        client.order("list")
        assert client.expect("names") == "run.idx"
        client.close()
    assert (login.connections(), login.logins()) == (1, 1)
    assert cluster.leftovers() == []


def test_a_broken_login_is_renewed_but_a_failed_one_is_not(cluster, server):
    login = cluster.login_node(TWO_FACTORS, "MaxAuthTries 2")
    cluster.config.write_text(login.client_config("login", "NumberOfPasswordPrompts 1"))
    cluster.announce(server)
    client = Dialogs(cluster)
    client.order("list")
    client.log_in(login)
    client.expect("names")

    login.stop()
    while "cannot reach the login node" not in client.expect("lost"):
        pass
    login.start()
    client.expect("secret")
    client.order("answer wrong")
    assert "cannot log in" in client.expect("failed")
    client.order("list")
    assert "cannot log in" in client.expect("error")
    assert login.connections() == 2

    client.order("reconnect")
    client.expect("secret")
    client.order("cancel")
    assert "cancelled" in client.expect("failed")
    client.order("reconnect")
    client.log_in(login)
    client.expect("connected")
    assert (login.connections(), login.logins(), login.count("Failed password")) == (4, 2, 1)


@pytest.mark.parametrize("logged_in", [False, True], ids=["at the question", "connected"])
@pytest.mark.parametrize("killed", [False, True], ids=["closed", "killed"])
def test_the_end_of_the_client_is_that_of_ssh(cluster, server, logged_in, killed):
    login = cluster.login_node(TWO_FACTORS)
    cluster.announce(server)
    client = Dialogs(cluster)
    client.order("list")
    client.expect("secret")
    if logged_in:
        client.order(f"answer {login.password}")
        client.expect("names")
    assert cluster.leftovers() != []
    if killed:
        client.process.send_signal(signal.SIGKILL)
    else:
        client.close()
    wait_until(lambda: not cluster.leftovers() and not descendants(login.process.pid))
    assert login.count("Failed password") == 0
