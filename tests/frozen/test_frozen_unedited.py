"""What users rely on is frozen, as inputs and as the tests that read them. If one of those fails, mend the product.

SHA256SUMS lists the frozen files, and the formatters and linters pass over them. Never change or remove a line there.
To freeze more, add files, in a new folder for a new release, and append their lines:

    sha256sum tests/frozen/v0.2/FILE >> tests/frozen/SHA256SUMS
"""

import hashlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FROZEN = [
    "tests/frozen/v*/**/*",
    "tests/libidx/frozen/*.py",
    "tests/libidx/frozen/v*/**/*",
    "tests/viewer/frozen_state/*",
]
LINES = [line.split("  ", 1) for line in (ROOT / "tests/frozen/SHA256SUMS").read_text().splitlines()]


def test_no_frozen_file_has_changed():
    changed = [name for digest, name in LINES if hashlib.sha256((ROOT / name).read_bytes()).hexdigest() != digest]
    assert not changed, "restore these files; to test something new, add another beside them"


def test_every_frozen_file_is_listed():
    paths = [path.relative_to(ROOT) for pattern in FROZEN for path in ROOT.glob(pattern) if path.is_file()]
    names = {path.as_posix() for path in paths if "__pycache__" not in path.parts and path.name != ".DS_Store"}
    assert names == {name for _, name in LINES}
