"""Allocation, methods and fields together: a point stepped by another."""


class Point:
    def __init__(self, x: int, y: int) -> None:
        self.x = x
        self.y = y

    def moved(self, by: "Point") -> "Point":
        return Point((self.x + by.x) & 0xFFFF, (self.y + by.y) & 0xFFFF)

    def distance(self) -> int:
        return self.x + self.y


def walk(count: int) -> int:
    here = Point(0, 0)
    total = 0
    for i in range(count):
        here = here.moved(Point(i, 7))
        total += here.distance()
    return total


def bench() -> int:
    return walk(6000)
