"""Runs or compiles every block of code in the manual, and checks its flags, links and images."""

import functools
import os
import re
import shlex
import shutil
import sys
import textwrap
import tomllib
from pathlib import Path

import pytest
from e2e.manual.pages import CHECKOUT, PAGES, all_blocks, anchors_of, blocks_of, links_of, prose_of
from e2e.manual.samples import write_samples, write_script, write_viewer_without_window
from support.programs import SANITIZED, run
from support.server import Server
from viewer.pictures import without_display

LANGUAGES = {"sh", "python", "cpp", "c", "fortran", "cmake", "toml", "json", "text"}
# Other tests build and run these, so a block that is cut from one of them is known to work.
TESTED_SOURCES = ["libidx/examples/*.*", "tests/libidx/restart/example.cpp", "tests/**/consumers/*/CMakeLists.txt"]
PROGRAMS = ["idx", "idx-query", "idx-server", "idx-viewer", "idx-demo-sim", "python -m libidx.tune"]
FLAGS_OF_OTHER_PROGRAMS = {"--install", "--me", "--mpi"}
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]*")
LEAVES_THIS_MACHINE = re.compile(r"\b(ssh|sbatch|srun|sudo|pip|spack|micromamba|curl)\b|--listen|://")
# The examples are of a cluster's size, and the tests are in the environment already.
ADAPTED = {
    r"\./run exec ": "",
    r"mpiexec -n \d+": "mpiexec -n 2",
    "--dims 1024,1024,512": "--dims 32,32,32",
    "--runs 32": "--runs 6",
    "--size 1280x720": "--size 320x180",
    "/scratch/me": ".",
}
if SANITIZED:
    ADAPTED["mpifort "] = "mpifort -fsanitize=address,undefined "
# What a page's commands must have made, where their exit status would not show it.
RESULTS = {"options.md": "overview-0.npy", "first-steps.md": "surface.pdf"}


def name_of(value):
    return getattr(value, "place", None) or value.name


def running(page, language):
    return [block for block in blocks_of(page, language) if not block.marks]


def is_excerpt(block):
    sources = [path.read_text() for pattern in TESTED_SOURCES for path in CHECKOUT.glob(pattern)]
    return any(textwrap.indent(block.code, " " * depth) in source for source in sources for depth in (0, 2, 4))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder


@pytest.fixture
def shell(tmp_path):
    """Runs a script in the folder `work`, with a home of its own, and ends what it leaves in the background."""
    for name in ("work", "home", "bin"):
        (tmp_path / name).mkdir()
    write_viewer_without_window(tmp_path / "bin")
    personal = ("XDG_", "IDX_CONFIG", "SLURM_", "PBS_", "LSB_", "FLUX_")
    environment = {name: value for name, value in without_display().items() if not name.startswith(personal)} | {
        "HOME": str(tmp_path / "home"),
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(Path(shutil.which("idx")).parents[1] / "pkgconfig"),
    }

    def run_script(script):
        assert not LEAVES_THIS_MACHINE.search(re.sub(" # .*", "", script)), 'mark the block with not-run="REASON"'
        script = "trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT\n" + script
        return run("bash", "-euxo", "pipefail", "-c", script, cwd=tmp_path / "work", env=environment, timeout=400)

    return run_script


@pytest.mark.parametrize("block", all_blocks(), ids=name_of)
def test_some_test_takes_the_block(block):
    assert block.language in LANGUAGES
    assert set(block.marks) <= {"file", "not-run"} and all(block.marks.values())
    assert block.language == "sh" or "not-run" not in block.marks
    if "file" in block.marks:
        others = [other.code for other in all_blocks() if other.place.split(":")[0] == block.place.split(":")[0]]
        assert any(block.marks["file"] in code for code in others if code != block.code), "nothing uses the file"
    elif block.language in {"c", "fortran", "cmake"}:
        assert is_excerpt(block), "cut it from an example, or give it a file=NAME that a command compiles"


@pytest.mark.parametrize("page", [page for page in PAGES if running(page, "sh") + running(page, "python")], ids=name_of)
def test_the_page_runs_from_top_to_bottom(page, samples, shell, tmp_path):
    folder = tmp_path / "work"
    if page.name != "python.md":  # It makes its own.
        shutil.copytree(samples, folder, dirs_exist_ok=True)
    (folder / "proto").symlink_to(CHECKOUT / "proto")
    for block in blocks_of(page):
        if "file" in block.marks:
            write = write_script if block.language == "sh" else Path.write_text
            write(folder / block.marks["file"], block.code)
    script = "".join(block.code for block in running(page, "sh"))
    for pattern, replacement in ADAPTED.items():
        script = re.sub(pattern, replacement, script)
    shell(script)
    if code := "".join(block.code for block in running(page, "python")):
        with Server(folder, folder):
            shell(f"{shlex.quote(sys.executable)} -W error::UserWarning -c {shlex.quote(code)}")
    if page.name in RESULTS:
        assert (folder / RESULTS[page.name]).stat().st_size > 0


