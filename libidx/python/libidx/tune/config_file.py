"""Changes some keys of a configuration file, and leaves every other byte as the user wrote it."""

import json
import os
import re
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from libidx.tune.errors import TuneError

BYTE_ORDER_MARK = "\ufeff"
VALUE = r"""("[^"]*"|'[^']*'|[^\s#]+)"""


def key_text(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key, ensure_ascii=False)


def typed(value: str) -> int | str:
    return int(value) if re.fullmatch(r"[0-9]{1,18}", value) else value


def value_text(value: str) -> str:
    return json.dumps(typed(value), ensure_ascii=False)


def opens_table(line: str) -> dict[str, Any] | None:
    """For a line such as [a.b], the empty tables that it makes."""
    try:
        return tomllib.loads(line) if line.lstrip().startswith("[") else None
    except tomllib.TOMLDecodeError:
        return None


def changed_text(text: str, settings: Mapping[str, str], dataset: str | None) -> str:
    """Sets keys in the table of `dataset`, or else among the general ones."""
    expected = tomllib.loads(text)
    table = expected
    if dataset is not None:
        datasets = expected.setdefault("dataset", {})
        dataset = f"{dataset}.idx" if f"{dataset}.idx" in datasets else dataset
        table = datasets.setdefault(dataset, {})
    table |= {key: typed(value) for key, value in settings.items()}

    ending = "\r\n" if "\r\n" in text else "\n"
    lines = [line if line.endswith("\n") else line + ending for line in re.findall(r".*\n|.+", text)]
    start = 0
    if dataset is not None:
        headers: list[dict[str, Any] | None] = list(map(opens_table, lines))
        wanted: dict[str, Any] = {"dataset": {dataset: {}}}
        if wanted not in headers:
            lines += [ending] * bool(lines) + [f"[dataset.{key_text(dataset)}]{ending}"]
        start = headers.index(wanted) + 1 if wanted in headers else len(lines)
    end = next((i for i in range(start, len(lines)) if opens_table(lines[i])), len(lines))
    # Comments just before the next table are about that one.
    while end > start and (not lines[end - 1].strip() or (end < len(lines) and lines[end - 1].lstrip()[0] == "#")):
        end -= 1
    section = lines[start:end]
    for key, value in settings.items():
        set_in_section(section, key, value, ending)
    text = "".join([*lines[:start], *section, *lines[end:]])
    if tomllib.loads(text) != expected:
        raise ValueError("the keys are in a form that cannot be edited line by line")
    return text


def set_in_section(lines: list[str], key: str, value: str, ending: str) -> None:
    assignment = re.compile(rf"""(\s*["']?{re.escape(key)}["']?\s*=\s*){VALUE}""")
    for i, line in enumerate(lines):
        if match := assignment.match(line):
            lines[i] = match[1] + value_text(value) + line[match.end() :]
            return
    lines.append(f"{key_text(key)} = {value_text(value)}{ending}")


def update(path: Path, settings: Mapping[str, str], dataset: str | None) -> None:
    """Replaces the file in one step, so that a running job sees the old one or the new one. It may be absent."""
    path = path.resolve()
    try:
        old = path.read_bytes().decode() if path.exists() else ""
        mark = BYTE_ORDER_MARK if old.startswith(BYTE_ORDER_MARK) else ""
        new = mark + changed_text(old.removeprefix(mark), settings, dataset)
    except (ValueError, TypeError, AttributeError) as error:
        advice = "it must be valid TOML, with a line for each key and a [dataset.NAME] for each dataset"
        raise TuneError(f"cannot change {path}: {error}; {advice}") from error
    pending = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with pending.open("xb") as file:
            file.write(new.encode())
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, pending)
        pending.replace(path)
    finally:
        pending.unlink(missing_ok=True)
