"""alloc, with the fields declared in `__slots__`."""


class Point:
    __slots__ = ("x", "y")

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
