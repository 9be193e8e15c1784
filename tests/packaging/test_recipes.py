"""The recipes and the manual stay in step with the build, which the tests cannot afford to run through each of them."""

import os
import re
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
CONDA = (CHECKOUT / "packaging/conda/recipe.yaml").read_text()
SPACK = (CHECKOUT / "packaging/spack/spack_repo/libidx/packages/libidx/package.py").read_text()
MANUAL = (CHECKOUT / "docs/installing.md").read_text()
OPTIONS = set(re.findall(r"option\((IDX_\w+)", (CHECKOUT / "CMakeLists.txt").read_text()))


def test_the_conda_recipe_has_this_version_and_only_options_that_exist():
    assert f"\n  version: {os.environ['IDX_VERSION']}\n" in CONDA
    assert set() < set(re.findall(r"-D(IDX_\w+)", CONDA)) <= OPTIONS


def test_spack_has_a_variant_for_each_part():
    parts = {option.split("_", 2)[2].lower() for option in OPTIONS - {"IDX_BUILD_TESTS", "IDX_WARNINGS_AS_ERRORS"}}
    assert set(re.findall(r'variant\("(\w+)"', SPACK)) == parts


def test_the_manual_has_each_option():
    assert set(re.findall(r"^\| `(IDX_\w+)`", MANUAL, re.MULTILINE)) == OPTIONS


def test_the_debian_command_has_every_package_that_configuring_asks_for():
    script = (CHECKOUT / "packaging/cmake/dependencies.cmake").read_text()
    lists = re.findall(r'^idx_find\w*\(\w+ "?([^" ]+)', script, re.MULTILINE)
    command = re.search(r"apt-get install (.*?[^\\])\n", MANUAL, re.DOTALL)[1]
    assert set() < {name for names in lists for name in names.split(";")} <= set(command.split())
