def setup() -> None:
    pass


def bench() -> int:
    return sum(list(range(100)))
