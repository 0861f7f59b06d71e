"""Watch the perceptron move a line, then try it on your own handwriting."""

import cv2
import numpy as np
from common import arguments, row_of_axes, save

import linlearn as ll

args = arguments(__doc__, picture="a 0 or a 1, in thick dark ink on white", mnist="MNIST's folder")

points = ll.datasets.make_separable(40, margin=0.05, seed=2)
film = ll.plots.animate_perceptron(ll.Perceptron(), points.X, points.y)
save(args.out, "perceptron.gif", film)

digits = ll.datasets.load_mnist(args.mnist) if args.mnist else ll.datasets.load_digits()
train, _ = digits.only(0, 1).split()
model = ll.Perceptron(order="shuffle", keep="average").fit(train.X, train.y)

# With no picture of yours, a computer's pen draws a zero.
paper = np.full((400, 400), 255, np.uint8)
picture = args.picture or cv2.ellipse(paper, (200, 200), (95, 165), 8, 0, 360, 0, 60)

# The training digits are light on dark, so invert. Averaging keeps thin strokes.
x = ll.image_to_vector(picture, digits.size, gray=True, invert=True, area=True, crop=True)
print(f"The perceptron reads a {model.predict([x])[0]}.")

original, *panels = row_of_axes(4, 2.8, 2.7)
ll.plots.show_picture(picture, "as written", ax=original)
ll.plots.explain_prediction(model, x, ax=panels)
save(args.out, "handwriting.png")