def test_the_cpp_compiles(shell, tmp_path):
    source = f'#include "{Path(__file__).with_name("manual")}/context.hpp"\n'
    for number, block in enumerate(block for block in all_blocks("cpp") if not is_excerpt(block)):
        page, line = block.place.split(":")
        includes = "".join(re.findall(r"^#include.*\n", block.code, re.MULTILINE))
        body = re.sub(r"^#include.*", "", block.code, flags=re.MULTILINE)
        source += f'{includes}void block{number}() {{\n#line {int(line) + 1} "{page}"\n{body}}}\n'
    (tmp_path / "work/blocks.cpp").write_text(source)
    shell("mpicxx -std=c++20 -fsyntax-only blocks.cpp $(pkg-config --cflags idx-mpi idx-client)")


@pytest.mark.parametrize("block", all_blocks("toml"), ids=name_of)
def test_a_writer_takes_the_configuration(block, shell, tmp_path):
    (tmp_path / "work/idx.toml").write_text(block.code)
    for name in tomllib.loads(block.code).get("dataset", ["run"]):
        shell(f"idx plan --dims 64,64,64 --ranks 2,2,2 --config idx.toml --dataset {name}")


@pytest.mark.parametrize("block", all_blocks("json"), ids=name_of)
def test_the_viewer_opens_the_state(block, samples, shell, tmp_path):
    shutil.copytree(samples, tmp_path / "work", dirs_exist_ok=True)
    (tmp_path / "work/state.json").write_text(block.code)
    shell("idx-viewer state.json")


@functools.cache
def flags_of(program):
    """Those of its subcommands too."""
    text = run(*program.split(), "--help").stdout
    listing = re.search(r"^(?:SUBCOMMANDS|positional arguments):\n((?: .*\n)+)", text, re.MULTILINE)
    for subcommand in re.findall(r"^ {2,4}([a-z]+) ", listing[1], re.MULTILINE) if listing else []:
        text += run(*program.split(), subcommand, "--help").stdout
    return set(FLAG.findall(text))


def flags_of_script(path):
    """Of a benchmark's script, which may need the peers' environment to start."""
    return set(FLAG.findall((CHECKOUT / path).read_text()))


@pytest.mark.parametrize("block", [block for block in all_blocks("sh") if block.marks], ids=name_of)
def test_commands_that_cannot_run_here_have_real_flags(block):
    run("bash", "-n", "-c", block.code)
    usage = run(CHECKOUT / "run", "--help").stdout
    for line in block.code.replace("\\\n", " ").splitlines():
        line = " ".join(shlex.split(line, comments=True)).replace("idx-server.slurm", "idx-server")
        for program in PROGRAMS:
            for arguments in re.findall(rf"(?:^| ){re.escape(program)} (.*)", line):
                assert set(FLAG.findall(arguments)) <= flags_of(program), line
        for path, arguments in re.findall(r" ((?:tests|packaging)/\S+)(.*)", line):
            assert (CHECKOUT / path).exists(), line
            assert not path.endswith(".py") or set(FLAG.findall(arguments)) <= flags_of_script(path), line
        for command in re.findall(r"^\./run (\S+)", line):
            assert f"\n  {command} " in usage, line
        for option in re.findall(r"-D(IDX_\w+)", line):
            assert f"option({option} " in (CHECKOUT / "CMakeLists.txt").read_text(), line


def test_the_prose_names_only_real_flags_and_the_manual_names_them_all():
    real = set().union(*map(flags_of, PROGRAMS))
    benchmarks = flags_of_script("tests/bench/run.py")
    in_prose = {flag for page in PAGES for flag in FLAG.findall(prose_of(page))}
    assert in_prose - real - benchmarks - FLAGS_OF_OTHER_PROGRAMS == set()
    named = {flag for page in PAGES for flag in FLAG.findall(page.read_text())}
    assert real - named - flags_of("idx-demo-sim") - flags_of("python -m libidx.tune") == set()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_paths_lead_somewhere(page):
    assert len(set(anchors_of(page))) == len(anchors_of(page)), "a heading stands twice"
    for link in links_of(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert link.startswith("https://") or target.exists(), link
        assert not anchor or anchor in anchors_of(target), link
    for path in re.findall(r"`((?:libidx|proto|server|viewer|tests|packaging|resources)/[\w./-]*)`", prose_of(page)):
        assert (CHECKOUT / path).exists() or path.endswith(".so"), path


def test_each_page_and_picture_can_be_reached():
    def targets(pages):
        return {(page.parent / link.partition("#")[0]).resolve() for page in pages for link in links_of(page)}

    assert set(PAGES[1:]) <= targets(PAGES[:1])
    assert set((CHECKOUT / "docs/images").iterdir()) <= targets(PAGES)


def test_the_code_names_only_pages_that_exist():
    folders = ["libidx", "proto", "server", "viewer", "tests", "packaging", "resources"]
    files = [path for folder in folders for path in (CHECKOUT / folder).rglob("*") if path.is_file()]
    for path in [*files, CHECKOUT / "pyproject.toml", CHECKOUT / "run"]:
        for page in re.findall(rb"\bdocs/[\w-]+\.md", path.read_bytes()):
            assert (CHECKOUT / page.decode()).exists(), path
