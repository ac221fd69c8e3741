"""The top level imports on first use, so every order of imports has to work."""

import ast
import graphlib
import importlib
import subprocess
import sys
from pathlib import Path

import pytest

import skpose


def run(code):
    subprocess.run(
        [sys.executable, "-c", code], check=True, cwd=Path(__file__).parents[1]
    )


def test_any_module_can_be_the_first():
    run("""
import importlib, pkgutil, sys, skpose
for name in [module.name for module in pkgutil.iter_modules(skpose.__path__)]:
    for loaded in [key for key in sys.modules if key.split(".")[0] == "skpose"]:
        del sys.modules[loaded]
    importlib.import_module(f"skpose.{name}")
""")


def test_no_imports_go_in_a_circle():
    """Imports inside functions count too."""
    root = Path(skpose.__file__).parent
    graph = {}
    for path in root.rglob("*.py"):
        parts = path.relative_to(root.parent).with_suffix("").parts
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        graph[".".join(parts).removesuffix(".__init__")] = {
            name
            for node in nodes
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{a.name}" for a in node.names))
        }
    assert "skpose._utils._sklearn" in graph["skpose.head._cropper"]
    graphlib.TopologicalSorter(graph).prepare()


def test_only_the_opening_of_a_file_imports_the_upgrades():
    root = Path(skpose.__file__).parent
    users = {
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        if "_upgrade" not in path.parts and "_upgrade" in path.read_text("utf-8")
    }
    assert users == {"_utils/_old_modules.py", "_utils/_saving.py"}
    run("""
import pickle, sys, skpose
from skpose.datasets import make_heads
for name in dir(skpose):
    getattr(skpose, name)
heads = make_heads(3, poses=8, random_state=0)
model = skpose.PoseRegressor().fit(heads.images, heads.angles)
pickle.loads(pickle.dumps(model)).predict(heads.images)
assert "skpose._upgrade" not in sys.modules
skpose.LDE().__setstate__({"_format": 3})
assert "skpose._upgrade" in sys.modules
""")


def test_a_module_that_no_release_had_is_not_found():
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("skpose.head._absent")


def test_private_names_of_scikit_learn_come_from_one_module():
    users = {
        path.name
        for path in Path(skpose.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("sklearn")
        if any("._" in f"{node.module}.{alias.name}" for alias in node.names)
    }
    assert users == {"_sklearn.py"}


def test_modules_and_estimators_are_attributes():
    run("""
import skpose
assert skpose.LDE is skpose.embedding.LDE
assert skpose.metrics.NAN_PENALTY == 90
assert set(skpose.__all__) <= set(dir(skpose))
""")


def test_the_help_does_not_wait_for_scikit_learn():
    run("import sys, skpose.__main__; assert 'sklearn' not in sys.modules")


def test_a_photo_does_not_wait_for_what_it_never_uses():
    """Imports are lazy from Python 3.15 on. Before that, the same code just runs."""
    run("""
import sys, skpose.files
assert len(list(skpose.files.predict_files("doc/images/quickstart.png"))) == 1
unused = {"sklearn.metrics", "sklearn.pipeline", "scipy.stats"} & set(sys.modules)
assert not unused or sys.version_info < (3, 15), unused
""")


@pytest.mark.parametrize("name", ["Absent", "absent.too", "__absent__"])
def test_other_names_are_absent(name):
    assert not hasattr(skpose, name)


def test_the_first_use_may_come_from_several_threads():
    run("""
import skpose
from concurrent.futures import ThreadPoolExecutor
names = ["HeadPoseEstimator", "metrics", "LDECV", "datasets", "make_lde_pipeline"]
list(ThreadPoolExecutor(5).map(lambda name: getattr(skpose, name), names))
""")
