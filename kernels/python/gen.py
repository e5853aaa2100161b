"""A generator resumed by a for loop."""

from collections.abc import Iterator


def sequence(count: int) -> Iterator[int]:
    value = 0
    for i in range(count):
        value = (value * 3 + i) & 0xFFFFF
        yield value


def run(count: int) -> int:
    total = 0
    for value in sequence(count):
        total += value
    return total


def bench() -> int:
    return run(24000)
