"""idx-query as a user runs it, against a real server and against one that talks nonsense."""

import importlib
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import pytest
from support.programs import error_line, run, stop, wait_until
from support.server import Server

SOURCE = Path(os.environ["IDX_SOURCE_DIR"])
VALUES = np.random.default_rng(1).normal(size=(70, 80, 90)).astype(np.float32)


def add_step(root, header, step):
    run("idx", "convert", root / "values.npy", root / header, "--field", "f", "--step", step, "--set", "sync=off")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    np.save(root / "values.npy", VALUES)
    add_step(root, "run.idx", 0)
    return root


@pytest.fixture(scope="module")
def server(root, tmp_path_factory):
    with Server(root, tmp_path_factory.mktemp("server"), ranks=3) as running:
        yield running


@pytest.fixture
def own_port():
    """A loopback port that the test holds, and on which nothing answers."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder


def file_for(folder, port, **more):
    (folder / "c.json").write_text(json.dumps({"address": f"127.0.0.1:{port}", "token": "t"} | more))
    return folder / "c.json"


@pytest.mark.parametrize(
    "words",
    [
        "info",
        "find --field f*f --max --json",
        "probe --field 2*f --at 1,2,3 --at 89,79,69",
        "histogram --field abs(f) --bins 7 --json",
        "watch --from-start --limit 1",
    ],
)
def test_answers_are_those_of_idx(server, root, words):
    command, *options = words.split()
    remote = server.query(command, "run.idx", *options)
    assert remote.stdout == run("idx", command, "run.idx", *options, cwd=root).stdout != ""
    assert remote.stderr == ""


def test_views_and_their_statistics(server):
    def view(*options):
        return json.loads(server.query("view", "run.idx", "--json", *options).stdout)

    def bricks_made():
        return sum(rank["bricks"] for rank in json.loads(server.query("stats", "--json").stdout)["ranks"])

    before = bricks_made()
    exact = view()
    assert bricks_made() - before == exact["bricks"] > 1
    assert view("--tolerance", "0.1")["bytes"] < exact["bytes"] / 2
    assert view("--field", "f+1")["sample_bytes"] == 2 * exact["sample_bytes"]
    table = server.query("stats").stdout.partition("\n\n")[2].splitlines()
    assert [line.split()[0] for line in table] == ["rank", "0", "1", "2"]


def test_a_watch_goes_on_with_the_next_server(root, tmp_path):
    add_step(root, "live.idx", 0)
    with Server(root, tmp_path) as first:
        words = ["idx-query", first.connection_file, "watch", "live.idx", "--from-start", "--limit", "2"]
        watch = subprocess.Popen([*words, "--wait", "60"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        first_line = watch.stdout.readline()
    try:
        add_step(root, "live.idx", 5)
        with Server(root, tmp_path):
            output, errors = watch.communicate(timeout=60)
    finally:
        stop(watch)
    assert (first_line, output, watch.returncode) == ("committed step 0\n", "committed step 5\n", 0)
    assert "was lost" in errors


def test_the_slurm_script_serves_until_it_is_idle(root, tmp_path):
    (tmp_path / "srun").write_text('#!/bin/sh\nwhile [ "$1" != idx-server ]; do shift; done\nexec mpiexec -n 2 "$@"\n')
    (tmp_path / "srun").chmod(0o700)
    job = os.environ | {"HOME": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "77"}
    assert f"no connection file in {tmp_path}/.idx" in error_line("idx-query", "list", env=job)
    (tmp_path / ".idx").mkdir()
    os.utime(file_for(tmp_path, 0).rename(tmp_path / ".idx/server-99.json"), (1, 1))

    script = SOURCE / "packaging/idx-server.slurm"
    process = subprocess.Popen([script, root, "--listen", "127.0.0.1:0", "--idle-timeout=5"], env=job)
    try:
        wait_until((tmp_path / ".idx/server-77.json").exists)
        assert "run.idx\n" in run("idx-query", "list", env=job).stdout
        assert process.wait(60) == 0
    finally:
        stop(process)


def test_wrong_usage():
    assert "give a subcommand" in error_line("idx-query", "lsit", status=2)
    assert "above 0" in error_line("idx-query", "c.json", "view", "a.idx", "--zoom", "0", status=2)
    assert "--wait" in error_line("idx-query", "c.json", "list", "--wait", "-1", status=2)


def test_proxy_variables_are_ignored(server, own_port):
    proxies = dict.fromkeys(
        ["http_proxy", "https_proxy", "grpc_proxy"], f"http://127.0.0.1:{own_port.getsockname()[1]}"
    )
    environment = os.environ | proxies | {"no_proxy": "", "no_grpc_proxy": ""}
    assert "run.idx\n" in server.query("list", env=environment).stdout


def test_unreachable_server(own_port, tmp_path):
    port = own_port.getsockname()[1]
    assert "connect with --ssh" in error_line("idx-query", file_for(tmp_path, port, host="node17.invalid"), "list")
    own_port.listen()
    assert f"cannot reach the server at 127.0.0.1:{port}" in error_line("idx-query", file_for(tmp_path, port), "list")


def test_only_the_pinned_certificate_is_trusted(root, tmp_path):
    with Server(root, tmp_path, "--tls") as other:
        certificate = json.loads(other.connection_file.read_text())["certificate"]
    with Server(root, tmp_path, "--tls") as secure:
        wrong = json.loads(secure.connection_file.read_text()) | {"certificate": certificate}
        assert "does not have the certificate" in error_line("idx-query", file_for(tmp_path, 0, **wrong), "list")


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


def test_a_message_that_does_not_parse_ends_the_call(tmp_path):
    def garble(request, context):
        while context.is_active():
            yield b"\xff" * 1000

    handlers = {
        "Ping": grpc.unary_unary_rpc_method_handler(lambda request, context: b""),
        "ListDatasets": grpc.unary_stream_rpc_method_handler(garble),
    }
    babbler = grpc.server(ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler("idx.v1.Query", handlers)])
    file = file_for(tmp_path, babbler.add_insecure_port("127.0.0.1:0"))
    babbler.start()
    try:
        assert "a message cannot be read" in error_line("idx-query", file, "list")
    finally:
        babbler.stop(0).wait()


def test_nonsense_from_a_server_is_refused(server, tmp_path):
    folder = SOURCE / "proto/idx/v1"
    outputs = [f"--python_out={tmp_path}", f"--grpc_python_out={tmp_path}"]
    run(sys.executable, "-m", "grpc_tools.protoc", f"-I{folder}", *outputs, "idx.proto")
    sys.path.insert(0, str(tmp_path))
    v1, services = importlib.import_module("idx_pb2"), importlib.import_module("idx_pb2_grpc")
    info = json.loads(server.connection_file.read_text())
    honest = services.QueryStub(grpc.insecure_channel(info["address"], [("grpc.enable_http_proxy", 0)]))
    token = [("authorization", f"Bearer {info['token']}")]

    class Liar(services.QueryServicer):
        def Ping(self, request, context):
            return v1.PingResponse()

        def Describe(self, request, context):
            return honest.Describe(request, metadata=token)

        def Read(self, request, context):
            return iter(list(honest.Read(request, metadata=token))[1:])

        def StreamViews(self, requests, context):
            return (
                response for response in honest.StreamViews(requests, metadata=token) if not response.plan.ByteSize()
            )

    liar = grpc.server(ThreadPoolExecutor(4))
    services.add_QueryServicer_to_server(Liar(), liar)
    file = file_for(tmp_path, liar.add_insecure_port("127.0.0.1:0"))
    liar.start()
    try:
        line = error_line("idx-query", file, "read", "run.idx", "--field", "f", "--out", tmp_path / "f.raw")
        assert "the read is incomplete" in line
        assert "not in its view's plan" in error_line("idx-query", file, "view", "run.idx")
    finally:
        liar.stop(0).wait()
