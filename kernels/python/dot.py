"""The dot product of two lists of floats, by index."""

XS: list[float] = []
YS: list[float] = []


def setup() -> None:
    for i in range(60000):
        XS.append((i * 7 % 256) / 256)
        YS.append((i * 13 % 256) / 256)


def dot(xs: list[float], ys: list[float]) -> float:
    total = 0.0
    for i in range(len(xs)):
        total += xs[i] * ys[i]
    return total


def bench() -> float:
    return dot(XS, YS)
