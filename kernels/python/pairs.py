"""tuples, with an object in the first slot."""


class Weight:
    def __init__(self, grams: int) -> None:
        self.grams = grams


def step(weight: Weight, total: int, value: int) -> tuple[Weight, int]:
    return weight, (total * 3 + value) & 0xFFFFF


def run(weight: Weight, count: int) -> int:
    total = 0
    for i in range(count):
        weight, total = step(weight, total, i)
    return total + weight.grams


def bench() -> int:
    return run(Weight(5), 20000)
