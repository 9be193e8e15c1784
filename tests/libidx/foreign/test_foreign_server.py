"""The corpus through the server."""

from corpus import assert_passes, cases, options_of
from support.server import Server


def test_every_check(shared_dir, tmp_path):
    with Server(shared_dir / "corpus", tmp_path, ranks=3) as server:
        for case in cases(shared_dir):
            for check in case["checks"]:
                server.query("read", case["idx"], *options_of(check, "out.raw"))
                assert_passes(case, check, "out.raw")
