"""An overridden method, called through the base class on a mixed list."""


class Shape:
    def __init__(self, size: int) -> None:
        self.size = size

    def area(self) -> int:
        return self.size


class Square(Shape):
    def area(self) -> int:
        return self.size * self.size


class Cube(Square):
    def area(self) -> int:
        return 6 * super().area()


SHAPES: list[Shape] = []


def setup() -> None:
    for i in range(30000):
        if i % 3 == 0:
            SHAPES.append(Shape(i % 100))
        elif i % 3 == 1:
            SHAPES.append(Square(i % 100))
        else:
            SHAPES.append(Cube(i % 100))


def total_area(shapes: list[Shape]) -> int:
    total = 0
    for shape in shapes:
        total += shape.area()
    return total


def bench() -> int:
    return total_area(SHAPES)
