"""What a run's figures depend on."""

import os
import platform
import re
import subprocess
from pathlib import Path


def processor():
    listing = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return name[1] if name else platform.machine()


def describe(peers):
    description = {
        "processor": processor(),
        "cores": os.cpu_count(),
        "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "system": platform.system(),
    }
    if peers:
        command = [peers / "bin" / "python", "-B", "-E", Path(__file__).parent / "peers" / "versions.py"]
        description["peers"] = subprocess.check_output(command, text=True).strip()
    return description
