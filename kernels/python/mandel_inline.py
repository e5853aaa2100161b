"""Escape counts over a patch of the Mandelbrot set, all in one function."""


def escapes(side: int, limit: int) -> int:
    total = 0
    for row in range(side):
        ci = 2.0 * row / side - 1.0
        for column in range(side):
            cr = 2.5 * column / side - 2.0
            zr = 0.0
            zi = 0.0
            steps = 0
            while steps < limit and zr * zr + zi * zi <= 4.0:
                real = zr * zr - zi * zi + cr
                zi = 2.0 * zr * zi + ci
                zr = real
                steps += 1
            total += steps
    return total


def bench() -> int:
    return escapes(32, 40)
