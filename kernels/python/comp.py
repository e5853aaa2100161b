"""A list comprehension with a filter."""

VALUES: list[int] = []


def setup() -> None:
    for i in range(60000):
        VALUES.append(i * 37 % 1009)


def odd_squares(values: list[int]) -> list[int]:
    return [value * value for value in values if value % 2 == 1]


def bench() -> list[int]:
    return odd_squares(VALUES)
