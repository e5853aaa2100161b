"""The same work, done a known number of times."""

import os

repeats = 0


def setup(times: int | None = None) -> None:
    global repeats
    repeats = times or int(os.environ["TIMES"])


def work() -> int:
    total = 0
    for i in range(1000):
        total = (total * 3 + i) & 0xFFFFF
    return total


def bench() -> int:
    total = 0
    for _ in range(repeats):
        total = work()
    return total
