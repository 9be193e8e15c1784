"""How the commands speak to the user."""

import sys

PROGRAM = "libidx.tune"


class TuneError(Exception):
    """Its message is one line that names the cause and what to do."""


def say(message: str) -> None:
    """Progress and warnings. Standard output is for results."""
    print(f"{PROGRAM}: {message}", file=sys.stderr, flush=True)
