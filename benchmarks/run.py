"""Time every public call beside its fastest peer, and print the rows as Markdown, worst first.

python benchmarks/run.py [group ...]

PyTorch, scikit-learn-intelex, skglm and celer join in if they are installed.
"""

import statistics
import sys
import warnings

import calls
import files
import fits
import teaching
from harness import Race

OTHERS = calls.predictions, calls.streams, calls.maps, calls.inference, calls.scaling
OTHERS += files.files, files.starts, teaching.plots, teaching.homework
GROUPS = {group.__name__: group for group in fits.GROUPS + OTHERS}
WORTH_TIMING = 0.01  # seconds that a peer must take, for its fit to count in the mean


def measured(group):
    try:
        for each in group():
            yield each.run() if isinstance(each, Race) else each
    except FileNotFoundError as error:
        print(f"Cut short: {error} LINLEARN_TEST_DATA names the data folder.", file=sys.stderr)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # short runs of a fixed length do not converge, by design
    if unknown := set(sys.argv[1:]) - GROUPS.keys():
        sys.exit(f"There is no group {unknown.pop()!r}. Choose from: {', '.join(GROUPS)}.")
    ratios = []
    for name in sys.argv[1:] or GROUPS:
        rows = sorted(measured(GROUPS[name]), key=lambda row: row.ratio)
        print(f"### {name.capitalize()}\n")
        print("| work | linlearn | against | theirs | ratio |\n|---|--:|---|--:|--:|")
        print(*rows, sep="\n", end="\n\n", flush=True)
        if GROUPS[name] in fits.GROUPS:
            ratios += [row.ratio for row in rows if row.theirs >= WORTH_TIMING]
    if ratios:
        mean, lost = statistics.geometric_mean(ratios), sum(ratio < 1 for ratio in ratios)
        print(f"{len(ratios)} fits take the fastest peer 10 ms or more.")
        print(f"The geometric mean of their ratios is {mean:.2f}, and a peer wins {lost}.")
