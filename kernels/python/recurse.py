"""Binomial coefficients by Pascal's rule, with nothing remembered."""


def choose(n: int, k: int) -> int:
    if k == 0 or k == n:
        return 1
    return choose(n - 1, k - 1) + choose(n - 1, k)


def bench() -> int:
    return choose(17, 8)
