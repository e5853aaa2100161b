"""Membership tests and insertions on a set of integers."""

VALUES: list[int] = []


def setup() -> None:
    state = 1
    for _ in range(50000):
        state = state * 48271 % 2147483647
        VALUES.append(state % 4000)


def count_repeats(values: list[int]) -> int:
    seen: set[int] = set()
    repeats = 0
    for value in values:
        if value in seen:
            repeats += 1
        else:
            seen.add(value)
    return repeats


def bench() -> int:
    return count_repeats(VALUES)
