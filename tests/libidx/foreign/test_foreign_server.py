"""The corpus through the server."""

from corpus import assert_passes, cases, options_of
from server.stock import Client, merged
from support.arrays import info
from support.server import Server


def test_every_check(shared_dir, tmp_path):
    with Server(shared_dir / "corpus", tmp_path, ranks=3) as server:
        for case in cases(shared_dir):
            for check in case["checks"]:
                server.query("read", case["idx"], *options_of(check, "out.raw"))
                assert_passes(case, check, "out.raw")


def test_files_are_measured_on_request(shared_dir, tmp_path):
    name = cases(shared_dir)[0]["idx"]
    step = info(shared_dir / "corpus" / name)["steps"][0]
    with Server(shared_dir / "corpus", tmp_path) as server, Client(server) as client:
        sizes = [
            merged(client.call("DescribeStep", dataset=str(name), step=step["step"], measure_files=asked)).stored_bytes
            for asked in (False, True)
        ]
    assert sizes == [0, step["stored_bytes"]]
    assert step["stored_bytes"] > 0
