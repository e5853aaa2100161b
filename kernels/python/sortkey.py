"""A key function that `sorted` calls back, over a shuffled list."""

VALUES: list[int] = []


def setup() -> None:
    state = 1
    for _ in range(12000):
        state = state * 48271 % 2147483647
        VALUES.append(state % 1000000)


def last_digits(value: int) -> int:
    return value % 1000


def bench() -> list[int]:
    return sorted(VALUES, key=last_digits)
