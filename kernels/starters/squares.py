def bench() -> int:
    total = 0
    for value in range(30_000):
        total = (total + value * value) % 1_000_003
    return total
