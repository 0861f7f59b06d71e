"""How many features φ may make."""

MAX_FEATURES = 100_000  # from one map
MAX_NUMBERS = 500_000_000  # for all the rows together: 4 GB


def require_room(what: object, rows: int, features: int) -> None:
    if rows * features > MAX_NUMBERS:
        raise ValueError(
            f"{what} would make {features:,} features for each of {rows:,} rows, which is over the "
            f"limit of {MAX_NUMBERS:,} numbers. Use fewer features, or fewer rows at a time."
        )


def too_many_features(what: object, count: str, cure: str) -> ValueError:
    return ValueError(
        f"{what} would make {count} features, which is over the limit of {MAX_FEATURES:,}. {cure}."
    )
