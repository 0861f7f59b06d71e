"""Reading and writing files, and cold starts."""

import gzip
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import joblib
import numpy as np
import pandas as pd
from data import DATA, pictures, table
from harness import Race, Row, extra_megabytes, seconds
from PIL import Image
from sklearn import datasets, linear_model

import linlearn as ll


def files():
    with tempfile.TemporaryDirectory() as name:
        yield from _photos(Path(name))
        yield from _tables(Path(name))
        yield from _models(Path(name))
    names = sorted((DATA / "mnist").glob("*.gz"))
    floor = {"bare gzip": lambda: [gzip.decompress(name.read_bytes()) for name in names]}
    yield Race("load_mnist", lambda: ll.datasets.load_mnist(DATA / "mnist"), floor)


def _photos(folder):
    def plain(paths):
        return {"cv2 loop": lambda: [cv2.resize(cv2.imread(p), (32, 32)) for p in paths]}

    def load(root, **options):
        return lambda: ll.datasets.load_image_folder(root, **options)

    paths = sorted((DATA / "animals").glob("*/*"))
    work = f"load_image_folder, {len(paths)} photos"
    yield (once := Race(work, load(DATA / "animals"), plain(paths)).run())
    pillow = seconds(lambda: [Image.open(p).convert("RGB").resize((32, 32)) for p in paths])
    yield Row(work, once.ours, "Pillow loop", pillow)
    (folder / "many").mkdir()
    for copy in range(10):
        (folder / "many" / str(copy)).symlink_to((DATA / "animals").resolve())
    work = f"load_image_folder, {10 * len(paths):,} photos"
    yield Row(
        work, seconds(load(folder / "many")), f"10 × the time of {len(paths)}", 10 * once.ours
    )
    result = 10 * len(paths) * 3072 / 1e6
    yield Row(f"memory of {work}", extra_megabytes(load(folder / "many")), "X itself", result, "MB")

    (folder / "large" / "a").mkdir(parents=True)
    photo = cv2.resize(datasets.load_sample_image("china.jpg"), (4000, 3000))
    photo = cv2.add(photo, np.random.default_rng(0).integers(0, 8, photo.shape, np.uint8))  # grain
    paths = [folder / "large" / "a" / f"{k}.jpg" for k in range(12)]
    for path in paths:
        cv2.imwrite(path, photo, [cv2.IMWRITE_JPEG_QUALITY, 92])
    yield Race("12-megapixel JPEGs, reduced", load(folder / "large", reduced=True), plain(paths))
    beagle = DATA / "beagle.png"
    yield Race("image_to_vector", lambda: ll.image_to_vector(beagle), plain([beagle]))


def _tables(folder):
    def race(name, path):
        floor = {"pandas.read_csv": lambda: pd.read_csv(path)}
        return Race(f"load_table, {name}", lambda: ll.datasets.load_table(path), floor)

    for n in (200, 200_000):
        path = folder / f"{n}.csv"
        pd.DataFrame(table(n, 12)[0]).add_prefix("c").round(4).to_csv(path, index=False)
        yield race(f"{n:,} × 12", path)
    yield race("adult", DATA / "tables" / "adult-train.csv")


def _models(folder):
    X, y = (part[:2000] for part in pictures("mnist"))
    ours, theirs = ll.LogisticRegression().fit(X, y), linear_model.LogisticRegression().fit(X, y)
    mine, peer = folder / "model.npz", folder / "model.joblib"
    for work, model in (("with its history", ours), ("its scorer alone", ours.scorer_)):
        dump = {"joblib": lambda: joblib.dump(theirs, peer)}
        yield Race(f"save a model, {work}", lambda m=model: ll.save(m, mine), dump)
        yield Race(
            f"load a model, {work}", lambda: ll.load(mine), {"joblib": lambda: joblib.load(peer)}
        )


def starts():
    """Whole processes, from launch to exit."""

    def process(code, **environment):
        command = [sys.executable, "-W", "ignore", "-c", code]
        return lambda: subprocess.run(command, check=True, env=os.environ | environment)

    yield Row("import linlearn", seconds(process("import linlearn")))
    photo = repr(str(DATA / "beagle.png"))
    ours = "import linlearn as ll; scorer = ll.LinearScorer.random([*'abc'], 3072); "
    ours += f"scorer.predict(ll.image_to_vector({photo}))"
    bare = "import numpy, cv2; W = numpy.random.randn(3, 3072); "
    bare += f"W @ cv2.resize(cv2.imread({photo}), (32, 32)).ravel()"
    yield Race("import and score a picture", process(ours), {"NumPy and OpenCV": process(bare)})
    for name, model, theirs, compiles in [
        ("Perceptron", "Perceptron()", "Perceptron()", True),
        ("LinearRegression", "LinearRegression()", "LinearRegression()", False),
        ("LogisticRegression", "LogisticRegression()", "LogisticRegression()", False),
        ("lasso", "LinearRegression(l1=0.2)", "Lasso(0.1)", True),
        ("hinge", "LinearSVM('hinge')", "SGDClassifier()", True),
    ]:
        fit = "fit([[k * j % 7 for j in range(20)] for k in range(200)], [0, 1] * 100)"
        peer = {"scikit-learn": process(f"import sklearn.linear_model as m; m.{theirs}.{fit}")}
        ours = f"import linlearn as ll; ll.{model}.{fit}"
        yield (warm := Race(f"import and fit a {name}", process(ours), peer).run())
        if compiles:
            with tempfile.TemporaryDirectory() as empty:
                cold = seconds(process(ours, NUMBA_CACHE_DIR=empty), once=True)
            work = f"the first {name} after installing, which compiles"
            yield Row(work, cold, warm.peer, warm.theirs)
