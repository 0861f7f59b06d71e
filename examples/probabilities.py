"""From scores to probabilities, and from probabilities to a decision."""

from common import arguments, row_of_axes, save
from sklearn.datasets import load_breast_cancer

import linlearn as ll

args = arguments(__doc__)
tumours = load_breast_cancer(as_frame=True)
X, y = tumours.data[["mean texture", "mean radius"]], tumours.target_names[tumours.target]
train, test = ll.datasets.Dataset(X, y).split(test=0.4)
radius = train.X[["mean radius"]]

left, right = row_of_axes(2, 5.2)
ll.plots.fit_line(ll.LogisticRegression().fit(radius, train.y), radius, train.y, ax=left)
model = ll.LogisticRegression().fit(train.X, train.y)
ll.plots.decision_boundary(model, train.X, train.y, ax=right)
save(args.out, "probabilities.png")

print(f"At a threshold of ½, {model.score(test.X, test.y):.0%} of the other tumours are right.")
ll.plots.threshold_curves(model, test.X, test.y, threshold=0.2)
save(args.out, "thresholds.png")

descent = ll.LogisticRegression(learning_rate=2.0, epochs=40, feature_map=ll.Standardize())
save(args.out, "sigmoid.gif", ll.plots.animate_descent(descent, radius, train.y, frames=21))
