"""Collatz walks: integer arithmetic and branches that fit a machine word."""


def total_steps(starts: int) -> int:
    steps = 0
    for start in range(1, starts):
        value = start
        while value != 1:
            if value % 2 == 0:
                value //= 2
            else:
                value = 3 * value + 1
            steps += 1
    return steps


def bench() -> int:
    return total_steps(600)
