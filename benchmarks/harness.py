"""Timing, and the rows of the tables."""

import importlib.util
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

LONG = 30  # seconds; work that takes longer is run once
SAME_OBJECTIVE = 1e-6  # objectives that differ by a smaller share agree in every printed digit


@dataclass
class Row:
    work: str
    ours: float
    peer: str = ""
    theirs: float | None = None
    unit: str = "s"

    @property
    def ratio(self):
        return self.theirs / self.ours if self.peer else float("inf")

    def __str__(self):
        def show(value):
            if self.unit != "s":
                return f"{value:.3g} {self.unit}"
            scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
            return f"{value * scale:.3g} {unit}"

        others = [self.peer, show(self.theirs), f"{self.ratio:.2f}"] if self.peer else [""] * 3
        return f"| {' | '.join([self.work, show(self.ours), *others])} |"


@dataclass
class Race:
    """Work for linlearn and for its peers. Each is a function that takes no arguments."""

    work: str
    ours: Callable
    peers: dict[str, Callable]
    objective: Callable | None = None  # of what such a function returns

    def run(self):
        """A row against the fastest peer, which must not have reached a lower objective."""
        times, results = {}, {}

        def keeping(name, work):
            return lambda: results.update({name: work()})

        for name, peer in self.peers.items():
            best = min(times.values(), default=float("inf"))
            times[name] = seconds(keeping(name, peer) if self.objective else peer, give_up=2 * best)
        fastest = min(times, key=times.get)
        if self.objective:
            ours, theirs = self.objective(self.ours()), self.objective(results[fastest])
            assert ours <= theirs * (1 + SAME_OBJECTIVE), f"{self.work}: {ours} > {theirs}"
        return Row(self.work, seconds(self.ours), fastest, times[fastest])


def seconds(work, once=False, give_up=float("inf")):
    """The best of two runs or more, because the first may import or compile."""
    time.sleep(0.15)  # the last contender's idle threads spin for a while, and would slow this one
    times = []
    while len(times) < 2 or (sum(times[1:]) < 1 and len(times) < 2000 and min(times) < give_up):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        if once or times[0] > LONG:
            break
    return min(times)


def extra_megabytes(work):
    """The peak of what Python and NumPy allocate during the work."""
    work()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def installed(package):
    return importlib.util.find_spec(package) is not None
