"""Short keys formatted from integers."""


def keys(count: int) -> list[str]:
    built: list[str] = []
    for i in range(count):
        built.append(f"user:{i}:slot:{i % 16}")
    return built


def bench() -> list[str]:
    return keys(14000)
