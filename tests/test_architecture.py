"""Imports point down, and heavy libraries stay in their place."""

import ast
import importlib.util
import re
import subprocess
import sys

import pytest
from conftest import ROOT

SOURCE = ROOT / "src" / "linlearn"
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
# The first cell of each row in the page's table of the layout, from the top down.
CELLS = re.findall(r"^\| (.*?) \|", PAGE.split("| in `src/linlearn`")[1].split("\n\n")[0], re.M)
LAYERS = [re.findall(r"`(\w+)(?:/|\.py)`", cell) for cell in CELLS]
HEIGHT = {name: -depth for depth, layer in enumerate(LAYERS) for name in layer}
ONLY_IN = {"matplotlib": ("plots/",), "numba": ("core/compiling",), "cv2": ("features/",)}
ONLY_IN |= {"pickle": (), "joblib": ()}


def imports(path):
    package = ".".join(path.relative_to(SOURCE.parent).parent.parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def test_the_page_lists_every_chapter_and_folder_and_names_real_files():
    assert set(HEIGHT) == {path.stem for path in SOURCE.iterdir() if path.name[0] != "_"} - {"py"}
    for name in re.findall(r"`(\w+/\w+\.pyi?)`", PAGE):
        assert (SOURCE / name).exists() or (ROOT / name).exists()


@pytest.mark.parametrize(
    "name", sorted(p.relative_to(SOURCE).as_posix() for p in SOURCE.rglob("*.py"))
)
def test_imports_point_down(name):
    own = name.removesuffix(".py").split("/")[0]
    for top, *rest in (imported.split(".") for imported in imports(SOURCE / name)):
        assert name.startswith(ONLY_IN.get(top, ""))
        if top == "linlearn" and rest:
            assert rest[0] == own or HEIGHT[rest[0]] < HEIGHT[own]


@pytest.mark.parametrize(
    ("code", "unloaded"),
    [
        ("", "numpy"),
        ("ll.LinearScorer([1, 1, 1], 0).predict(ll.image_to_vector([[9]], (1, 1)))", "scipy numba"),
        ("ll.LogisticRegression().fit([[0], [1]], [0, 1]).predict([[2]])", "cv2 numba"),
        ("ll.load, ll.Perceptron", "scipy numba"),
        ("ll.Perceptron().fit([[0], [1]], [0, 1])", "cv2"),
    ],
)
def test_only_what_is_used_is_imported(code, unloaded):
    code = f"import sys, linlearn as ll\n{code}\nprint(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {*unloaded.split(), "sklearn", "matplotlib", "pandas"} & set(loaded)
