"""Measures libidx beside its peers, prints a table of ratios, and writes it as JSON.

Exits 1 if a must is missed or a group fails.
"""

import argparse
import json
import os
import shutil
import sys
import time
import traceback
from pathlib import Path

import machine
from bench import Bench
from groups import converting, output, reading, serving, storing, tuning, writing
from results import HEADINGS, line

GROUPS = {
    "write": writing.two_ranks,
    "write-8": writing.eight_ranks,
    "sync": writing.with_sync,
    "memory": writing.memory,
    "read": reading.selections,
    "restart": reading.restart,
    "zfp": storing.zfp,
    "growth": writing.growth,
    "less": storing.less,
    "scale": storing.scale,
    "convert": converting.convert,
    "async": output.asynchronous,
    "targets": output.targets,
    "tune": tuning.suggestions,
    "transfer": serving.transfer,
    "server": serving.server,
    "sharing": serving.sharing,
    "viewer": serving.viewer,
}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("directory", type=Path, nargs="?", help="for the files, which take up to 12 GiB")
    parser.add_argument("--only", choices=GROUPS, action="append", help="run this group; may be repeated")
    parser.add_argument("--quick", action="store_true", help="small data and few turns, so a miss is no failure")
    parser.add_argument("--without-peers", action="store_true", help="only libidx, system calls, zfp and gRPC")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="an option for W1's and W2's writer"
    )
    parser.add_argument("--json", type=Path, help="default: results.json in the directory")
    arguments = parser.parse_intermixed_args()
    if not arguments.without_peers and "IDX_PEERS" not in os.environ:
        parser.error("IDX_PEERS does not name the peers' environment; start this through ./run bench")
    return arguments


def run_group(name, bench, rows):
    """Prints the group's rows as they come, and adds them to `rows`. Gives the reason if it fails."""
    shutil.rmtree(bench.scratch, ignore_errors=True)
    bench.scratch.mkdir()
    try:
        for row in GROUPS[name](bench):
            row.group = name
            repeated = rows and rows[-1].measure == row.measure
            print(line(("", "", *row.cells()[2:]) if repeated else row.cells()), flush=True)
            rows.append(row)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    finally:
        shutil.rmtree(bench.scratch, ignore_errors=True)
    return None


def main():
    arguments = parse_arguments()
    directory = (arguments.directory or arguments.build / "bench").resolve()
    directory.mkdir(parents=True, exist_ok=True)
    peers = None if arguments.without_peers else Path(os.environ["IDX_PEERS"])
    bench = Bench(arguments.build.resolve() / "tests" / "bin", directory, arguments.quick, peers, tuple(arguments.set))
    path = arguments.json or directory / "results.json"
    seconds, failures = {}, {}
    document = {"machine": machine.describe(peers), "quick": bench.quick, "settings": bench.settings}
    document |= {"seconds": seconds, "failures": failures}

    print("Medians, with the quartiles. A ratio is libidx's time over the other's in the same turn: less is better.\n")
    print(line(HEADINGS))
    rows = []
    for name in arguments.only or GROUPS:
        start = time.monotonic()
        if failure := run_group(name, bench, rows):
            failures[name] = failure
        seconds[name] = round(time.monotonic() - start, 1)
        print(f"  {name} {'FAILED after' if failure else 'took'} {seconds[name]:.0f} s", flush=True)
        path.write_text(json.dumps(document | {"rows": [row.to_json() for row in rows]}, indent=1))
    missed = sum(not row.meets(row.must) for row in rows)
    print(f"\nMusts missed: {missed}. It took {sum(seconds.values()):.0f} s. The results are in {path}")
    for name, failure in failures.items():
        print(f"The group {name} failed: {failure}", file=sys.stderr)
    return 1 if failures or (missed and not bench.quick) else 0


if __name__ == "__main__":
    sys.exit(main())
