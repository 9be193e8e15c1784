"""Predicts the time of a commit from the job and the options."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from libidx.tune.choices import number_in
from libidx.tune.records import Configuration, Job

Kind: TypeAlias = Literal["trees", "linear", "mean"]
Numbers: TypeAlias = NDArray[np.float64]

FOLDS = 5


def job_figures(job: Job) -> dict[str, int]:
    return {
        "ranks": job.ranks,
        "fields": job.fields,
        "samples in the grid": math.prod(job.grid),
        "samples in a patch": math.prod(job.patch),
        "bytes in a step": job.step_bytes,
    }


def features(configuration: Configuration) -> dict[str, float | str]:
    """Numbers count by their logarithms, and each word becomes a column of its own."""
    job, settings = configuration.job, configuration.settings
    found: dict[str, float | str] = {name: math.log2(value) for name, value in job_figures(job).items()}
    for key, value in settings.items():
        number = number_in(value)
        found[key] = math.log2(number) if number else value
    # The storage feels these, and a tree cannot work them out from the options.
    files = max(1, 2 ** (job.levels - int(settings["bits_per_block"])) / int(settings["blocks_per_file"]))
    partitions = number_in(settings.get("partitions", "auto")) or 1
    files = max(files, partitions)
    # Every partition has an aggregator.
    writers = min(job.ranks, max(partitions, number_in(settings.get("aggregators", "auto")) or files))
    figures = {
        "files": files,
        "writers": writers,
        "opens": max(files, writers),
        "writers of a file": max(1, writers / files),
        "files of a writer": max(1, files / writers),
        "files of a partition": files / partitions,
        "ranks of a writer": job.ranks / writers,
        "bytes in a file": job.step_bytes / files,
    }
    return found | {name: math.log2(value) for name, value in figures.items()}


def trend(kind: Kind) -> Any:
    if kind == "mean":
        return DummyRegressor()
    # Several features follow from others, so plain least squares has no single answer. Under trees the line is held
    # back further, since it must be sound after a handful of runs.
    return Ridge(alpha=0.01 if kind == "linear" else 3)


class Model:
    """Learns the logarithm of the seconds for each byte, so that errors count in proportion at every size.

    The trees learn what a linear trend leaves over: alone, they never expect a time below the least that they have
    seen. They are grown in full, so a configuration that was measured counts by its measurement.
    """

    def __init__(self, seconds: Mapping[Configuration, float], kind: Kind = "trees") -> None:
        self._columns = DictVectorizer(sparse=False)
        table = self._columns.fit_transform(list(map(features, seconds)))
        costs = np.log([time / configuration.job.step_bytes for configuration, time in seconds.items()])
        self._trend = trend(kind).fit(table, costs)
        self._trees = []
        if kind == "trees":
            forest = ExtraTreesRegressor(n_estimators=100, random_state=0)
            self._trees = forest.fit(table, costs - self._trend.predict(table)).estimators_

    def seconds(self, configurations: Sequence[Configuration], optimism: float = 0) -> Numbers:
        """With `optimism`, less by so many standard deviations of the trees, where they disagree."""
        table = self._columns.transform(list(map(features, configurations)))
        costs = self._trend.predict(table)
        if self._trees:
            rests = np.array([tree.predict(table) for tree in self._trees])
            costs += rests.mean(axis=0) - optimism * rests.std(axis=0)
        return np.asarray(np.exp(costs) * [configuration.job.step_bytes for configuration in configurations])


def held_out_seconds(seconds: Mapping[Configuration, float], kind: Kind) -> Numbers:
    """For each configuration, the prediction of a model that has not seen it."""
    configurations = list(seconds)
    predicted = np.empty(len(configurations))
    for seen, unseen in KFold(FOLDS, shuffle=True, random_state=0).split(predicted):
        model = Model({configurations[i]: seconds[configurations[i]] for i in seen}, kind)
        predicted[unseen] = model.seconds([configurations[i] for i in unseen])
    return predicted
