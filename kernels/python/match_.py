"""A match statement over literal, sequence and class patterns."""


class Jump:
    def __init__(self, distance: int) -> None:
        self.distance = distance


COMMANDS: list[object] = []


def setup() -> None:
    for i in range(3000):
        COMMANDS.extend(["rest", (i, 2), Jump(i % 9), None])


def score(command: object) -> int:
    match command:
        case "rest":
            return 1
        case (int(across), int(down)):
            return across + down
        case Jump(distance=distance):
            return distance
        case _:
            return 0


def total_score(commands: list[object]) -> int:
    total = 0
    for command in commands:
        total += score(command)
    return total


def bench() -> int:
    return total_score(COMMANDS)
