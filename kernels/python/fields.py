"""Plain attribute reads and writes on one long-lived object."""


class Gauge:
    def __init__(self) -> None:
        self.level = 0
        self.peak = 0


def run(gauge: Gauge, count: int) -> int:
    for i in range(count):
        gauge.level = (gauge.level * 3 + i) & 0xFFFFF
        if gauge.level > gauge.peak:
            gauge.peak = gauge.level
    return gauge.level + gauge.peak


def bench() -> int:
    return run(Gauge(), 28000)
