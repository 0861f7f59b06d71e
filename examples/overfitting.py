"""Too few samples for the features, and two cures: a penalty, and stopping early."""

import numpy as np
from common import arguments, row_of_axes, save

import linlearn as ll

out = arguments(__doc__).out
train, held_out = ll.datasets.load_digits().only(3, 8).split(test=0.7)
y = train.y.copy()
y[:12] = 11 - y[:12]  # a dozen wrong labels, as real data has
watched = {"validation": (held_out.X, held_out.y)}

strengths, curves = row_of_axes(2, 5.0)
l2s = np.geomspace(0.01, 1e5, 15)
models = [ll.LogisticRegression(l2=l2).fit(train.X, y) for l2 in l2s]
strengths.semilogx(l2s, [m.score(train.X, y) for m in models], label="training")
strengths.semilogx(l2s, [m.score(held_out.X, held_out.y) for m in models], "--", label="validation")
strengths.set(xlabel="l2", ylabel="accuracy", title="the penalty")
strengths.legend()

settings = {"l2": 0.0, "learning_rate": 1.5e-5, "epochs": 2000}
long = ll.LogisticRegression(**settings).fit(train.X, y, **watched)
ll.plots.loss_curve(long, ax=curves).set_title("training for too long")
save(out, "overfitting.png")

short = ll.LogisticRegression(**settings, patience=50).fit(train.X, y, **watched)
print(short.history_.message)
for name, model in (("2,000 epochs", long), ("stopped early", short)):
    print(f"{name}: {model.score(held_out.X, held_out.y):.1%} of the validation digits right")
