"""How a server shares out its work, and shares itself among clients."""

import contextlib
import os
import re
import signal
import time

import pytest
from server.stock import Client, checked_bricks, failure, merged, pasted, pb, volume
from support.arrays import assert_same, convert, noise
from support.programs import wait_until
from support.server import Server

LARGE = noise((256, 256, 256))
SMALL = noise((40, 50, 70))
# Without it, gRPC takes megabytes of a stream that nobody reads.
NARROW = [("grpc.http2.bdp_probe", 0)]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    convert(root / "large.idx", [LARGE], "--field", "f")
    convert(root / "small.idx", [SMALL], "--field", "f")
    return root


@pytest.fixture(scope="module")
def server(root, tmp_path_factory):
    with Server(root, tmp_path_factory.mktemp("server"), "--cache-mib", 8, "--threads", 1, ranks=3) as running:
        yield running


@pytest.fixture
def client(server):
    with Client(server) as connected:
        yield connected
        wait_until(lambda: (stats := connected.stats()).calls + stats.pending_bytes == 0)


@contextlib.contextmanager
def frozen(pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            os.kill(pid, signal.SIGCONT)


def test_rank_0_only_forwards_and_each_cache_keeps_its_budget(server, client):
    checked_bricks(client.start_view("large.idx", volume(LARGE.shape)), LARGE)
    assert_same(pasted(client.start_read("large.idx", LARGE.shape), LARGE), LARGE)
    merged(client.call("ListDatasets"))
    merged(client.call("DescribeStep", dataset="small.idx", field="2*f"))
    merged(client.call("Find", dataset="small.idx", field="f", kind="FIND_KIND_MAX"))
    client.call("GetHistogram", dataset="small.idx", field="2*f")
    leader, *workers = client.stats().ranks
    assert (leader.rank, leader.threads, leader.tasks, leader.read_bytes, leader.cache_budget) == (0, 0, 0, 0, 0)
    assert [worker.rank for worker in workers] == [1, 2]
    for worker in workers:
        assert min(worker.bricks, worker.read_bytes, worker.cache_hits, worker.busy_seconds) > 0
        assert worker.cache_budget / 2 < worker.cache_bytes <= worker.cache_budget == 8 << 20
    line = r"127\.0\.0\.1:\d+ read large\.idx \(f, step 0\): 67\d{6} bytes, \d+ ms, 9 tasks on ranks 1-2\n"
    wait_until(lambda: re.search(line, server.log()))


def test_identical_views_at_one_time_are_done_once(server, client):
    before = client.stats()
    with contextlib.ExitStack() as stack:
        streams = [stack.enter_context(Client(server)).open_views() for _ in range(4)]
        # Without credit, each holds its results until all have asked.
        with frozen([rank.pid for rank in before.ranks[1:]]):
            for send, _ in streams:
                send(pb.ViewRequest(update={"dataset": "small.idx", "view": volume(SMALL.shape)}))
            time.sleep(0.3)
        wait_until(lambda: client.stats().shared_tasks > before.shared_tasks)
        for send, _ in streams:
            send(None)
        counts = [len(checked_bricks(responses, SMALL)) for _, responses in streams]
    done = client.total("bricks") - sum(rank.bricks for rank in before.ranks)
    assert counts[0] <= done < 2 * counts[0]


def test_a_reader_that_stalls_holds_little_and_stops_nobody(server, client):
    with Client(server, NARROW) as reader:
        read = reader.start_read("large.idx", LARGE.shape)
        first = next(read)
        checked_bricks(client.start_view("small.idx", volume(SMALL.shape)), SMALL)
        stats = client.stats()
        assert (stats.clients, stats.calls) >= (1, 1)
        assert 0 < stats.pending_bytes < LARGE.nbytes
        assert_same(pasted([first, *read], LARGE), LARGE)


def test_a_search_holds_up_neither_pictures_nor_reads_nor_the_end(root, tmp_path):
    """The search would hold the only thread far longer than the rest of this takes."""
    slow = "+".join(f"sin({i}.5 * f)" for i in range(60))
    with Server(root, tmp_path, "--threads", 1) as server, Client(server) as client, Client(server) as searcher:
        find = searcher.call("Find", dataset="large.idx", field=slow, kind="FIND_KIND_MAX")
        wait_until(lambda: client.total("read_bytes") > 1 << 17)
        checked_bricks(client.start_view("small.idx", volume(SMALL.shape)), SMALL)
        assert_same(pasted(client.start_read("small.idx", SMALL.shape), SMALL), SMALL)
        server.process.terminate()
        assert server.process.wait(60) == 0
        failure("UNAVAILABLE", "", lambda: find)


def test_a_client_that_goes_leaves_nothing_behind(server, client):
    with Client(server, NARROW) as other:
        calls = [other.start_read("large.idx", LARGE.shape), other.start_view("large.idx", volume(LARGE.shape))]
        calls.append(other.call("Watch", dataset="small.idx"))
        for call in calls:
            next(call)
        assert client.stats().calls == 3


def test_watchers_share_their_looks(server, client):
    with contextlib.ExitStack() as stack:
        watches = [stack.enter_context(Client(server)).call("Watch", dataset="small.idx") for _ in range(12)]
        for watch in watches:
            assert len(next(watch).committed) == 1
        before = client.stats()
        wait_until(lambda: client.stats().watch_checks >= before.watch_checks + 3)
        after = client.stats()
    assert after.watch_checks - before.watch_checks <= (after.uptime_seconds - before.uptime_seconds) * 4 + 2


def test_limits_on_clients_and_calls(root, tmp_path):
    with (
        Server(root, tmp_path, "--max-clients", 2, "--max-calls", 3) as server,
        Client(server) as first,
        Client(server) as second,
        Client(server) as third,
    ):

        def watch(client):
            call = client.call("Watch", dataset="small.idx")
            next(call)
            return call

        calls = [watch(first), watch(second)]
        failure("RESOURCE_EXHAUSTED", "--max-clients", lambda: third.call("ListDatasets"))
        calls.append(watch(first))
        failure("RESOURCE_EXHAUSTED", "--max-calls", lambda: first.call("ListDatasets"))
        third.call("Ping")
        assert (third.stats().clients, third.stats().calls) == (2, 3)
        calls[1].cancel()
        wait_until(lambda: third.stats().clients == 1)
        assert merged(third.call("ListDatasets")).datasets


def test_a_full_queue_refuses_reads_and_still_shows_pictures(root, tmp_path):
    with Server(root, tmp_path, "--queue-mib", 4) as server, Client(server) as client, Client(server, NARROW) as stuck:
        read = stuck.start_read("large.idx", LARGE.shape)
        next(read)
        failure("RESOURCE_EXHAUSTED", "--queue-mib", lambda: client.start_read("small.idx", SMALL.shape))
        checked_bricks(client.start_view("small.idx", volume(SMALL.shape)), SMALL)
        read.cancel()
        wait_until(lambda: client.stats().pending_bytes == 0)
        assert_same(pasted(client.start_read("small.idx", SMALL.shape), SMALL), SMALL)


def test_threads_and_caches_follow_the_job(root, tmp_path, monkeypatch):
    for name, value in {"SLURM_CPUS_PER_TASK": 1, "SLURM_MEM_PER_NODE": 600, "SLURM_STEP_NUM_TASKS": 2}.items():
        monkeypatch.setenv(name, str(value))
    with Server(root, tmp_path, "--cache-mib", 5000, ranks=2) as server, Client(server) as client:
        worker = client.stats().ranks[1]
        assert (worker.threads, worker.cache_budget) == (1, 150 << 20)
