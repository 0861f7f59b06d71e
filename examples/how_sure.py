"""How sure is a line? Its standard errors, its bands, and what a few wild targets do to it."""

import numpy as np
from common import arguments, row_of_axes, save
from sklearn.datasets import load_diabetes

import linlearn as ll

args = arguments(__doc__)
patients = load_diabetes(as_frame=True, scaled=False)
X, y = patients.data[["bmi"]][:40], patients.target[:40].rename("progression")
report = ll.summary(ll.LinearRegression().fit(X, y), X, y)
print(report)
ll.plots.fit_line(report, X, y)
save(args.out, "bands.png")

x = np.linspace(0, 10, 40)[:, None]
wild = 2 * x[:, 0] + np.random.default_rng(0).normal(size=40)
wild[[1, 3, 6, 8]] += 40
for ax, loss in zip(row_of_axes(3, 3.4, 3.0), ("squared", "huber", "absolute")):
    model = ll.LinearRegression(loss=loss).fit(x, wild)
    ll.plots.fit_line(model, x, wild, ax=ax).set_title(f"{loss}: slope {model.coef_[0]:.2f}")
save(args.out, "robust.png")
