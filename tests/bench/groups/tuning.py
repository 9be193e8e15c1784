"""How near tuning comes to the best options. tune_experiment.py has the method, and a third storage."""

import shutil

from results import Row, amount


def suggestions(bench):
    directory = bench.directory / "tune"
    shutil.rmtree(directory, ignore_errors=True)
    for storage in ("plain",) if bench.quick else ("plain", "slow-share"):
        flags = ("--storage", storage, "--quarters", bench.turns(10))
        found = bench.measure("tune_experiment.py", bench.programs / "tune_bench", directory, *flags)
        yield Row(f"Tuned over best time, {storage}", found[f"{storage}_suggested"], "", aim=1.1)
        yield amount("The same for an exhaustive sweep", found[f"{storage}_exhaustive"][0], "")
    shutil.rmtree(directory)
