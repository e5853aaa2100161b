"""An exception raised in a callee and caught, on one call in four."""


def checked(value: int) -> int:
    if value % 4 == 0:
        raise ValueError("a multiple of four")
    return value


def run(count: int) -> int:
    total = 0
    for i in range(count):
        try:
            total += checked(i)
        except ValueError:
            total -= 1
    return total


def bench() -> int:
    return run(16000)
