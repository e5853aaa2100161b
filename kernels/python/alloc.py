"""A small object made, read and dropped on every turn of a loop."""


class Point:
    def __init__(self, x: int, y: int) -> None:
        self.x = x
        self.y = y


def run(count: int) -> int:
    total = 0
    for i in range(count):
        point = Point(total, i)
        total = (point.x * 3 + point.y) & 0xFFFFF
    return total


def bench() -> int:
    return run(14000)
