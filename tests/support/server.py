"""Runs a real idx-server on loopback."""

import subprocess
import time
from pathlib import Path

from support.programs import command_line, run, stop


class Server:
    """`with Server(root, folder, ranks=3) as server:` serves `root`, under mpiexec if `ranks` is given.

    The connection file and the log go into `folder`.
    """

    def __init__(self, root, folder, *options, ranks=None, timeout=60):
        self.connection_file = Path(folder) / "server.json"
        self._log = Path(folder) / "server.log"
        words = command_line("idx-server", root, "--connection-file", self.connection_file, *options, ranks=ranks)
        with self._log.open("w") as log:
            self.process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + timeout
        while not self.connection_file.exists():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise AssertionError(f"idx-server did not start:\n{self.log()}")
            time.sleep(0.02)

    def log(self):
        return self._log.read_text()

    def query(self, *arguments, **options):
        """Runs idx-query, as support.programs.run does."""
        return run("idx-query", self.connection_file, *arguments, **options)

    def stop(self):
        stop(self.process)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()
