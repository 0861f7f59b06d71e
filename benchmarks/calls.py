"""Everything that is not `fit`: predictions, steps, streams, files, plots and cold starts."""

import gzip
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import joblib
import numpy as np
import pandas as pd
import peers
from harness import DATA, Row, extra_megabytes, installed, pictures, race, seconds, table
from PIL import Image
from sklearn import datasets, linear_model

import linlearn as ll


def predictions():
    X, y = table(2000, 20, 3)
    frame = pd.DataFrame(X).add_prefix("c")
    yield from _predictions("one row", X, y, X[:1], y[:1], 5)
    yield from _predictions("DataFrame 2,000 × 20", frame, y, frame, y)
    yield from _predictions("1e6 × 20", X, y, *table(10**6, 20, 3))
    X, y = pictures("mnist")
    yield from _predictions("MNIST uint8", X[:500], y[:500], X, y, 3)
    model = ll.Perceptron().fit(X[:500], y[:500])
    used = extra_megabytes(lambda: model.predict(X))
    yield Row("extra memory of predict, MNIST uint8", used, "X itself", X.nbytes / 1e6, 10, "MB")
    floor = {"bare W * x": lambda: model.coef_ * X[:200, None]}
    yield race("explain, 200 digits", lambda: model.explain(X[:200]), floor, 0.8)


def _predictions(work, X_fit, y_fit, X, y, target=None):
    ours = ll.LogisticRegression().fit(X_fit, y_fit)
    theirs = linear_model.LogisticRegression().fit(X_fit, y_fit)
    for name, data in (("predict", (X,)), ("predict_proba", (X,)), ("score", (X, y))):
        mine, peer = (lambda f=getattr(m, name), a=data: f(*a) for m in (ours, theirs))  # noqa: B008
        yield race(f"{name}, {work}", mine, {"scikit-learn": peer}, target)
        target = None


def streams():
    X, y = table(50_000, 30, 3, correlated=False)
    for ours, theirs in [
        (ll.Perceptron, lambda: linear_model.Perceptron(shuffle=False)),
        (ll.LogisticRegression, lambda: linear_model.SGDClassifier("log_loss")),
        (ll.LinearRegression, linear_model.SGDRegressor),
    ]:
        for size in (100, 5000):

            def stream(make, size=size, labelled=ours is not ll.LinearRegression):
                model, classes = make(), {"classes": [0, 1, 2]} if labelled else {}
                for start in range(0, 10 * size, size):
                    model.partial_fit(X[start : start + size], y[start : start + size], **classes)

            work = f"10 × partial_fit of {size:,} × 30, {ours.__name__}"
            yield race(work, lambda m=ours: stream(m), {"scikit-learn": lambda m=theirs: stream(m)})
    if installed("torch"):
        X, y = table(200, 2, correlated=False)
        model = ll.LinearRegression(learning_rate=0.01, epochs=200)
        torch = {"PyTorch": peers.torch_descent(X, y, 0.01, 200)}
        yield race("200 watched steps, 200 × 2", lambda: list(model.steps(X, y)), torch)


def files():
    with tempfile.TemporaryDirectory() as name:
        yield from _photos(Path(name))
        yield from _tables(Path(name))
        yield from _models(Path(name))
    names = sorted((DATA / "mnist").glob("*.gz"))
    floor = {"bare gzip": lambda: [gzip.decompress(name.read_bytes()) for name in names]}
    yield race("load_mnist", lambda: ll.datasets.load_mnist(DATA / "mnist"), floor, 0.8)


def _photos(folder):
    def plain(paths):
        return {"cv2 loop": lambda: [cv2.resize(cv2.imread(p), (32, 32)) for p in paths]}

    def load(root, **options):
        return lambda: ll.datasets.load_image_folder(root, **options)

    paths, cores = sorted((DATA / "animals").glob("*/*")), cv2.getNumberOfCPUs()
    work = f"load_image_folder, {len(paths)} photos"
    yield race(work, load(DATA / "animals"), plain(paths), 0.9 * cores)
    pillow = {"Pillow loop": lambda: [Image.open(p).convert("RGB").resize((32, 32)) for p in paths]}
    yield race(work, load(DATA / "animals"), pillow, 2)
    (folder / "many").mkdir()
    for copy in range(10):
        (folder / "many" / str(copy)).symlink_to((DATA / "animals").resolve())
    work, once = f"load_image_folder, {10 * len(paths):,} photos", seconds(load(DATA / "animals"))
    yield Row(
        work, seconds(load(folder / "many")), f"10 × the time of {len(paths)}", 10 * once, 0.8
    )
    result = 10 * len(paths) * 3072 / 1e6
    yield Row(
        f"memory of {work}", extra_megabytes(load(folder / "many")), "X itself", result, 0.5, "MB"
    )

    (folder / "large" / "a").mkdir(parents=True)
    photo = cv2.resize(datasets.load_sample_image("china.jpg"), (4000, 3000))
    photo = cv2.add(photo, np.random.default_rng(0).integers(0, 8, photo.shape, np.uint8))  # grain
    paths = [folder / "large" / "a" / f"{k}.jpg" for k in range(12)]
    for path in paths:
        cv2.imwrite(path, photo, [cv2.IMWRITE_JPEG_QUALITY, 92])
    yield race("12-megapixel JPEGs, reduced", load(folder / "large", reduced=True), plain(paths), 3)
    beagle = DATA / "beagle.png"
    yield race("image_to_vector", lambda: ll.image_to_vector(beagle), plain([beagle]), 0.8)


