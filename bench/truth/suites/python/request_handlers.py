"""Short-lived objects. In the new build each holds its own bound method, and so is a cycle."""

import os

NEW = "NEW" in os.environ


class Request:
    def __init__(self, number: int) -> None:
        self.headers = [[number] for _ in range(4)]
        self.on_done = self.finish if NEW else None

    def finish(self) -> int:
        return len(self.headers)


def bench() -> int:
    return sum(Request(number).finish() for number in range(10))
