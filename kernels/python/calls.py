"""A small function called with positional arguments."""


def mix(total: int, value: int) -> int:
    return (total * 3 + value) & 0xFFFFF


def run(count: int) -> int:
    total = 0
    for i in range(count):
        total = mix(total, i)
        total = mix(total, i)
        total = mix(total, i)
    return total


def bench() -> int:
    return run(6000)
