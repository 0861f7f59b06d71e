"""When no line separates the classes: keep the best line, or change the features."""

import warnings

from common import arguments, row_of_axes, save

import linlearn as ll

out = arguments(__doc__).out
warnings.simplefilter("ignore", ll.ConvergenceWarning)  # expected here, and printed below

noisy = ll.datasets.make_noisy(100, noise=0.1, seed=8)
for ax, keep in zip(row_of_axes(2, 5.2), ("last", "pocket")):
    model = ll.Perceptron(epochs=100, keep=keep).fit(noisy.X, noisy.y)
    print(f"keep={keep!r}: {model.score(noisy.X, noisy.y):.0%} right")
    ll.plots.decision_boundary(model, noisy.X, noisy.y, ax=ax).set_title(f"the {keep} weights")
print(model.history_.message)
save(out, "pocket.png")

xor = ll.datasets.make_xor(100)
models = {
    "XOR: the pocket's line": ll.Perceptron(keep="pocket"),
    "with x0², x0·x1 and x1²": ll.Perceptron(feature_map=ll.Polynomial(2)),
}
for ax, (name, model) in zip(row_of_axes(2, 5.2), models.items()):
    print(f"{name}: {model.fit(xor.X, xor.y).score(xor.X, xor.y):.0%} right")
    ll.plots.decision_boundary(model, xor.X, xor.y, ax=ax).set_title(name)
save(out, "xor.png")
