"""Imports point one way, and what a reader computes with needs NumPy alone."""

import ast
import graphlib
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "nnlab"
LAYERS = [  # a part may import from its own layer and those below it
    {"__main__", "cli", "book"},
    {"examples", "exercises", "project", "viz", "text", "pretrained"},
    {"train", "parallel", "nn", "compiler"},
    {"autodiff", "manual", "optim", "gradcheck", "data", "__init__"},
    {"checks", "advice", "stopping"},
]
HEIGHT = {part: -i for i, layer in enumerate(LAYERS) for part in layer}


@cache
def imported_by(path):
    """Every dotted name under nnlab that a file imports, inside functions too."""
    names = []
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path}: write the import in full"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [name for name in names if name.startswith("nnlab.")]


def test_no_part_imports_from_a_layer_above_it():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imported_by(path):
            target = name.split(".")[1]
            if HEIGHT.get(target, HEIGHT["__init__"]) > HEIGHT[part]:
                upward.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert upward == []


def test_the_graph_algorithms_know_no_engine():
    imports = imported_by(PACKAGE / "autodiff" / "graph.py")
    assert {name.split(".")[2] for name in imports} == {"active", "ordering"}


def test_the_hand_written_layers_use_no_automatic_differentiation():
    names = [n for path in PACKAGE.glob("manual/*.py") for n in imported_by(path)]
    assert {name.split(".")[1] for name in names} == {"manual", "checks"}


@pytest.mark.parametrize(
    "part", ["nn", "text", "pretrained", "viz", "exercises", "gradcheck"]
)
def test_importing_needs_numpy_alone(part):
    script = (
        "import sys, numpy.random; before = set(sys.modules)\n"
        f"import nnlab.{part}\n"
        "new = {name.partition('.')[0] for name in set(sys.modules) - before}\n"
        "print(*sorted(new - set(sys.stdlib_module_names) - {'numpy'}))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["nnlab"]


def test_no_modules_import_one_another_in_a_circle():
    files = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in PACKAGE.rglob("*.py")
    }

    def module_of(name):
        return name if name in files else module_of(name.rpartition(".")[0])

    imports = {
        module: set(map(module_of, imported_by(path))) - {module}
        for module, path in files.items()
    }
    assert "nnlab.autodiff.ordering" in imports["nnlab.autodiff.tensor"]
    graphlib.TopologicalSorter(imports).prepare()  # raises, and names the circle


def test_no_two_checks_share_a_name():
    names = [
        node.name
        for path in PACKAGE.rglob("*checks.py")
        for node in ast.parse(path.read_text(encoding="utf-8")).body
        if isinstance(node, ast.FunctionDef)
    ]
    assert [name for name, uses in Counter(names).items() if uses > 1] == []
