def bench() -> int:
    return 1
