"""Train on a folder of photos, such as dogs, cats and pandas; save, reload, and label a new one."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from common import arguments, sample_photo, save

import linlearn as ll


def stand_in(folder):
    """With no photos of yours, the classes are patches of two sample photos."""
    rng = np.random.default_rng(0)
    for name in ("china", "flower"):
        photo = ll.read_image(sample_photo(name))
        (folder / name).mkdir()
        for k, (top, left) in enumerate(rng.integers(0, (220, 440), (40, 2))):
            cv2.imwrite(folder / name / f"{k}.png", photo[top : top + 200, left : left + 200])
    return folder


args = arguments(__doc__, folder="one subfolder for each class", picture="a new picture to label")
with tempfile.TemporaryDirectory() as scratch:
    data = ll.datasets.load_image_folder(args.folder or stand_in(Path(scratch)), size=(32, 32))
    train, test = data.split()
    model = ll.LogisticRegression().fit(train.X, train.y)
    print(
        f"Trained on {len(train)} pictures; {model.score(test.X, test.y):.0%} of the others right."
    )
    print(pd.crosstab(test.y, model.predict(test.X), rownames=["true"], colnames=["predicted"]))
    ll.plots.confusion_matrix(model, test.X, test.y)
    save(args.out, "confusion.png")
    ll.plots.weight_maps(model)
    save(args.out, "colour-weights.png")

    model = ll.LogisticRegression(feature_map=ll.HOG() + ll.ColorHistogram()).fit(train.X, train.y)
    print(f"With edges and colours in place of pixels: {model.score(test.X, test.y):.0%} right.")
    ll.plots.weight_maps(model)
    save(args.out, "edge-weights.png")

    ll.save(model, args.out / "photos.npz")
    loaded = ll.load(args.out / "photos.npz")
    picture = args.picture or test.paths[0]
    print(f"The reloaded model labels {picture.name}: {loaded.predict(picture)}")
