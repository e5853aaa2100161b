"""The same work, done a known number of times."""

import os

repeats = 0


def repeat(times: int) -> None:
    global repeats
    repeats = times


def as_the_build_says() -> None:
    repeat(int(os.environ["TIMES"]))


def once() -> None:
    repeat(1)


def twice() -> None:
    repeat(2)


def a_hundred_times() -> None:
    repeat(100)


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
