"""The command line."""

import argparse
import math
import os
import shlex
import signal
import sys
from pathlib import Path
from typing import NoReturn

import numpy as np

import libidx
from libidx.tune import config_file
from libidx.tune.choices import SPEED_KEYS, settings_text
from libidx.tune.errors import PROGRAM, TuneError, say
from libidx.tune.records import Job, Triple, read_logs, triple, typical_seconds
from libidx.tune.workload import largest_patch

EXAMPLES = """examples:
  python -m libidx.tune sweep log.jsonl --launcher "mpiexec -n 8" --dims 512,512,512 --directory /scratch/me
  python -m libidx.tune sweep log.jsonl --launcher "srun -n 512" --runs 16 -- ./simulation short.input
  python -m libidx.tune fit log.jsonl --plot fit.png
  python -m libidx.tune suggest log.jsonl --dims 512,512,512 --ranks 8 --out idx.toml
  python -m libidx.tune follow log.jsonl idx.toml"""
DTYPES = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)] + ["float32", "float64"]
EXTRAS = {"sklearn": "scikit-learn", "matplotlib": "matplotlib"}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{PROGRAM}: {message}; see --help\n")


def count(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def seconds(text: str) -> float:
    if not float(text) > 0:
        raise ValueError(text)
    return float(text)


def sides(text: str) -> Triple:
    if text.count(",") != 2:
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form NX,NY,NZ")
    return triple(map(count, text.split(",")))


def rank_count(text: str) -> int:
    return math.prod(sides(text)) if "," in text else count(text)


def dataset(text: str) -> str:
    return Path(text).name.removesuffix(".idx")


def setting(text: str) -> tuple[str, str]:
    key, _, value = (part.strip() for part in text.partition("="))
    if not value:
        raise argparse.ArgumentTypeError(f"'{text}' is not of the form KEY=VALUE")
    try:
        return key, libidx.configured_options(overrides=[text])[key]
    except libidx.Error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def variation(text: str) -> tuple[str, list[str]]:
    key, _, values = text.partition("=")
    return key.strip(), list(dict.fromkeys(setting(f"{key}={value}")[1] for value in values.split(",")))


def live_variation(text: str) -> tuple[str, list[str]]:
    key, values = variation(text)
    keys = [option.key for option in libidx.option_help() if option.reread and option.key in SPEED_KEYS]
    if key not in keys:
        raise argparse.ArgumentTypeError(f"{key} is not tuned in a running job; choose among {', '.join(keys)}")
    return key, values


def define_sweep(parser: Parser) -> None:
    add = parser.add_argument
    add("log", type=Path, metavar="LOG", help="the log to append to")
    add("--launcher", type=shlex.split, default=[], metavar="COMMAND", help='such as "mpiexec -n 8" (none)')
    add("--dims", type=sides, default=(256, 256, 256), metavar="NX,NY,NZ", help="the grid (256,256,256)")
    add("--fields", type=count, default=1, metavar="N", help="how many scalar fields (1)")
    add("--dtype", choices=DTYPES, default="float32", metavar="T", help="their type (float32)")
    add("--steps", type=count, default=3, metavar="N", help="commits for each configuration (3)")
    add("--directory", type=Path, default=Path(), metavar="DIR", help="on the storage to measure (the current one)")
    add("--set", type=setting, action="append", default=[], metavar="KEY=VALUE", help="an option for all runs")
    add("--vary", type=variation, action="append", default=[], metavar="KEY=A,B", help="in place of the usual keys")
    add("--runs", type=count, default=32, metavar="N", help="the most configurations to try (32)")
    add("--seconds", type=seconds, default=600, metavar="S", help="start no run after this time (600)")
    add("--seed", type=int, default=0, metavar="N", help="another seed tries other configurations (0)")
    parser.epilog = "After --, give a program of your own to run in place of the built-in writes."


def run_sweep(given: argparse.Namespace) -> None:
    if not given.directory.is_dir():
        raise TuneError(f"{given.directory} is not a directory; give one on the storage to measure")
    from libidx.tune.sweep import Sweep, sweep

    same = ("log", "launcher", "command", "fields", "dtype", "steps", "directory", "runs", "seconds", "seed")
    named = {name: getattr(given, name) for name in same}
    sweep(Sweep(grid=given.dims, settings=dict(given.set), space=dict(given.vary), **named))


def define_fit(parser: Parser) -> None:
    parser.add_argument("logs", type=Path, nargs="+", metavar="LOG")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a .png, .svg or .pdf (the first LOG, plus .png)")


def run_fit(given: argparse.Namespace) -> None:
    records = read_logs(given.logs)
    from libidx.tune.fit import fit

    fit(records, given.plot or Path(f"{given.logs[0]}.png"))


def define_suggest(parser: Parser) -> None:
    add = parser.add_argument
    add("logs", type=Path, nargs="+", metavar="LOG")
    add("--dims", type=sides, metavar="NX,NY,NZ", help="the job's grid")
    add("--ranks", type=rank_count, metavar="N", help="its ranks, also as RX,RY,RZ")
    add("--fields", type=count, metavar="N", help="how many fields a step holds")
    add("--dtype", choices=DTYPES, metavar="T", help="their type")
    add("--patch", type=sides, metavar="NX,NY,NZ", help="its largest patch (an even share of the grid)")
    add("--set", type=setting, action="append", default=[], metavar="KEY=VALUE", help="an option that is decided")
    add("--dataset", type=dataset, metavar="NAME", help="write this dataset's table, not the general keys")
    add("--out", type=Path, metavar="FILE", help="the configuration file to change or create (standard output)")
    parser.epilog = "What is not given is as in the last commit of the log."


def job_of(given: argparse.Namespace, last: Job) -> Job:
    grid, ranks, fields = given.dims or last.grid, given.ranks or last.ranks, given.fields or last.fields
    patch = given.patch or (last.patch if (grid, ranks) == (last.grid, last.ranks) else largest_patch(grid, ranks))
    values = math.prod(grid) * fields
    if given.dtype:
        return Job(grid, patch, ranks, fields, values * np.dtype(given.dtype).itemsize)
    return Job(grid, patch, ranks, fields, max(1, last.step_bytes * values // (math.prod(last.grid) * last.fields)))


def run_suggest(given: argparse.Namespace) -> None:
    records = read_logs(given.logs)
    from libidx.tune.suggest import suggest

    last = records[-1].configuration
    job = job_of(given, last.job)
    found = suggest(typical_seconds(records), last, job, dict(given.set))
    settings = dict(given.set) | found.settings
    for doubt in found.doubts:
        say(f"warning: extrapolating: {doubt}")
    outlook = f"about {job.step_bytes / found.seconds / 1e6:.0f} MB/s on {job.ranks} ranks"
    outlook += ", by extrapolating" * bool(found.doubts)
    if given.out:
        config_file.update(given.out, settings, given.dataset)
        print(f"{given.out} now has {settings_text(settings)}: {outlook}")
    else:
        print(f"# Predicted: {outlook}.\n{config_file.changed_text('', settings, given.dataset)}", end="")


def define_follow(parser: Parser) -> None:
    add = parser.add_argument
    add("log", type=Path, metavar="LOG", help="the job's log")
    add("config", type=Path, metavar="CONFIG", help="the job's configuration file")
    add("--dataset", type=dataset, metavar="NAME", help="the one to tune (the next that commits)")
    add("--vary", type=live_variation, action="append", default=[], metavar="KEY=A,B", help="in place of the usual")
    add("--repeats", type=count, default=3, metavar="N", help="commits for each trial (3)")
    add("--trials", type=count, default=16, metavar="N", help="the most choices to try (16)")
    add("--idle", type=seconds, default=7200, metavar="S", help="stop when no commit comes for so long (7200)")


def run_follow(given: argparse.Namespace) -> None:
    from libidx.tune.follow import Following, follow

    follow(Following(given.log, given.config, given.dataset, dict(given.vary), given.repeats, given.trials, given.idle))


def parse(words: list[str]) -> argparse.Namespace:
    parser = Parser(
        prog=f"python -m {PROGRAM}",
        description="Chooses a writer's options from the log of its commits.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {libidx.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary, define, run in (
        ("sweep", "run a bounded set of real writes, and log them", define_sweep, run_sweep),
        ("fit", "say how well the log can be predicted, and plot it", define_fit, run_fit),
        ("suggest", "write the configuration for a job", define_suggest, run_suggest),
        ("follow", "tune a running job between its steps", define_follow, run_follow),
    ):
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        define(command)
        command.set_defaults(run=run)
    end = words.index("--") if words[:1] == ["sweep"] and "--" in words else len(words)
    return parser.parse_args(words[:end], argparse.Namespace(command=words[end + 1 :]))


def main() -> int:
    # The user's own file must take no precedence over what a sweep tries.
    os.environ.pop("IDX_CONFIG", None)
    given = parse(sys.argv[1:])
    # A batch system's SIGTERM must tidy up like Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        given.run(given)
        return 0
    except ModuleNotFoundError as error:
        package = EXTRAS.get((error.name or "").partition(".")[0])
        if package is None:
            raise
        say(f"this needs {package}; install it, as with: pip install 'libidx[tune]'")
    except TuneError as error:
        say(str(error))
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt:
        say("interrupted")
    return 1


if __name__ == "__main__":
    sys.exit(main())
