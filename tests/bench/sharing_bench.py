"""What a server costs while idle, and what one client costs another.

Usage: sharing_bench.py DIRECTORY. Prints a line for each measure: its name and its values.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from server.stock import Client, volume
from support.arrays import convert, noise
from support.programs import stop, wait_until
from support.server import Server

SHAPE = (256, 256, 256)
RANKS = 3
# Reads or searches without end, from a process of its own.
HOG = """
import sys, types, pathlib
from server.stock import Client
client = Client(types.SimpleNamespace(connection_file=pathlib.Path(sys.argv[1])))
while True:
    for _ in {call}:
        pass
"""
HOGS = {
    "read": f"client.start_read('data.idx', {SHAPE}, encoding={{'shuffled_zstd': {{}}}})",
    "find": "client.call('Find', dataset='data.idx', field='sin(f) * cos(f)', kind='FIND_KIND_MAX')",
}


def idle_percent(client):
    """Of a core, for each rank."""
    before = client.stats()
    time.sleep(5)
    after = client.stats()
    used = np.subtract([rank.cpu_seconds for rank in after.ranks], [rank.cpu_seconds for rank in before.ranks])
    return 100 * used / (after.uptime_seconds - before.uptime_seconds)


def seconds_to_first_brick(client):
    time.sleep(0.05)
    start = time.monotonic()
    responses = client.start_view("data.idx", volume(SHAPE, width=64, height=64))
    next(response for response in responses if response.HasField("brick"))
    seconds = time.monotonic() - start
    list(responses)
    return seconds


@contextlib.contextmanager
def hog(server, client, call):
    before = client.total("read_bytes")
    process = subprocess.Popen([sys.executable, "-c", HOG.format(call=call), server.connection_file], cwd=sys.path[0])
    try:
        wait_until(lambda: client.total("read_bytes") > before + (1 << 20))
        yield
    finally:
        stop(process)


def bricks_built(client, streams):
    """For so many identical views at once."""
    before = client.total("bricks")
    calls = [client.start_view("data.idx", volume(SHAPE, width=256, height=256)) for _ in range(streams)]
    for _ in zip(*calls, strict=True):
        pass
    return client.total("bricks") - before


def main():
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as name:
        folder = Path(name).resolve()
        convert(folder / "data.idx", [noise(SHAPE)], "--field", "f")
        with Server(folder, folder, ranks=RANKS) as server, Client(server) as client:
            print("one_view", bricks_built(client, 1))
            print("eight_views", bricks_built(client, 8))
            print("idle_percent", *idle_percent(client))
            print("alone", *(seconds_to_first_brick(client) for _ in range(31)))
            for kind, call in HOGS.items():
                with hog(server, client, call):
                    print(f"beside_{kind}", *(seconds_to_first_brick(client) for _ in range(31)))


if __name__ == "__main__":
    main()
