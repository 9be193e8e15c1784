"""Tunes a running job, through its log and its configuration file."""

import time
from dataclasses import dataclass
from pathlib import Path

from libidx.tune import config_file
from libidx.tune.choices import Space, combinations, same_value, settings_text, spread_sample, usual_space
from libidx.tune.errors import TuneError, say
from libidx.tune.records import Configuration, Log, Record, Settings, typical_seconds
from libidx.tune.search import BLIND_TRIALS, most_promising

POLL_SECONDS = 0.1
# The choice has settled when so many trials in a row have gained no more than noise would.
SETTLING_TRIALS = 3
LEAST_GAIN = 0.03
# A step may have begun before the file changed, and a network file system may show the change late.
STEPS_TO_TAKE_EFFECT = 4


@dataclass(frozen=True)
class Following:
    log: Path
    config: Path
    dataset: str | None
    space: Space
    """If empty, the usual one for the job."""
    repeats: int
    trials: int
    idle_seconds: float


class JobEnded(Exception):
    """The log has stopped growing."""


def dataset_name(record: Record) -> str:
    return Path(record.dataset).name.removesuffix(".idx")


def ignored_keys(record: Record, choice: Settings) -> list[str]:
    return [key for key, value in choice.items() if not same_value(value, record.configuration.settings.get(key, ""))]


class Follower:
    def __init__(self, plan: Following) -> None:
        self._plan = plan
        self._log = Log(plan.log)
        self._dataset = plan.dataset
        # Earlier commits, also of other jobs, teach the model. Only new ones show what the job does now.
        self._history = self._log.new_records()
        self._new: list[Record] = []
        self._tried: list[tuple[Settings, float]] = []
        self._space: Space = {}

    def run(self) -> tuple[Settings, bool]:
        """Returns the best choice, and whether it has settled. However this ends, the file is left with the best."""
        settled = False
        try:
            self._begin()
            while not settled and len(self._tried) <= self._plan.trials:
                choice = self._next_choice()
                if choice is not None:
                    self._try(choice)
                settled = choice is None or self._has_stopped_gaining()
        except JobEnded:
            if not self._tried:
                raise TuneError(f"too few commits came to {self._plan.log}; set the job's option log to it") from None
            say(f"no commit has come for {self._plan.idle_seconds:g} seconds")
        finally:
            if self._tried:
                config_file.update(self._plan.config, self._best(), self._dataset)
        return self._best(), settled

    def _best(self) -> Settings:
        choice, _ = min(self._tried, key=lambda trial: trial[1])
        return choice

    def _next_record(self) -> Record:
        deadline = time.monotonic() + self._plan.idle_seconds
        while not self._new:
            if time.monotonic() > deadline:
                raise JobEnded
            time.sleep(POLL_SECONDS)
            self._take(self._log.new_records())
        return self._new.pop(0)

    def _take(self, records: list[Record]) -> None:
        self._history += records
        if records and self._dataset is None:
            self._dataset = dataset_name(records[0])
            say(f"following the dataset {self._dataset}")
        self._new += [record for record in records if dataset_name(record) == self._dataset]

    def _begin(self) -> None:
        """The job's own options are the first trial."""
        records = [self._next_record() for _ in range(self._plan.repeats)]
        self._start: Configuration = records[-1].configuration
        usual = {key: values for key, values in usual_space(self._start).items() if key != "blocks_per_file"}
        self._space = dict(self._plan.space or usual)
        self._note({key: self._start.settings[key] for key in self._space}, records)

    def _next_choice(self) -> Settings | None:
        choices = combinations(self._space)
        tried = [choice for choice, _ in self._tried]
        untried = [choice for choice in choices if choice not in tried]
        if not untried:
            return None
        if len(tried) <= BLIND_TRIALS:
            return next(choice for choice in spread_sample(choices, len(tried) + 1, seed=0) if choice not in tried)
        return most_promising(untried, self._start, typical_seconds(self._history))

    def _try(self, choice: Settings) -> None:
        config_file.update(self._plan.config, choice, self._dataset)
        changed = time.time()
        records: list[Record] = []
        others = 0
        while len(records) < self._plan.repeats:
            record = self._next_record()
            ignored = ignored_keys(record, choice)
            if not ignored:
                records.append(record)
            elif record.began > changed and (others := others + 1) >= STEPS_TO_TAKE_EFFECT:
                return self._give_up_on({key: record.configuration.settings[key] for key in ignored}, choice)
        self._note(choice, records)

    def _give_up_on(self, kept: Settings, choice: Settings) -> None:
        """Overrides take precedence over the file, and a job may refuse a value."""
        asked = settings_text({key: choice[key] for key in kept})
        say(f"warning: the job does not take {asked}, so it keeps {settings_text(kept)}")
        self._space |= {key: [value] for key, value in kept.items()}
        if len(self._tried) == 1 and len(combinations(self._space)) == 1:
            raise TuneError(
                f"the job takes no change from {self._plan.config}; start it with IDX_CONFIG set to that file, and "
                "without --set for the keys to tune"
            )

    def _note(self, choice: Settings, records: list[Record]) -> None:
        # An AMR job's steps differ in size.
        costs = sorted(record.seconds / record.configuration.job.step_bytes for record in records)
        self._tried.append((choice, costs[(len(costs) - 1) // 2]))
        say(f"{1e-6 / self._tried[-1][1]:9.1f} MB/s  {settings_text(choice)}")

    def _has_stopped_gaining(self) -> bool:
        costs = [cost for _, cost in self._tried]
        if len(costs) <= BLIND_TRIALS + SETTLING_TRIALS:
            return False
        return min(costs[-SETTLING_TRIALS:]) > (1 - LEAST_GAIN) * min(costs[:-SETTLING_TRIALS])


def follow(plan: Following) -> None:
    if not plan.config.is_file():
        raise TuneError(f"{plan.config} is not a file; give the configuration file that the job was started with")
    best, settled = Follower(plan).run()
    print(f"{'settled on' if settled else 'not settled; the best so far is'} {settings_text(best)}")
