"""Fills a log with real writes."""

import importlib.util
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from libidx.tune.choices import Space, combinations, settings_text, usual_space
from libidx.tune.config_file import changed_text
from libidx.tune.errors import TuneError, say
from libidx.tune.records import Log, Settings, Triple, typical_seconds
from libidx.tune.search import rounds


@dataclass(frozen=True)
class Sweep:
    log: Path
    launcher: list[str]
    command: list[str]
    """The user's own program. Without one, the next four describe what is written."""
    grid: Triple
    fields: int
    dtype: str
    steps: int
    directory: Path
    settings: Settings
    space: Space
    """If empty, the usual one for the job."""
    runs: int
    seconds: float
    seed: int


def launch(words: list[str], config: Path | None) -> int:
    environment = os.environ | {"IDX_CONFIG": str(config or "")}
    with subprocess.Popen(words, env=environment, stdin=subprocess.DEVNULL, stdout=sys.stderr) as process:
        try:
            return process.wait()
        except KeyboardInterrupt:
            # Only a living launcher can end its ranks.
            process.terminate()
            process.wait()
            raise


def write_with(plan: Sweep, choices: list[Settings], scratch: Path, deadline: float) -> None:
    settings = plan.settings | {"log": str(plan.log.resolve())}
    if plan.command:
        for choice in choices:
            if time.time() > deadline:
                return
            (scratch / "run.toml").write_text(changed_text("", settings | choice, None), encoding="utf-8")
            if status := launch(plan.launcher + plan.command, scratch / "run.toml"):
                say(f"warning: {settings_text(choice) or 'the first run'} ended with status {status}")
        return
    order = {
        "path": str(scratch / "sweep.idx"),
        "parallel": bool(plan.launcher),
        "grid": plan.grid,
        "fields": plan.fields,
        "dtype": plan.dtype,
        "steps": plan.steps,
        "settings": settings,
        "choices": choices,
        "deadline": deadline,
    }
    (scratch / "order.json").write_text(json.dumps(order))
    # Under mpi4py's runner, an exception on one rank ends all.
    runner = ["-m", "mpi4py"] if plan.launcher else []
    words = [*plan.launcher, sys.executable, *runner, "-m", "libidx.tune.workload", str(scratch / "order.json")]
    if status := launch(words, None):
        raise TuneError(f"{shlex.join(words)} ended with status {status}; what it measured is in {plan.log}")


def sweep(plan: Sweep) -> None:
    """The first run has only the given settings. It is the one to beat, and its log says what the job is."""
    if plan.launcher and not plan.command and not importlib.util.find_spec("mpi4py"):
        raise TuneError("writing under a launcher needs mpi4py; install it, or give a program of your own after --")
    plan.log.touch()
    log = Log(plan.log)
    log.skip_to_end()
    deadline = time.time() + plan.seconds
    with tempfile.TemporaryDirectory(prefix="idx-sweep-", dir=plan.directory.resolve()) as scratch:
        write_with(plan, [{}], Path(scratch), float("inf"))
        records = log.new_records()
        if not records:
            raise TuneError(f"the first run logged no commit in {plan.log}; see its messages above")
        first = records[-1].configuration
        space = plan.space or {key: values for key, values in usual_space(first).items() if key not in plan.settings}
        # A number of partitions would otherwise also change the size of the blocks, and with it that of the files.
        fixed = {"bits_per_block": first.settings["bits_per_block"]} if "blocks_per_file" in space else {}
        choices = [fixed | choice for choice in combinations(space)]
        say(f"trying {min(plan.runs - 1, len(choices))} of {len(choices)} combinations of {', '.join(space)}")
        for some in rounds(choices, plan.runs - 1, plan.seed, first, lambda: typical_seconds(records)):
            if time.time() > deadline:
                break
            write_with(plan, some, Path(scratch), deadline)
            records.extend(log.new_records())
    if time.time() > deadline:
        say(f"the {plan.seconds:g} seconds are spent")
    seconds = typical_seconds(record for record in records if record.configuration.job == first.job)
    print(f"{len(records)} commits in {len(seconds)} configurations are in {plan.log}")
    for name, one in (("first", first), ("fastest", min(seconds, key=seconds.__getitem__))):
        varied = settings_text({key: one.settings.get(key, "") for key in space})
        print(f"{name:<8}{one.job.step_bytes / seconds[one] / 1e6:9.1f} MB/s  {varied}")
