"""Operators that resolve to a class's special methods."""


class Ring:
    def __init__(self, size: int) -> None:
        self.size = size

    def __add__(self, step: int) -> int:
        return self.size + step

    def __getitem__(self, index: int) -> int:
        return index % self.size

    def __contains__(self, index: int) -> bool:
        return index < self.size

    def __len__(self) -> int:
        return self.size


def run(ring: Ring, count: int) -> int:
    total = 0
    for i in range(count):
        total += ring + i
        total += ring[i]
        if i in ring:
            total += len(ring)
    return total


def bench() -> int:
    return run(Ring(5000), 8000)
