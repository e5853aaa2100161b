"""generic_mono, with the function written for any type."""

from typing import TypeVar

T = TypeVar("T")


def pick(items: list[T], index: int) -> T:
    return items[index]


def run(count: int) -> float:
    total = 0.0
    for i in range(count):
        value = i * 0.5
        total += pick([value, value + 1.0], i & 1)
    return total


def bench() -> float:
    return run(18000)
