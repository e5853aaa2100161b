"""Running sums, appended to a growing list."""

VALUES: list[int] = []


def setup() -> None:
    for i in range(60000):
        VALUES.append(i * 37 % 101)


def running_sums(values: list[int]) -> list[int]:
    sums: list[int] = []
    total = 0
    for value in values:
        total += value
        sums.append(total)
    return sums


def bench() -> list[int]:
    return running_sums(VALUES)
