"""Imports run one way."""

import ast
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "pymetatip"
LAYERS = [
    "results",
    "engine",
    "data",
    "r",
    "borrowing",
    "prediction",
    "tipping",
    "review",
    "plots",
    "report",
    "cli",
]
# A result's methods reach its presentation, and a reader hands R objects over, only when called.
WHEN_CALLED = {"plots", "report", "r"}


def imports(path):
    """Each other subpackage that a module imports, and whether it does so at the top."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level == 2:
            for name in [node.module] if node.module else [alias.name for alias in node.names]:
                yield name, node in tree.body


def test_no_module_imports_from_a_later_layer():
    upward = [
        f"{path.relative_to(PACKAGE)} imports {name}"
        for path in PACKAGE.glob("*/*.py")
        for name, at_top in imports(path)
        if (layer := name.split(".")[0]) in LAYERS[LAYERS.index(path.parent.name) + 1 :]
        and (at_top or layer not in WHEN_CALLED)
        and name != "r.sources"  # only tells an R object from a table
    ]
    assert not upward


def test_only_the_r_layer_imports_rpy2():
    for path in PACKAGE.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        names = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
        names += [a.name for node in nodes if isinstance(node, ast.Import) for a in node.names]
        assert path.parent.name == "r" or not any(name.startswith("rpy2") for name in names), path
