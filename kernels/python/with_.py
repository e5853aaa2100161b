"""A context manager entered and left."""


class Guard:
    def __init__(self) -> None:
        self.depth = 0

    def __enter__(self) -> int:
        self.depth += 1
        return self.depth

    def __exit__(self, kind: object, error: object, trace: object) -> None:
        self.depth -= 1


def run(guard: Guard, count: int) -> int:
    total = 0
    for i in range(count):
        with guard as depth:
            total += depth + i
    return total


def bench() -> int:
    return run(Guard(), 12000)
