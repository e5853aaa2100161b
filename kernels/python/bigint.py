"""A congruential generator whose state is 127 bits wide."""


def advance(state: int, steps: int) -> int:
    modulus = (1 << 127) - 1
    for step in range(steps):
        state = (state * 1000003 + step) % modulus
    return state


def bench() -> int:
    return advance(1 << 100, 16000)
