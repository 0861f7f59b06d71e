"""Which features earn their place? The lasso's path, and ridge regression's beside it."""

from common import arguments, save
from sklearn.datasets import load_diabetes

import linlearn as ll

args = arguments(__doc__, table="a table of your own, with a number to predict in its last column")
if args.table:
    data = ll.datasets.load_table(args.table)
    X, y = data.X, data.y
else:
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)

for name, settings in (("lasso", {"l1": "cv"}), ("ridge", {"l2": "cv"})):
    model = ll.LinearRegression(**settings).fit(X, y)
    print(model, model.history_.message, sep="\n")
    ll.plots.penalty_path(model)
    save(args.out, f"{name}-path.png")

print("The first sweep of coordinate descent, at a fixed strength:")
print(next(ll.LinearRegression(l1=10, feature_map=ll.Standardize()).steps(X, y)))
