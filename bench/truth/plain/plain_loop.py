"""The plain loop for Python: a module of the working directory, then the arguments of loop.c."""

import importlib
import os
import sys
import time
from collections.abc import Callable


def run(bench: Callable[[], object], stride: int, least_calls: int, least_ns: int) -> float:
    calls = 0
    start = time.perf_counter_ns()
    while True:
        batch = stride * (1 + calls // stride // 16)
        for _ in range(batch):
            bench()
        calls += batch
        elapsed = time.perf_counter_ns() - start
        if calls >= least_calls and elapsed >= least_ns:
            return elapsed / calls


def main() -> None:
    sys.path[0] = os.getcwd()
    module = importlib.import_module(sys.argv[1])
    stride, settling_calls, settling_ns, timed_ns = map(int, sys.argv[2:6])
    if hasattr(module, "setup"):
        module.setup()
    run(module.bench, stride, settling_calls, settling_ns)
    print(run(module.bench, stride, 0, timed_ns))


if __name__ == "__main__":
    main()
