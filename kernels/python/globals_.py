"""Module-level names read and rebound inside a loop."""

factor: int = 0
mask: int = 0
total: int = 0


def setup() -> None:
    global factor, mask
    factor = 3
    mask = 0xFFFFF


def run(count: int) -> int:
    global total
    total = 0
    for i in range(count):
        total = (total * factor + i) & mask
    return total


def bench() -> int:
    return run(30000)
