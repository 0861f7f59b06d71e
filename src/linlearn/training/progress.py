"""A progress bar that appears once work has lasted a second, and only if someone is looking."""

import sys
import time
from typing import Any

PATIENCE = 1.0  # seconds


class Progress:
    def __init__(self, unit: str, total: int | None = None) -> None:
        self.unit, self.total, self.done = unit, total, 0
        self.due = time.monotonic() + PATIENCE
        self.bar: Any = None

    def advance(self, count: int = 1) -> None:
        self.done += count
        if not self.done:  # the time spent getting ready says nothing about the work
            self.due = time.monotonic() + PATIENCE
        if self.bar is not None:
            self.bar.update(count)
        elif time.monotonic() >= self.due and _watched():
            from tqdm import tqdm

            self.bar = tqdm(total=self.total, initial=self.done, unit=f" {self.unit}", leave=False)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *error: object) -> None:
        if self.bar is not None:
            self.bar.close()


def _watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
