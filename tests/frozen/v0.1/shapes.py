"""What a program that reads JSON relies on."""

import json


def json_of(text):
    """One value, or a list of those of its lines."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return [json.loads(line) for line in text.splitlines()]


def key_paths(value, path=""):
    """Lines such as ".steps[].time number", for every value inside. A null gives none."""
    if isinstance(value, dict):
        return {line for key, inner in value.items() for line in key_paths(inner, f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path or '.'} list"} | {line for inner in value for line in key_paths(inner, f"{path}[]")}
    kind = {str: "text", bool: "switch", int: "number", float: "number"}.get(type(value))
    return {f"{path} {kind}"} if kind else set()


def assert_holds(new, old, path=""):
    """`new` is `old`, but for keys that were added."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{path}.{key}"
            assert_holds(new[key], old[key], f"{path}.{key}")
    elif isinstance(old, list):
        for one, other in zip(new, old, strict=True):
            assert_holds(one, other, f"{path}[]")
    else:
        assert new == old, path
