"""From a table with words, missing values and an ID column to a saved model."""

import numpy as np
import pandas as pd
from common import arguments, row_of_axes, save

import linlearn as ll


def stand_in(path):
    """With no table of yours, these are simulated medical costs."""
    rng, n = np.random.default_rng(0), 300
    age, smoker = rng.integers(18, 65, n), rng.random(n) < 0.3
    table = {
        "patient_id": rng.permutation(n) + 5000,
        "age": np.where(rng.random(n) < 0.05, np.nan, age),
        "smoker": np.where(smoker, "yes", "no"),
        "region": rng.choice(["north", "south", "west"], n),
        "cost": (3 * age**2 + 200 * age * smoker + rng.gamma(2, 900, n)).round(),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(table).to_csv(path, index=False)
    return path


args = arguments(__doc__, table="a table of your own, with a number to predict in its last column")
data = ll.datasets.load_table(args.table or stand_in(args.out / "costs.csv"))
ll.plots.show_data(data)
save(args.out, "table.png")

train, test = data.split()
for feature_map in (ll.Polynomial(2), None):
    model = ll.LinearRegression(feature_map=feature_map).fit(train.X, train.y)
    print(model, f"R² on the other rows: {model.score(test.X, test.y):.3f}\n", sep="\n")

weights, shares = row_of_axes(2, 4.6, 3.0)
ll.plots.weight_bars(model, train.X, ax=weights)
ll.plots.explain_prediction(model, test.X.iloc[0], ax=shares)
save(args.out, "table-weights.png")

ll.save(model, args.out / "table.npz")
row = test.X.iloc[0].to_dict()
print(f"The reloaded model predicts {ll.load(args.out / 'table.npz').predict(row):.5g} for {row}")
