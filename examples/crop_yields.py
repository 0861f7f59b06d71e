"""Predict crop yields by gradient descent."""

import warnings

from common import arguments, save

import linlearn as ll

START = ll.LinearScorer(
    [[-0.2531, 1.7432, -0.3501], [0.6592, 0.7444, 1.1021]],
    [-0.0525, 0.0095],
    outputs=["mango", "lychee"],
)


def main(out, table=None):
    data = ll.datasets.load_table(table) if table else ll.datasets.load_crops()
    X, Y, start = data.X, data.y, None if table else START
    print(f"{len(X)} rows of {X.shape[1]} features. The usual tutorial steps at a rate of 1e-5:\n")

    runs = {}
    textbook = ll.LinearRegression(learning_rate=1e-5, epochs=101)
    with warnings.catch_warnings(action="ignore"):  # the warning is printed below
        try:
            print(next(textbook.steps(X, Y, init=start)), end="\n\n")
            runs["rate 1e-5"] = textbook.fit(X, Y, init=start)
            print(textbook.history_.message)
            print("\nWhy not take larger steps? At a rate of 1e-3:")
            print(ll.LinearRegression(learning_rate=1e-3).fit(X, Y, init=start).history_.message)
        except ll.DivergenceError as error:
            print(f"DivergenceError: {error}")

    print("\nThe steepest direction limits the rate, and at that rate the flattest one crawls.")
    print('learning_rate="auto" first changes coordinates so that all are equally steep:')
    model = runs['rate "auto"'] = ll.LinearRegression(solver="gd").fit(X, Y, init=start)
    print(model.history_.message, model.scorer_, sep="\n")
    if len(X) < 3 * (X.shape[1] + 1):
        print(f"Beware: {X.shape[1] + 1} numbers fitted to {len(X)} rows will fit almost anything.")
        print("That is overfitting: a low loss here says little about a new row.")
    ll.plots.loss_curve(runs)
    save(out, "crops.png")


if __name__ == "__main__":
    main(
        **vars(arguments(__doc__, table="a table of your own, with its target in the last column"))
    )
