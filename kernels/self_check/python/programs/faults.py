import itertools
import os
import sys

COUNTER = itertools.count()


def prints() -> int:
    for stream in (sys.stdout, sys.stderr):
        print('{"Ok": 0}\n' * 20000, file=stream, flush=True)
    return len(sys.stdin.read())


def returns_none() -> None:
    pass


def changes() -> int:
    return next(COUNTER)


def raises() -> int:
    raise ValueError("on purpose")


def crashes() -> int:
    os.abort()


def hangs() -> int:
    while True:
        pass
