"""A method called on one long-lived object."""


class Mixer:
    def __init__(self, factor: int) -> None:
        self.factor = factor

    def mix(self, total: int, value: int) -> int:
        return (total * self.factor + value) & 0xFFFFF


def run(mixer: Mixer, count: int) -> int:
    total = 0
    for i in range(count):
        total = mixer.mix(total, i)
    return total


def bench() -> int:
    return run(Mixer(3), 24000)
