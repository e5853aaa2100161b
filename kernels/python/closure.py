"""calls, with the running total in a cell that the callee has captured."""


def run(count: int) -> int:
    total = 0

    def mix(value: int) -> None:
        nonlocal total
        total = (total * 3 + value) & 0xFFFFF

    for i in range(count):
        mix(i)
        mix(i)
        mix(i)
    return total


def bench() -> int:
    return run(6000)
