"""The one-process peer: 3 warm-ups and 21 rounds, in which each build calls for 50 ms.

Reads {program: {build: file}} from standard input, and prints {program: {build: [seconds a call]}}.
"""

import json
import sys
from collections.abc import Callable
from time import perf_counter

from loading import load_bench

WARM_UPS = 3
ROUNDS = 21
SAMPLE_SECONDS = 0.05


def sample(bench: Callable[[], object]) -> float:
    calls, elapsed = 0, 0.0
    began = perf_counter()
    while elapsed < SAMPLE_SECONDS:
        bench()
        calls += 1
        elapsed = perf_counter() - began
    return elapsed / calls


def measure(files: dict[str, str]) -> dict[str, list[float]]:
    benches = [(build, load_bench(file)) for build, file in files.items()]
    times: dict[str, list[float]] = {build: [] for build in files}
    for _ in range(WARM_UPS + ROUNDS):
        for build, bench in benches:
            times[build].append(sample(bench))
        benches.append(benches.pop(0))
    return {build: samples[WARM_UPS:] for build, samples in times.items()}


if __name__ == "__main__":
    json.dump({name: measure(files) for name, files in json.load(sys.stdin).items()}, sys.stdout)
