import os
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import settings

import linlearn as ll

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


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


@pytest.fixture(autouse=True)
def close_figures():
    import matplotlib.pyplot as plt

    yield
    plt.close("all")


def noisy_classes(n, d, classes, seed=0):
    """Overlapping classes, on columns of very different scale and offset."""
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(n, d))
    y = (Z @ rng.normal(size=(d, classes)) * 2 / d**0.5 + rng.gumbel(size=(n, classes))).argmax(1)
    return Z * np.geomspace(0.1, 50, d) + rng.normal(size=d) * 5, y
