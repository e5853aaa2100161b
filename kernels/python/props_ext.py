"""props, where the class has a subclass and so might be overridden."""


class Gauge:
    def __init__(self) -> None:
        self._level = 0

    @property
    def level(self) -> int:
        return self._level

    @level.setter
    def level(self, value: int) -> None:
        self._level = value


class FuelGauge(Gauge):
    pass


def run(gauge: Gauge, count: int) -> int:
    for i in range(count):
        gauge.level = (gauge.level * 3 + i) & 0xFFFFF
    return gauge.level


def bench() -> int:
    return run(Gauge(), 18000)
