"""A two-element tuple returned and unpacked."""


def step(weight: int, total: int, value: int) -> tuple[int, int]:
    return weight, (total * 3 + value) & 0xFFFFF


def run(weight: int, count: int) -> int:
    total = 0
    for i in range(count):
        weight, total = step(weight, total, i)
    return total + weight


def bench() -> int:
    return run(5, 20000)
