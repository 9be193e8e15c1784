"""The options that the model expects to be fastest for a job."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from libidx.tune.choices import SPEED_KEYS, Space, combinations, may_partition, number_in, same_value
from libidx.tune.errors import TuneError
from libidx.tune.model import Model, job_figures
from libidx.tune.records import RESOLVED_KEYS, Configuration, Job, Settings

# The writer's memory_limit must hold this many blocks.
LEAST_BLOCKS_IN_MEMORY = 6


@dataclass(frozen=True)
class Suggestion:
    settings: Settings
    """Those that were chosen."""
    configuration: Configuration
    seconds: float
    doubts: list[str]
    """Each way in which the job lies outside what the log has."""


def carried_over(key: str, known: Configuration, job: Job) -> str:
    """What a value of a logged configuration comes to for another job."""
    value = known.settings[key]
    if key == "blocks_per_file":
        # The same number of files.
        return str(max(1, int(int(value) * 2.0 ** (job.levels - known.job.levels))))
    if key == "aggregators" and value != "auto":
        return str(min(int(value), job.ranks))
    return value


def logged_space(known: Collection[Configuration], job: Job, given: Collection[str]) -> Space:
    """The values that were tried. A key that always had the same one is not chosen: nothing speaks for that value."""
    space = {}
    for key in SPEED_KEYS:
        values = {carried_over(key, one, job) for one in known if key in one.settings}
        if key not in given and len(values) > 1:
            space[key] = sorted(values)
    return space


def fits_in_memory(configuration: Configuration) -> bool:
    """The log does not say how wide the widest field is, so this counts all fields as one."""
    job, settings = configuration.job, configuration.settings
    block_bytes = math.ldexp(job.step_bytes / math.prod(job.grid), int(settings["bits_per_block"]))
    return LEAST_BLOCKS_IN_MEMORY * block_bytes <= (number_in(settings.get("memory_limit", "")) or math.inf)


def doubts_about(known: Collection[Configuration], job: Job, given: Mapping[str, str]) -> list[str]:
    doubts = []
    for name, value in job_figures(job).items():
        seen = [job_figures(one.job)[name] for one in known]
        if not min(seen) <= value <= max(seen):
            span = f"only {seen[0]:,}" if min(seen) == max(seen) else f"{min(seen):,} to {max(seen):,}"
            doubts.append(f"{name}: {value:,}, where the log has {span}")
    for key, text in given.items():
        if not any(same_value(text, one.settings.get(key, "")) for one in known):
            doubts.append(f"the log has no commit with {key}={text}")
    return doubts


def suggest(
    seconds: Mapping[Configuration, float],
    last: Configuration,
    job: Job,
    given: Mapping[str, str],
    excluded: Collection[Configuration] = (),
) -> Suggestion:
    """Options that are neither `given` nor chosen are as in `last`."""
    space = logged_space(seconds, job, given)
    if not may_partition(last.changed(given)):
        space.pop("partitions", None)
    if not space:
        raise TuneError("the log varies no option that is left to choose; run sweep")
    carried = {key: carried_over(key, last, job) for key in last.settings}
    given = {key: value for key, value in given.items() if value != "auto" or key not in RESOLVED_KEYS}
    start = Configuration.of(job, carried | given)
    candidates = [start.changed(choice) for choice in combinations(space)]
    candidates = [one for one in candidates if one not in excluded]
    if space.keys() & {"memory_limit", "bits_per_block"}:
        candidates = [one for one in candidates if one in seconds or fits_in_memory(one)]
    if not candidates:
        raise TuneError("no memory_limit in the log surely holds this job's blocks; sweep with a larger one")
    model = Model(seconds)
    best = candidates[int(model.seconds(candidates).argmin())]
    # A number of blocks means a file size only with the size of a block.
    keys = sorted({*space, "bits_per_block"} if "blocks_per_file" in space else space)
    settings = {key: best.settings[key] for key in keys}
    return Suggestion(settings, best, float(model.seconds([best])[0]), doubts_about(seconds, job, given))
