import os
import pty
import shutil

import pytest
from support.arrays import SMALL_BLOCKS, convert, damage_first_block, flip_byte, noise, step_folder
from support.programs import error_line, run


@pytest.fixture
def files(dataset):
    """The binary files of the second of two steps."""
    convert(dataset, [noise((16, 32, 32), seed=seed) for seed in range(2)], *SMALL_BLOCKS)
    return sorted(step_folder(dataset, 1).glob("*.bin"))


@pytest.mark.parametrize("ranks", [None, 3])
def test_sound_dataset(dataset, files, ranks):
    result = run("idx", "verify", dataset, ranks=ranks)
    assert (result.stdout, result.stderr) == ("no damage in 128 blocks (128.0 KiB)\n", "")


@pytest.mark.parametrize(
    "harm",
    [
        damage_first_block,
        lambda path: flip_byte(path, 40 + 19),
        lambda path: os.truncate(path, path.stat().st_size - 1),
        lambda path: os.truncate(path, 0),
        os.remove,
    ],
    ids=["block", "table", "cut", "emptied", "missing"],
)
def test_names_the_damaged_file(dataset, files, harm):
    harm(files[3])
    lines = run("idx", "verify", dataset, status=1).stdout.splitlines()
    assert lines and all(f"{files[3].parent.name}/{files[3].name}" in line for line in lines)
    assert "--damaged fill" in error_line("idx", "verify", dataset)


@pytest.mark.parametrize("name", ["record.libidx", "ranges.libidx"])
def test_damaged_statistics(dataset, files, name):
    flip_byte(step_folder(dataset, 1) / name, 5)
    assert name in run("idx", "verify", dataset, status=1).stdout


def test_ranks_list_all_damage_once(dataset, files):
    for path in files[:4]:
        damage_first_block(path)
    alone = run("idx", "verify", dataset, status=1).stdout
    assert len(alone.splitlines()) == 4
    assert run("idx", "verify", dataset, ranks=3, status=1).stdout == alone


def test_offline_step_is_a_warning(dataset, files):
    shutil.rmtree(step_folder(dataset, 0))
    assert "offline" in run("idx", "verify", dataset).stderr


def test_progress_on_a_terminal(dataset, files):
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as stderr:
        run("idx", "verify", dataset, stderr=stderr)
        os.set_blocking(screen, False)
        assert b"#] 100%" in shown.readall()
