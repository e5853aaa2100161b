"""The sieve of Eratosthenes: strided stores into a list."""


def count_primes(limit: int) -> int:
    composite = [False] * limit
    primes = 0
    for candidate in range(2, limit):
        if not composite[candidate]:
            primes += 1
            multiple = candidate * candidate
            while multiple < limit:
                composite[multiple] = True
                multiple += candidate
    return primes


def bench() -> int:
    return count_primes(28000)
