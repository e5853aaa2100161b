"""props with no setter, so that writes go straight to the field."""


class Gauge:
    def __init__(self) -> None:
        self._level = 0

    @property
    def level(self) -> int:
        return self._level


def run(gauge: Gauge, count: int) -> int:
    for i in range(count):
        gauge._level = (gauge.level * 3 + i) & 0xFFFFF
    return gauge.level


def bench() -> int:
    return run(Gauge(), 18000)
