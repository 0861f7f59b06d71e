"""Noticing that two levels or labels may be one, typed in two ways."""

from collections.abc import Iterable
from typing import Any
from unicodedata import normalize


def bare(label: Any) -> str:
    """A label without its type, its letter case, its letters' width and the marks around it."""
    return normalize("NFKC", str(label)).strip(" \t\r\n.,;'\"").casefold().removesuffix(".0")


def spelt_alike(texts: Iterable[str]) -> tuple[str, str] | None:
    """The first two that are the same once they are bare."""
    first: dict[str, str] = {}
    for text in texts:
        if (earlier := first.setdefault(bare(text), text)) != text:
            return earlier, text
    return None
