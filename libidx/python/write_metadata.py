"""Writes a .dist-info folder for a package that CMake builds without pip, so that its entry points are found."""

import sys
import tomllib
from pathlib import Path


def main(pyproject: str, version: str, folder: str) -> None:
    project = tomllib.loads(Path(pyproject).read_text("utf-8"))["project"]
    metadata = ["Metadata-Version: 2.1", f"Name: {project['name']}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in project["dependencies"]]
    entry_points = []
    for group, entries in project["entry-points"].items():
        entry_points += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]

    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "METADATA").write_text("\n".join([*metadata, ""]))
    Path(folder, "entry_points.txt").write_text("\n".join([*entry_points, ""]))


if __name__ == "__main__":
    main(*sys.argv[1:])
