"""Runs the linters, or the formatters. Start it through ./run lint or ./run format."""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


@cache
def project_files() -> list[Path]:
    listing = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", "-z"], cwd=ROOT, text=True)
    return [ROOT / name for name in listing.split("\0") if (ROOT / name).is_file()]


@cache
def frozen_files() -> set[Path]:
    """These stay as they are, whatever later linters and formatters prefer."""
    return {ROOT / line.split("  ", 1)[1] for line in (ROOT / "tests/frozen/SHA256SUMS").read_text().splitlines()}


@cache
def included_files(source: Path) -> list[Path]:
    """Every project file that an include line could mean. Too many is harmless."""
    names = [re.sub(r"(\.grpc)?\.pb\.h$", ".proto", name) for name in INCLUDE.findall(source.read_text())]
    return [path for path in project_files() if any(path.as_posix().endswith("/" + name) for name in names)]


def tidy_key(source: Path, command: str) -> str:
    """Changes whenever clang-tidy's verdict could. The command names the environment, and so its versions."""
    inputs = {source}
    pending = [source]
    while pending:
        new = set(included_files(pending.pop())) - inputs
        inputs |= new
        pending += new
    digest = hashlib.sha256(command.replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", *sorted(inputs)]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def tidy(source: Path, command: str | None, build: Path) -> bool:
    if command is None:
        print(f"{source}: no CMake target builds it, so clang-tidy cannot check it")
        return False
    passed = Path(os.environ["IDX_LINT_CACHE"]) / tidy_key(source, command)
    if passed.exists():
        return True
    # The environment's gcc searches this folder by itself, so CMake leaves it out of the commands.
    headers = f"-isystem{os.environ['CONDA_PREFIX']}/include"
    flags = [headers, "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    extra = [f"--extra-arg={flag}" for flag in flags]
    result = subprocess.run(["clang-tidy", "--quiet", "-p", build, *extra, source], capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    passed.parent.mkdir(parents=True, exist_ok=True)
    passed.touch()
    return True


def tidy_all(sources: list[Path], build: Path) -> bool:
    database = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda source: tidy(source, commands.get(source), build), sources))
    return all(verdicts)


def run(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *files], cwd=ROOT).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("files", type=Path, nargs="*", help="files or folders; the default is all")
    parser.add_argument("--format", action="store_true")
    arguments = parser.parse_intermixed_args()
    chosen = [path.resolve() for path in arguments.files] or [ROOT]
    files = [path for path in project_files() if any(path.is_relative_to(folder) for folder in chosen)]
    files = [path for path in files if path not in frozen_files()]
    c_and_cpp = [path for path in files if path.suffix in {".c", ".h", ".cpp", ".hpp"}]
    python = [path for path in files if path.suffix == ".py"]

    if arguments.format:
        results = {
            "clang-format": run(["clang-format", "-i"], c_and_cpp),
            "ruff check": run(["ruff", "check", "--quiet", "--fix-only", "--select", "I"], python),
            "ruff format": run(["ruff", "format", "--quiet"], python),
        }
    else:
        results = {
            "clang-format": run(["clang-format", "--dry-run", "--Werror"], c_and_cpp),
            "ruff check": run(["ruff", "check", "--quiet"], python),
            "ruff format": run(["ruff", "format", "--quiet", "--check"], python),
            "mypy": run(["mypy"], [path for path in python if not path.is_relative_to(ROOT / "tests")]),
            "clang-tidy": tidy_all([path for path in c_and_cpp if path.suffix in {".c", ".cpp"}], arguments.build),
        }
    failed = [name for name, passed in results.items() if not passed]
    print(f"Failed: {', '.join(failed)}" if failed else f"{len(c_and_cpp) + len(python)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
