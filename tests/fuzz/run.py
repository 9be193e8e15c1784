"""Builds and runs the fuzzers, one after the other. Start it through ./run fuzz."""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

# For each target, the files whose quoted words make its dictionary, so that it follows the parser.
WORDS = {
    "header": ["libidx/src/format/header*.cpp", "libidx/src/read/foreign/*.cpp", "libidx/src/core/field.cpp"],
    "templates": ["libidx/src/format/file_names.cpp", "libidx/src/format/layout.?pp"],
    "blocks": ["libidx/src/codec/zfp.cpp", "libidx/src/core/field.cpp", "libidx/src/format/header_fields.cpp"],
    "zfp": [],
    "step_record": ["libidx/src/format/step_record.cpp", "libidx/src/format/catalogue.cpp"],
    "options": ["libidx/src/config/option_table.cpp", "libidx/src/config/spelling.?pp"],
    "npy": ["libidx/cli/convert/arrays/npy.cpp"],
    "nrrd": ["libidx/cli/convert/vtk/nrrd_header.cpp"],
    "connection_file": ["proto/src/wire/connection_file.cpp", "proto/src/wire/address.cpp"],
    "viewer_state": ["viewer/model/state/state_form.hpp", "libidx/src/query/formula.cpp"],
    "requests": ["tests/fuzz/targets/requests.txt", "libidx/src/query/formula.cpp"],
}
LIMITS = ["-max_len=8192", "-malloc_limit_mb=256", "-rss_limit_mb=2048", "-timeout=3600"]


def build(folder, targets):
    clang = Path(os.environ["IDX_CLANG"]) / "bin/clang"
    # The environment's flags are for its gcc.
    environment = {key: value for key, value in os.environ.items() if not re.fullmatch("(C|CXX|CPP|LD)FLAGS", key)}
    settings = [f"-DCMAKE_C_COMPILER={clang}", f"-DCMAKE_CXX_COMPILER={clang}++"]
    settings.append(f"-DCMAKE_PREFIX_PATH={os.environ['CONDA_PREFIX']}")
    for command in (
        ["-S", HERE / "libfuzzer", "-B", folder, "-G", "Ninja", *settings],
        ["--build", folder, "-t", *targets],
    ):
        if subprocess.run(["cmake", *command], env=environment, stdout=sys.stderr).returncode != 0:
            sys.exit("run: the fuzzers did not build")


def dictionary(target):
    text = "".join(path.read_text() for pattern in WORDS[target] for path in ROOT.glob(pattern))
    words = {word for word in re.findall(r'"((?:[^"\\\n]|\\.)*)"', text) if re.fullmatch(r"[ -\[\]-~]{1,24}", word)}
    return "".join(f'"{word}"\n' for word in sorted(words | {"null", "true"}) if not word.endswith(".hpp"))


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(folder, target, seconds):
    """Prints a line of figures, or the fault. The corpus stays, so the next run goes on from this one."""
    work = folder / "runs" / target
    corpus, log = work / "corpus", work / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    (work / "words").write_text(dictionary(target))
    flags = [f"--seconds={seconds}", f"--seeds={corpus}", f"-dict={work}/words", f"-artifact_prefix={work}/"]
    flags += [*LIMITS, "-print_final_stats=1", "-entropic_scale_per_exec_time=1", "-reload=0"]
    start = cpu_seconds()
    with tempfile.TemporaryDirectory() as scratch, log.open("w") as output:
        environment = {**os.environ, "TMPDIR": scratch, "UBSAN_OPTIONS": "print_stacktrace=1"}
        command = [folder / target, *flags, corpus, *HERE.glob(f"inputs/{target}")]
        status = subprocess.run(command, env=environment, stdout=output, stderr=output).returncode
    text = log.read_text(errors="replace")
    if status != 0:
        print(re.split(r"^#\d+\t.*\n", text, flags=re.MULTILINE)[-1], file=sys.stderr)
        print(f"{target}: a fault after {cpu_seconds() - start:.0f} s; repeat it with {folder / target} INPUT")
        return False
    runs = re.findall(r"number_of_executed_units: (\d+)", text)[-1]
    edges = re.findall(r" cov: (\d+)", text) or ["its first"]
    print(
        f"{target}: no fault in {cpu_seconds() - start:.0f} s of CPU, {runs} inputs and {edges[-1]} edges", flush=True
    )
    return True


def main():
    parser = argparse.ArgumentParser(prog="./run fuzz", description="Searches the parsers for faults, with libFuzzer.")
    parser.add_argument("target", nargs="?", default="all", choices=["all", *WORDS])
    parser.add_argument("seconds", nargs="?", type=int, default=300, help="of CPU time for each target (default 300)")
    folder, *words = sys.argv[1:]
    arguments = parser.parse_args(["all", *words] if words and words[0].isdigit() else words)
    if arguments.seconds < 1:
        parser.error("the seconds must be at least 1")
    targets = list(WORDS) if arguments.target == "all" else [arguments.target]
    build(Path(folder), targets)
    results = [fuzz(Path(folder), target, arguments.seconds) for target in targets]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
