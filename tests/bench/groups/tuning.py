"""How near tuning comes to the best options. tune_experiment.py has the method, and two more storages."""

from results import Row, amount


def suggestions(bench):
    # Two exhaustive sweeps have no quick form.
    if bench.quick:
        return
    directory = bench.scratch / "tune"
    found = bench.measure("tune_experiment.py", bench.programs / "tune_bench", directory, "--storage", "slow-share")
    yield Row("Tuned over best time, files slow to share", found["slow-share_suggested"], "", aim=1.1)
    yield Row("The same among configurations held out", found["slow-share_suggested_held_out"], "")
    yield amount("The same for an exhaustive sweep", found["slow-share_exhaustive"][0], "")
