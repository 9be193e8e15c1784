"""Chooses a writer's options from the log of its commits. See `python -m libidx.tune --help`."""
