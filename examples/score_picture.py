"""Score a picture with W·x + b.

The lesson follows Rosebrock, Deep Learning for Computer Vision with Python.
"""

from common import arguments, row_of_axes, sample_photo, save

import linlearn as ll


def main(out, picture=None):
    picture = picture or sample_photo()
    labels = ["dog", "cat", "panda"]
    x = ll.image_to_vector(picture, size=(32, 32))
    print(f"{picture.name}, shrunk to 32 × 32, is a vector x of {len(x):,} numbers.")

    scorer = ll.LinearScorer.random(labels, len(x), seed=1)
    print("W has a row of weights for each label. W·x + b gives each label a score:")
    for label, score in zip(labels, scorer.scores(x)):
        print(f"  {label:>5}: {score:9.2f}")
    print(f"The highest wins: {scorer.predict(x)}.")

    other = ll.LinearScorer.random(labels, len(x), seed=2020)
    scores = ", ".join(f"{score:.2f}" for score in other.scores(x))
    print(f"But W is random, so that is luck. Seed 2020 gives {scores}: {other.predict(x)}.")
    print("Learning means choosing W and b so that the right label wins.")

    labelled, *panels = row_of_axes(4, 2.9, 2.7)
    ll.plots.show_picture(ll.draw_label(picture, scorer.predict(x)), ax=labelled)
    ll.plots.explain_prediction(scorer, x, ax=panels)
    save(out, "scorer.png")


if __name__ == "__main__":
    main(**vars(arguments(__doc__, picture="a picture of your own")))
