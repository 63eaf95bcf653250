"""The shape of the imports, those inside functions and for type checking included."""

import ast
import sys
import tomllib
from graphlib import CycleError, TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# For what comes from an extra that may not be installed here.
DISTRIBUTIONS = {"PIL": ["pillow"]} | dict(packages_distributions())
# The scripts that check us against a real vLLM run in its own environment.
ELSEWHERE = {"tests": ["vllm"]}


def test_no_modules_import_one_another_in_a_circle():
    graph = grimp.build_graph("viewer", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail(" is imported by ".join(error.args[1]))


def imported_packages(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("folder", "extras"), [("viewer", ["npu"]), ("packaging", ["package", "dev"]), ("tests", ["dev", "npu"])]
)
def test_every_imported_package_is_declared(folder, extras):
    optional = [line for extra in extras for line in PROJECT["optional-dependencies"][extra]]
    declared = {canonicalize_name(Requirement(line).name) for line in [*PROJECT["dependencies"], *optional]}
    scripts = {path.stem for path in (ROOT / "packaging").glob("*.py")} if folder != "viewer" else set()
    foreign = set(imported_packages(folder)) - {
        "viewer",
        "tests",
        *scripts,
        *ELSEWHERE.get(folder, ()),
        *sys.stdlib_module_names,
    }
    undeclared = {
        package
        for package in foreign
        if declared.isdisjoint(map(canonicalize_name, DISTRIBUTIONS.get(package, [package])))
    }
    assert undeclared == set()
