"""Interrupt threaded work at random moments, and check that nothing is left behind.

python benchmarks/interrupts.py [count]

After each interrupt BLAS must have its threads back, and the next job must give its usual result.
A hang prints every thread's stack and ends the script. It needs POSIX timers.
"""

import faulthandler
import signal
import sys
import warnings

import numpy as np
from data import table
from threadpoolctl import ThreadpoolController

import linlearn as ll


def jobs():
    X, y = table(40_000, 40, 3)
    rng = np.random.default_rng(0)
    pixels, digits = rng.integers(0, 256, (5000, 400), np.uint8), rng.integers(10, size=5000)
    photos = list(rng.integers(0, 256, (64, 300, 300, 3), np.uint8))
    model = ll.LogisticRegression().fit(X, y)
    return [
        lambda: ll.LinearRegression().fit(X, y).coef_,
        lambda: ll.LogisticRegression().fit(X, y).coef_,
        lambda: ll.LinearSVM().fit(X[:300], y[:300]).coef_,
        lambda: ll.Perceptron(epochs=2).fit(pixels, digits).coef_,
        lambda: model.predict_proba(X),
        lambda: ll.images_to_matrix(photos, area=True),
    ]


def main(count):
    warnings.simplefilter("ignore", ll.ConvergenceWarning)
    work = [(job, job()) for job in jobs()]
    blas = ThreadpoolController()
    before = blas.info()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    rng = np.random.default_rng(0)
    for done in range(count):
        job, expected = work[done % len(work)]
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            # Python drops an interrupt that lands in a finaliser, so the timer repeats.
            signal.setitimer(signal.ITIMER_REAL, rng.uniform(0.001, 0.03), 1.0)
            while True:
                job()
        except KeyboardInterrupt:
            signal.setitimer(signal.ITIMER_REAL, 0)
        assert blas.info() == before, f"Interrupt {done} changed BLAS's threads."
        np.testing.assert_allclose(job(), expected, rtol=1e-9)
    threads = [library["num_threads"] for library in before]
    print(f"{count:,} interrupts: no hang, the same results, and BLAS still has {threads} threads.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
