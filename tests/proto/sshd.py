"""A real sshd on loopback, with keys, a configuration and an account of its own."""

import os
import secrets
import shutil
import socket
import subprocess
from pathlib import Path

from support.programs import run, stop, wait_until


def make_key(path):
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path)
    return path.with_suffix(".pub").read_text()


class Sshd:
    """Lets the account "scientist", whose home is `home`, log in with `self.key`. `settings` override the defaults."""

    def __init__(self, folder, home, *settings):
        folder.mkdir()
        self.folder = folder
        self.key = folder / "user_key"
        self.password = secrets.token_hex(16) + " $x\\'"
        self.known_hosts = folder / "known_hosts"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "authorized_keys").write_text(make_key(self.key))
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {make_key(folder / 'host_key')}")
        (folder / "password").write_text(self.password)
        self._environment = os.environ | {
            "LD_PRELOAD": str(Path(os.environ["IDX_TEST_BIN_DIR"]) / "libsshd_account.so"),
            "ACCOUNT_HOME": str(home),
            "ACCOUNT_PASSWORD_HASH": run("openssl", "passwd", "-6", "-in", folder / "password").stdout.strip(),
        }
        defaults = [
            f"ListenAddress 127.0.0.1:{self.port}",
            f"HostKey {folder / 'host_key'}",
            f"AuthorizedKeysFile {folder / 'authorized_keys'}",
            f"SetEnv PATH={home / 'bin'}:/usr/bin:/bin",
            "AuthenticationMethods publickey",
            "PidFile none",
            "StrictModes no",
            "PerSourcePenalties no",
            "LogLevel VERBOSE",
        ]
        (folder / "sshd_config").write_text("\n".join([*settings, *defaults, ""]))
        self.start()

    def start(self):
        starts = self.count("Server listening")
        command = [shutil.which("sshd"), "-D", "-f", self.folder / "sshd_config", "-E", self.folder / "log"]
        self.process = subprocess.Popen(command, env=self._environment, stdin=subprocess.DEVNULL)
        wait_until(lambda: self.count("Server listening") > starts or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()

    def stop(self):
        """Ends the sessions too, as a network that fails does."""
        if self.process.poll() is not None:
            return
        sessions = descendants(self.process.pid)
        stop(self.process)
        run("sh", "-c", 'kill "$@"', "sh", *sessions, status=None)

    def log(self):
        log = self.folder / "log"
        return log.read_text() if log.exists() else ""

    def count(self, text):
        return self.log().count(text)

    def connections(self):
        return self.count("Connection from ")

    def logins(self):
        return self.log().count("\nAccepted publickey for") + self.log().count("\nAccepted password for")

    def client_config(self, alias, *settings):
        """The lines of an ssh_config that make `alias` this host."""
        defaults = [
            "HostName 127.0.0.1",
            f"Port {self.port}",
            "User scientist",
            f"IdentityFile {self.key}",
            "IdentitiesOnly yes",
            "IdentityAgent none",
            f"UserKnownHostsFile {self.known_hosts}",
            "GlobalKnownHostsFile /dev/null",
        ]
        return "\n  ".join([f"Host {alias}", *settings, *defaults]) + "\n"


def processes(part):
    """For each process, the text of its file `part` in /proc."""
    found = {}
    for path in Path("/proc").glob(f"[0-9]*/{part}"):
        try:
            found[int(path.parent.name)] = path.read_text(errors="replace")
        except OSError:
            continue  # It has just ended.
    return found


def descendants(ancestor):
    parents = {pid: int(text.rpartition(")")[2].split()[1]) for pid, text in processes("stat").items() if text}
    family = [ancestor]
    for member in family:
        family += [pid for pid, parent in parents.items() if parent == member]
    return family[1:]
