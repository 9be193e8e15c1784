"""Predicts the time of a commit from the job and the options."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, VotingRegressor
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
    writers = min(job.ranks, number_in(settings.get("aggregators", "auto")) or files)
    figures = {
        "files": files,
        "writers": writers,
        "opens": max(files, writers),
        "writers of a file": max(1, writers / files),
        "files of a partition": files / partitions,
        "ranks of a writer": job.ranks / writers,
        "bytes in a file": job.step_bytes / files,
    }
    return found | {name: math.log2(value) for name, value in figures.items()}


def regressor(kind: Kind) -> Any:
    if kind == "mean":
        return DummyRegressor()
    if kind == "linear":
        # Several features follow from others, so plain least squares has no single answer.
        return Ridge(alpha=0.01)
    forest = ExtraTreesRegressor(n_estimators=100, random_state=0)
    return VotingRegressor([("forest", forest), ("boosted", GradientBoostingRegressor(random_state=0))])


class Model:
    """Learns the logarithm of the seconds for each byte, so that errors count in proportion at every size."""

    def __init__(self, seconds: Mapping[Configuration, float], kind: Kind = "trees") -> None:
        self._columns = DictVectorizer(sparse=False)
        table = self._columns.fit_transform(list(map(features, seconds)))
        costs = [math.log(time / configuration.job.step_bytes) for configuration, time in seconds.items()]
        self._regressor = regressor(kind).fit(table, costs)

    def seconds(self, configurations: Sequence[Configuration], optimism: float = 0) -> Numbers:
        """With `optimism`, less by so many standard deviations of the forest's trees, where they disagree."""
        table = self._columns.transform(list(map(features, configurations)))
        costs = self._regressor.predict(table)
        if optimism:
            trees = self._regressor.named_estimators_["forest"].estimators_
            costs -= optimism * np.std([tree.predict(table) for tree in trees], axis=0)
        return np.asarray(np.exp(costs) * [configuration.job.step_bytes for configuration in configurations])

    def fastest(self, configurations: Sequence[Configuration], optimism: float = 0) -> Configuration:
        return configurations[int(np.argmin(self.seconds(configurations, optimism)))]


def held_out_seconds(seconds: Mapping[Configuration, float], kind: Kind) -> Numbers:
    """For each configuration, the prediction of a model that has not seen it."""
    configurations = list(seconds)
    predicted = np.empty(len(configurations))
    for seen, unseen in KFold(FOLDS, shuffle=True, random_state=0).split(predicted):
        model = Model({configurations[i]: seconds[configurations[i]] for i in seen}, kind)
        predicted[unseen] = model.seconds([configurations[i] for i in unseen])
    return predicted
