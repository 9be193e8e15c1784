"""Which choice to measure next. Both `sweep` and `follow` ask here."""

from collections.abc import Callable, Iterator, Mapping

from libidx.tune.choices import same_value, spread_sample
from libidx.tune.model import Model
from libidx.tune.records import RESOLVED_KEYS, Configuration, Settings

# A model needs some variety before its advice is worth following: so many trials, after the first.
BLIND_TRIALS = 4
# In standard deviations. With much more, a short search spends its runs on what is merely unknown.
OPTIMISM = 0.5


def with_choice(start: Configuration, choice: Settings) -> Configuration:
    """The model needs numbers for the resolved keys, and those of `start` are the best guess at "auto"."""
    return start.changed({key: value for key, value in choice.items() if value != "auto" or key not in RESOLVED_KEYS})


def most_promising(choices: list[Settings], start: Configuration, seconds: Mapping[Configuration, float]) -> Settings:
    expected = Model(seconds).seconds([with_choice(start, choice) for choice in choices], OPTIMISM)
    return choices[int(expected.argmin())]


def has_run(choice: Settings, seconds: Mapping[Configuration, float]) -> bool:
    asked = [(key, value) for key, value in choice.items() if value != "auto"]
    logged = (configuration.settings for configuration in seconds)
    return any(all(same_value(value, settings.get(key, "")) for key, value in asked) for settings in logged)


def rounds(
    choices: list[Settings],
    runs: int,
    seed: int,
    start: Configuration,
    measured: Callable[[], Mapping[Configuration, float]],
) -> Iterator[list[Settings]]:
    """At most `runs` of the choices: some that differ widely, and then one at a time by what has been `measured`."""
    blind = runs if runs >= len(choices) else min(runs, 1 + max(BLIND_TRIALS, runs // 4))
    tried = spread_sample(choices, blind, seed)
    if tried:
        yield list(tried)
    while len(tried) < min(runs, len(choices)):
        seconds = dict(measured())
        # A choice that failed counts as slow, or the model would stay curious about all that are like it.
        slowest = max(seconds.values())
        seconds |= {with_choice(start, choice): slowest for choice in tried if not has_run(choice, seconds)}
        tried.append(most_promising([choice for choice in choices if choice not in tried], start, seconds))
        yield tried[-1:]