def _tables(folder):
    for n in (200, 200_000):
        path = folder / f"{n}.csv"
        pd.DataFrame(table(n, 12)[0]).add_prefix("c").round(4).to_csv(path, index=False)
        floor = {"pandas.read_csv": lambda p=path: pd.read_csv(p).to_numpy()}
        yield race(f"load_table, {n:,} × 12", lambda p=path: ll.datasets.load_table(p), floor, 0.8)


def _models(folder):
    X, y = (part[:2000] for part in pictures("mnist"))
    ours, theirs = ll.LogisticRegression().fit(X, y), linear_model.LogisticRegression().fit(X, y)
    mine, peer = folder / "model.npz", folder / "model.joblib"
    for work, model in (("with its history", ours), ("its scorer alone", ours.scorer_)):
        dump = {"joblib": lambda: joblib.dump(theirs, peer)}
        yield race(f"save a model, {work}", lambda m=model: ll.save(m, mine), dump)
        yield race(
            f"load a model, {work}", lambda: ll.load(mine), {"joblib": lambda: joblib.load(peer)}
        )


def plots():
    import matplotlib.pyplot as plt
    from sklearn.inspection import DecisionBoundaryDisplay

    def drawn(plot):
        def draw():
            plot()
            plt.savefig(io.BytesIO())
            plt.close("all")

        return draw

    data = ll.datasets.make_noisy(60_000)
    X, y, model = data.X, data.y, ll.LogisticRegression().fit(data.X, data.y)
    boundary = drawn(lambda: ll.plots.decision_boundary(model, X, y))
    display = DecisionBoundaryDisplay.from_estimator
    peer = drawn(lambda: display(model, X, response_method="predict").ax_.scatter(*X.T, c=y))
    yield race("decision_boundary, 60,000 points", boundary, {"scikit-learn": peer})
    digits, labels = pictures("mnist")
    softmax = ll.LogisticRegression().fit(digits[:2000], labels[:2000])
    line, x = ll.LinearRegression(learning_rate=0.02, epochs=100), X[:, :1]
    line.fit(x, y)
    for name, arguments in {
        "loss_curve": (softmax,),
        "weight_maps": (softmax,),
        "explain_prediction": (softmax, digits[0]),
        "worst_mistakes": (softmax, digits, labels),
        "confusion_matrix": (softmax, digits, labels),
        "loss_surface": (line, x, y),
        "fit_line": (line, x, y),
        "predicted_against_true": (line, x, y),
        "residuals": (line, x, y),
    }.items():
        plot = drawn(lambda f=getattr(ll.plots, name), a=arguments: f(*a))  # noqa: B008
        yield Row(f"{name}, 60,000 samples", seconds(plot), "the limit", 2.0)
    with tempfile.TemporaryDirectory() as folder:
        for name, arguments in {
            "animate_perceptron": (ll.Perceptron(epochs=20), X[:100], y[:100]),
            "animate_descent": (line, x[:100], y[:100]),
            "animate_weights": (ll.Perceptron(epochs=1), digits[:1000], labels[:1000]),
        }.items():

            def save(animate=getattr(ll.plots, name), arguments=arguments):  # noqa: B008
                animate(*arguments, frames=100).save(Path(folder) / "film.gif")

            yield Row(f"{name}, 100 frames to GIF", seconds(save), "the limit", 10.0)


def starts():
    """Whole processes, from launch to exit."""

    def process(code, **environment):
        command = [sys.executable, "-W", "ignore", "-c", code]
        return lambda: subprocess.run(command, check=True, env=os.environ | environment)

    numpy = seconds(process("import numpy"))
    yield Row("import linlearn", seconds(process("import linlearn")), "NumPy + 0.2 s", numpy + 0.2)
    photo = repr(str(DATA / "beagle.png"))
    ours = "import linlearn as ll; scorer = ll.LinearScorer.random([*'abc'], 3072); "
    ours += f"scorer.predict(ll.image_to_vector({photo}))"
    bare = "import numpy, cv2; W = numpy.random.randn(3, 3072); "
    bare += f"W @ cv2.resize(cv2.imread({photo}), (32, 32)).ravel()"
    yield race(
        "import and score a picture", process(ours), {"NumPy and OpenCV": process(bare)}, 1 / 1.5
    )
    for name, model, theirs, compiles in [
        ("Perceptron", "Perceptron()", "Perceptron()", True),
        ("LinearRegression", "LinearRegression()", "LinearRegression()", False),
        ("LogisticRegression", "LogisticRegression()", "LogisticRegression()", False),
        ("lasso", "LinearRegression(l1=0.2)", "Lasso(0.1)", True),
    ]:
        fit = "fit([[0.0, 1], [1, 0], [2, 2]], [0, 1, 1])"
        peer = {"scikit-learn": process(f"import sklearn.linear_model as m; m.{theirs}.{fit}")}
        ours = f"import linlearn as ll; ll.{model}.{fit}"
        yield race(f"import and fit a {name}", process(ours), peer, 1)
        if compiles:
            with tempfile.TemporaryDirectory() as empty:
                cold = seconds(process(ours, NUMBA_CACHE_DIR=empty), once=True)
            work = f"the first {name} after installing, which compiles"
            yield Row(work, cold, "scikit-learn", seconds(peer["scikit-learn"]))
