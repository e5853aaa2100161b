"""Short slices of a list: a window, a head and a stride."""

VALUES: list[int] = []


def setup() -> None:
    for i in range(8000):
        VALUES.append(i * 37 % 101)


def run(values: list[int]) -> int:
    total = 0
    for start in range(len(values) - 16):
        window = values[start : start + 16]
        head = window[:4]
        evens = window[::2]
        total += head[3] + evens[7]
    return total


def bench() -> int:
    return run(VALUES)
