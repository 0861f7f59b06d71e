"""Telling a column of categories from free text, dates, and numbers that were read as text."""

import re
from collections.abc import Sequence

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(  # with the year first, the day first or the month first; and perhaps a time
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.]\d\d?[-/.]|\W+{MONTH}\W)\d\d(\d\d)?"
    rf"|{MONTH} \d\d?,? \d{{4}})([ T].*)?",
    re.IGNORECASE,
)
FEW_LEVELS = 10  # a column with no more is believed to hold categories, however short it is
FEWEST_NAMES = 4  # texts that are all different; fewer may be a hand-made example of categories
STRAY_WORDS = 20  # the most kinds of word that are marks or slips among numbers; codes have more


def why_not_categories(name: str, texts: Sequence[str], filled: int) -> str:
    """Why a column with these distinct texts, in so many cells, is left out. Empty if it is not."""
    if all(DATE.fullmatch(text) for text in texts):
        return "dates"
    words = [text for text in texts if not NUMBER.fullmatch(text)]
    if len(texts) > FEW_LEVELS and are_stray(words, len(texts)):
        found = f"numbers and text, such as {words[0]!r}" if words else "numbers written as text"
        raise ValueError(
            f"Column {name!r} holds {found}. Make it numbers with pd.to_numeric(column, "
            'errors="coerce"), or categories with column.astype("category").'
        )
    hardly_repeats = len(texts) > max(FEW_LEVELS, filled / 2)
    return "free text" if hardly_repeats or len(texts) == filled >= FEWEST_NAMES else ""


def are_stray(words: Sequence[str], distinct: int) -> bool:
    """Whether these words have strayed among a column's distinct values, which are numbers."""
    return 2 * len(words) <= distinct and sum(word[0].isalpha() for word in words) <= STRAY_WORDS
