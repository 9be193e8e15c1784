import re
import shlex

import numpy as np
import pytest
from support.arrays import convert, noise
from support.programs import error_line, run

READ = "read run.idx --field u --out u.raw"
CONVERT = "convert a.npy run.idx"


@pytest.mark.parametrize(
    "command", ["", "info", "read", "convert", "remove", "verify", "find", "probe", "histogram", "watch"]
)
def test_help_and_version(command):
    assert f"Examples:\n  idx {command}" in run("idx", *command.split(), "--help").stdout
    assert re.fullmatch(r"idx \d+\.\d+\.\d+\n", run("idx", *command.split(), "--version").stdout)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "subcommand"),
        ("inof run.idx", "'inof'"),
        ("info", "DATA.idx"),
        ("info run.idx --jsn", "'--jsn'"),
        ("read run.idx --field u", "--out"),
        (f"{READ} --box 1,2,3", "--box"),
        (f"{READ} --stride 1,0,1", "--stride"),
        (f"{READ} --stride 2,2,2 --level 3", "excludes"),
        (f"{READ} --missing guess", "coarser"),
        ("find run.idx --field u", "--max"),
        ("find run.idx --field u --max --min", "--max"),
        ("find run.idx --field u --above nan", "--nan"),
        ("find run.idx --field u --nan --limit 0", "--limit"),
        ("remove run.idx", "--steps"),
        ("remove run.idx --steps 5:2", "A <= B"),
        ("remove run.idx --steps 1:", "A:B"),
        ("remove run.idx --steps 1:5:0", "positive stride"),
        ("convert run.idx", "the inputs and then the output"),
        ("convert a.npy b.npy", "ends in .idx"),
        ("convert a.bin run.idx --dims 2,2,2", "--dtype"),
        (f"{CONVERT} --dims 2,2", "--dims"),
        (f"{CONVERT} --dtype real", "float32"),
        (f"{CONVERT} --dtype float32[0]", "from 1"),
        (f"{CONVERT} --field u --field v", "2 field names for 1 input"),
        ("convert a.npy b.npy run.idx --field u --field u", "twice"),
        (f"{CONVERT} --field ''", "not empty"),
        (f"{CONVERT} --units K --units m", "--units"),
        (f"{CONVERT} --time 1,2", "2 values for 1 step"),
        (f"{CONVERT} --axes zyy", "a letter for each dimension"),
        (f"{CONVERT} --axes czyxc", "side by side"),
        (f"{CONVERT} --big-endian", "for raw input"),
        (f"{CONVERT} --time inf", "finite"),
        (f"{CONVERT} --step -1", "from 0"),
        (f"{CONVERT} --spacing 1,0,1", "positive"),
        (f"{CONVERT} --origin 0,nan,0", "finite"),
        (f"{CONVERT} --set codek=lz4", "codec"),
        (f"{CONVERT} --set codec=rar", "lz4"),
    ],
)
def test_wrong_usage(dataset, line, cause):
    np.save("a.npy", noise((2, 2)))
    noise(8).tofile("a.bin")
    message = error_line("idx", *shlex.split(line), status=2)
    assert cause in message and "--help" in message


@pytest.mark.parametrize(
    "line", ["info run.idx", READ, "find run.idx --field u --max", "remove run.idx --steps 0", "verify run.idx"]
)
def test_absent_or_unreadable_header(dataset, line):
    assert "run.idx" in error_line("idx", *line.split())
    dataset.write_text("not a header")
    assert "run.idx" in error_line("idx", *line.split())
    assert list(dataset.parent.iterdir()) == [dataset]


@pytest.mark.parametrize(("line", "status"), [("covert", 2), (f"{CONVERT} --dims 1", 2), ("verify run.idx", 1)])
def test_ranks_report_once(dataset, line, status):
    error_line("idx", *line.split(), ranks=3, status=status)


def test_ranks_need_the_same_arguments(dataset):
    second_rank = [":", "-n", 1, "idx", "verify", "b.idx"]
    assert "same arguments" in error_line("idx", "verify", "a.idx", *second_rank, ranks=1, status=2)


def test_unwritable_standard_output(dataset):
    convert(dataset, [noise((2, 2))])
    with open(dataset) as read_only:
        assert "standard output" in error_line("idx", "info", dataset, stdout=read_only)
