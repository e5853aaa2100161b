"""calls, with the arguments passed by star, by double star and by keyword."""


def mix_star(*values: int) -> int:
    return (values[0] * 3 + values[1]) & 0xFFFFF


def mix_named(**values: int) -> int:
    return (values["total"] * 3 + values["value"]) & 0xFFFFF


def mix_keyword(total: int, *, value: int, factor: int = 3) -> int:
    return (total * factor + value) & 0xFFFFF


def run(count: int) -> int:
    total = 0
    for i in range(count):
        total = mix_star(total, i)
        total = mix_named(total=total, value=i)
        total = mix_keyword(total, value=i)
    return total


def bench() -> int:
    return run(6000)
