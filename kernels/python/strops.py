"""String methods that do their work in the runtime: split, join and upper."""

LINES: list[str] = []


def setup() -> None:
    for i in range(8000):
        LINES.append("row " + str(i) + " of a plain table")


def shout(lines: list[str]) -> list[str]:
    loud: list[str] = []
    for line in lines:
        loud.append("_".join(line.split(" ")).upper())
    return loud


def bench() -> list[str]:
    return shout(LINES)
