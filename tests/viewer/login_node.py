"""login_node.py FOLDER

Runs an sshd on loopback that is new to its client and wants a password as well as a key. Prints that password, and ends
when its input does. FOLDER gets the account's `home`, and an `ssh_config` in which the host is called "login".
"""

import sys
from pathlib import Path

from sshd import Sshd

folder = Path(sys.argv[1])
(folder / "home/.idx").mkdir(parents=True)
login = Sshd(folder / "login", folder / "home", "AuthenticationMethods publickey,password")
try:
    login.known_hosts.write_text("")
    (folder / "ssh_config").write_text(login.client_config("login"))
    print(login.password, flush=True)
    sys.stdin.read()
finally:
    login.stop()
