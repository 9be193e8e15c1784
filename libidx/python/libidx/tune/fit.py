"""How well the log can be predicted."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from libidx.tune.errors import TuneError, say
from libidx.tune.model import FOLDS, Kind, Numbers, held_out_seconds
from libidx.tune.records import Record, typical_seconds

NAMES: dict[Kind, str] = {"trees": "tree ensemble", "linear": "linear model", "mean": "the mean"}


def relative_error(predicted: Numbers, measured: Numbers) -> float:
    return float(np.mean(np.abs(predicted / measured - 1)))


def plot(path: Path, measured: Numbers, predicted: dict[Kind, Numbers]) -> None:
    figure = Figure(figsize=(6, 6), layout="constrained")
    axes = figure.subplots()
    shown: dict[Kind, str] = {"linear": "x", "trees": "o"}
    for kind, marker in shown.items():
        label = f"{NAMES[kind]}, off by {relative_error(predicted[kind], measured):.1%}"
        axes.loglog(measured, predicted[kind], marker, alpha=0.7, label=label)
    values = np.concatenate([measured, *(predicted[kind] for kind in shown)])
    ends = values.min() / 1.1, values.max() * 1.1
    axes.plot(ends, ends, color="gray", linewidth=1, zorder=0)
    axes.set(xlim=ends, ylim=ends, xlabel="measured, MB/s", ylabel="predicted, MB/s")
    axes.set_title(f"{len(measured)} configurations, each held out of its fit")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(LogFormatter())
        axis.set_minor_formatter(LogFormatter(minor_thresholds=(2, 0.5)))
    axes.legend()
    try:
        figure.savefig(path)
    except ValueError as error:
        raise TuneError(f"{path}: {error}") from error


def fit(records: Sequence[Record], picture: Path) -> dict[Kind, float]:
    """Returns each model's mean relative error in throughput, and plots predicted against measured."""
    seconds = typical_seconds(records)
    if len(seconds) < FOLDS:
        raise TuneError(f"cross-validation needs {FOLDS} configurations, and the log has {len(seconds)}; run sweep")
    megabytes = np.array([configuration.job.step_bytes / 1e6 for configuration in seconds])
    measured = megabytes / list(seconds.values())
    predicted = {kind: megabytes / held_out_seconds(seconds, kind) for kind in NAMES}
    errors = {kind: relative_error(values, measured) for kind, values in predicted.items()}
    print(f"{len(records)} commits in {len(seconds)} configurations. Mean error of the throughput, cross-validated:")
    for kind, error in errors.items():
        print(f"  {NAMES[kind]:<14}{error:7.1%}")
    if errors["trees"] > 0.8 * errors["mean"]:
        say("the trees do little better than the mean: either the options matter little here, or noise hides it")
    plot(picture, measured, predicted)
    say(f"wrote {picture}")
    return errors
