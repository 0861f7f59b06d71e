"""Write a loss, check its derivative, and train with it."""

import numpy as np
from common import arguments, row_of_axes, save

import linlearn as ll

out = arguments(__doc__).out

exponential = ll.Loss(
    value=lambda scores, signs: np.exp(-signs * scores),
    derivative=lambda scores, signs: -signs * np.exp(-signs * scores),
    name="exponential",
)
print(f"The derivative is right, to within {ll.check_gradient(exponential):.0e}.")

data = ll.datasets.make_noisy(100, margin=0.1, noise=0.05, seed=2)
model = ll.LinearClassifier(exponential).fit(data.X, data.y)
print(model, model.history_.message, sep="\n")

left, right = row_of_axes(2, 5.2)
ll.plots.compare_losses(exponential, ax=left)
ll.plots.decision_boundary(model, data.X, data.y, ax=right)
save(out, "own-loss.png")
