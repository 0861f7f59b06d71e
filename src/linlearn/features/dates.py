"""Dates as days since 1970, and durations as days."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(  # with the year first, the day first or the month first; and perhaps a time
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.]\d\d?[-/.]|\W+{MONTH}\W)\d\d(\d\d)?"
    rf"|{MONTH} \d\d?,? \d{{4}})([ T].*)?|\d{{4}}-(0[1-9]|1[0-2])",
    re.IGNORECASE,
)
DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
# What a column holds, by the kind that pandas infers. Text may be "day first" or "month first".
TIMES = dict.fromkeys(["date", "datetime", "datetime64", "period"], "dates")
TIMES |= dict.fromkeys(["time", "timedelta", "timedelta64"], "durations")


def order_of(name: str, texts: Sequence[str]) -> str:
    """Which comes first in 1/2/2024. Only a number above 12 somewhere in the column can tell."""
    found = [pair for text in texts if (pair := DAY_AND_MONTH.match(text))]
    day_first, month_first = (any(int(pair[k]) > 12 for pair in found) for k in (1, 2))
    if day_first != month_first:
        return "day first" if day_first else "month first"
    if doubtful := [pair.string for pair in found if int(pair[1]) != int(pair[2])]:
        raise ValueError(
            f"Column {name!r} holds dates such as {doubtful[0]!r}, and does not show whether the "
            "day or the month comes first. Convert it: pd.to_datetime(column, dayfirst=True), or "
            'dayfirst=False. If they are not dates, use column.astype("category").'
        )
    return "dates"


def as_days(values: Any, name: str, holds: str) -> np.ndarray:
    """A pandas column in days, with NaN for its missing values."""
    import pandas as pd

    codes, distinct = values.factorize()
    if isinstance(distinct, pd.PeriodIndex):
        distinct = distinct.to_timestamp()
    if isinstance(distinct, pd.DatetimeIndex | pd.TimedeltaIndex):
        days = _in_days(distinct)
    else:
        days = _read(pd.Index([str(value).strip() for value in distinct], object), name, holds)
    return np.append(days, np.nan)[codes]


def _read(texts: Any, name: str, holds: str) -> np.ndarray:
    import pandas as pd

    if holds == "durations":
        days = _in_days(pd.to_timedelta(texts.where(texts.str.contains(":")), errors="coerce"))
    else:
        dates = texts.where([bool(DATE.fullmatch(text)) for text in texts])
        options = {"utc": True, "errors": "coerce"}
        days = _in_days(pd.to_datetime(dates, format="ISO8601", **options))
        others = np.isnan(days) & dates.notna()
        day_first = (order_of(name, dates[others]) if holds == "dates" else holds) == "day first"
        read = pd.to_datetime(dates[others], format="mixed", dayfirst=day_first, **options)
        days[others] = _in_days(read)
    for text in texts[np.isnan(days) & (texts != "")][:1]:
        what = "duration" if holds == "durations" else "date"
        raise ValueError(
            f"Column {name!r} holds {what}s, but {text!r} is no {what}. Correct it; or, if the "
            'column holds categories, fit on column.astype("category").'
        )
    return days


def _in_days(times: Any) -> np.ndarray:
    import pandas as pd

    if isinstance(times, pd.DatetimeIndex):
        times = times - pd.Timestamp(0, unit="s", tz=times.tz and "UTC")
    return np.array(times / pd.Timedelta(days=1), float)
