"""coro, where the awaited coroutine returns None."""


class Tally:
    def __init__(self) -> None:
        self.total = 0


async def add(tally: Tally, value: int) -> None:
    tally.total = (tally.total * 3 + value) & 0xFFFFF


async def run(tally: Tally, count: int) -> None:
    for i in range(count):
        await add(tally, i)


def bench() -> int:
    tally = Tally()
    # Nothing suspends, so one send finishes the work without an event loop.
    try:
        run(tally, 14000).send(None)
    except StopIteration:
        pass
    return tally.total
