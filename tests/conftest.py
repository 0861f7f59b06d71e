import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image, ImageSequence

import linlearn as ll

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
# The workers inherit this. Without it, one worker's idle BLAS threads spin on the other's core.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Every test on the real data is a slow one."""
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("LINLEARN_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("The real data is absent: set LINLEARN_TEST_DATA to its folder.")
    return folder.resolve()


@pytest.fixture(scope="session")
def mnist(data):
    return ll.datasets.load_mnist(data / "mnist").split()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with the files that the docs speak of."""
    monkeypatch.chdir(tmp_path)
    for shade, name in enumerate(["photo", "photos/cat/1", "photos/cat/2", "photos/dog/1"]):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (40, 30), (60 * shade, 0, 0)).save(f"{name}.jpg")
    (tmp_path / "sales.csv").write_text("TV,radio,sales\n0,0,3\n100,0,8\n0,10,5\n100,10,10\n")
    (tmp_path / "costs.csv").write_text(
        "id,age,smoker,cost\n71,20,yes,34\n23,30,no,9\n58,40,yes,38\n12,50,no,13\n94,,no,12\n"
    )
    return tmp_path


@pytest.fixture(autouse=True)
def close_figures():
    import matplotlib.pyplot as plt

    yield
    plt.close("all")


def slow(*values):
    """One case of a parametrized test, which runs with the slow tests."""
    return pytest.param(*values, marks=pytest.mark.slow)


def seeds(count, quick):
    """So many seeds to parametrize with. All but the first few are slow tests."""
    return [k if k < quick else slow(k) for k in range(count)]


def noisy_classes(n, d, classes, seed=0):
    """Overlapping classes, on columns of very different scale and offset."""
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(n, d))
    y = (Z @ rng.normal(size=(d, classes)) * 2 / d**0.5 + rng.gumbel(size=(n, classes))).argmax(1)
    return Z * np.geomspace(0.1, 50, d) + rng.normal(size=d) * 5, y


def frames_of(path):
    """A GIF's pictures. The last must differ from the first."""
    with Image.open(path) as gif:
        frames = [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(gif)]
    assert (frames[0] != frames[-1]).any()
    return frames
