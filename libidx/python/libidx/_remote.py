"""Datasets on an idx-server. The client is an optional module, since it needs gRPC."""

import functools
import getpass
import importlib.metadata
import json
import os
import sys
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, Self, TypeAlias

from libidx import _core
from libidx._array import Policy
from libidx._dataset import Dataset
from libidx._errors import CancelledError, UnavailableError, UnsupportedError
from libidx._types import Damaged, Missing, Path

Question: TypeAlias = Literal["secret", "confirmation", "notice"]
Ask: TypeAlias = Callable[[Question, str], str | None]


class Client(Protocol):
    """What the entry point "libidx.clients" makes of a connection file, ssh's destination and configuration, and
    whether ssh's questions are to be kept for `answer`."""

    def try_to_connect(self) -> bool: ...
    def answer(self, ask: Ask, /) -> bool: ...
    def open(self, name: str, /) -> _core.Source: ...
    def list(self) -> list[str]: ...
    def stats(self) -> str: ...
    def close(self) -> None: ...


def connect(
    connection_file: Path | None = None,
    *,
    ssh: str | None = None,
    ssh_config: Path | None = None,
    ask: Ask | None = None,
) -> "Connection":
    """Connects to the idx-server that wrote `connection_file`, or to the newest one in ~/.idx.

    With `ssh`, a login node as [USER@]HOST, the file lies on that host. ssh asks for passwords and codes on the
    terminal, or in a notebook below the cell. `ask(kind, text)` takes the questions instead, and gives the answer, or
    None to cancel. A "confirmation" is answered with "yes", and a "notice" needs no answer.
    """
    file = os.fspath(connection_file or "")
    if file and not ssh:
        file = os.path.abspath(os.path.expanduser(file))
    config = os.path.abspath(os.path.expanduser(ssh_config)) if ssh_config else ""
    # A kernel's terminal, if it has one, is that of the notebook's server, where nobody looks.
    connection = Connection(file, ssh or "", config, ask or (ask_user if "ipykernel" in sys.modules else None))
    try:
        connection._connected()
    except BaseException:
        connection.close()
        raise
    return connection


def ask_user(kind: Question, text: str) -> str | None:
    if kind == "notice":
        print(text, file=sys.stderr)
        return None
    return getpass.getpass(text) if kind == "secret" else input(text)


@functools.cache
def client_type() -> tuple[Callable[[str, str, str, bool], Client], int]:
    """With the process that loaded it."""
    try:
        return importlib.metadata.entry_points(group="libidx.clients")["grpc"].load(), os.getpid()
    except (KeyError, ModuleNotFoundError):
        raise UnsupportedError(
            "libidx was installed without its client; install gRPC, protobuf and zstd (Debian: libgrpc++-dev "
            "protobuf-compiler-grpc libprotobuf-dev libzstd-dev; conda: libgrpc zstd), and then libidx again"
        ) from None


class Connection:
    """A server's datasets, by their names. `connect` gives one. If the connection is lost, it is made again."""

    def __init__(self, file: str, ssh: str, ssh_config: str, ask: Ask | None) -> None:
        make_client, self._process = client_type()
        self._check_process()
        self._address = (file, ssh, ssh_config)
        self._ask = ask
        self._lock = threading.RLock()
        self._client = make_client(file, ssh, ssh_config, ask is not None)
        self._closing = weakref.finalize(self, close_client, self._client, self._process)

    def list(self) -> list[str]:
        """The names of the datasets that the server has now."""
        return self._connected().list()

    def open(
        self, name: str, *, missing: Missing = "automatic", damaged: Damaged = "error", rate: float = 0
    ) -> Dataset:
        """As `libidx.open`, for the header at the path `name` below the server's root."""
        return Dataset(Served(self, name), Policy(missing, damaged, rate))

    def __getitem__(self, name: str) -> Dataset:
        return self.open(name)

    def stats(self) -> dict[str, Any]:
        """The server's uptime and clients, and each rank's work."""
        return dict(json.loads(self._connected().stats()))

    def close(self) -> None:
        """Ends the connection and its ssh, for its datasets too. Otherwise it ends with the last of them."""
        self._closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __str__(self) -> str:
        file, ssh, _ = self._address
        return (f"{ssh}:" if ssh else "") + (file or "~/.idx")

    def __repr__(self) -> str:
        return f"<libidx.Connection {self}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return shared_connection, self._address

    def _check_process(self) -> None:
        if self._process != os.getpid():
            raise UnsupportedError("gRPC does not survive a fork; start the processes by 'spawn' or 'forkserver'")

    def _answer_ssh(self) -> bool:
        with self._lock:
            return self._ask is not None and self._client.answer(self._ask)

    def _connected(self) -> Client:
        self._check_process()
        if not self._closing.alive:
            raise CancelledError("the connection was closed")
        with self._lock:
            has_answered = False
            while True:
                try:
                    if self._client.try_to_connect():
                        return self._client
                except UnavailableError:
                    # The attempt's patience may have run out while the user was typing.
                    if not has_answered:
                        raise
                    has_answered = False
                has_answered |= self._answer_ssh()


def close_client(client: Client, process: int) -> None:
    # A forked child has none of the client's threads, and would wait for them for ever.
    if process == os.getpid():
        client.close()


@functools.cache
def shared_connection(file: str, ssh: str, ssh_config: str) -> Connection:
    """A worker unpickles an array for each task, and must not log in for each."""
    return Connection(file, ssh, ssh_config, None)


@dataclass
class Served:
    connection: Connection
    name: str
    opened: _core.Source | None = None

    @property
    def source(self) -> _core.Source:
        client = self.connection._connected()
        self.opened = self.opened or client.open(self.name)
        return self.opened

    def attend(self) -> None:
        self.connection._answer_ssh()

    def __str__(self) -> str:
        return f"{self.name} on {self.connection}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Served, (self.connection, self.name)
