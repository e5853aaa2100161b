"""Floats put in a list and handed to a function written for floats."""


def pick(items: list[float], index: int) -> float:
    return items[index]


def run(count: int) -> float:
    total = 0.0
    for i in range(count):
        value = i * 0.5
        total += pick([value, value + 1.0], i & 1)
    return total


def bench() -> float:
    return run(18000)
