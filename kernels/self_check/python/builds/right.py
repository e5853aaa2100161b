def bench() -> int:
    return 6 * 7
