#!/usr/bin/env python3
"""Measures the Python suite against its peers and its targets, and prints Markdown."""

import argparse
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harnesses import CONTROL, HERE, ROOT, Peers, Reading, Yardstick

ONE_FROM_EACH_GROUP = (
    "mandel loops props alloc prefix tuples dicthist chars generic match_ coro destructure"
).split()
PARTS = ["cold", "warm", "known", "peers"]


def table(headings: list[str], lines: list[list[str]]) -> None:
    for cells in [headings, ["---"] * len(headings), *lines]:
        print("|", " | ".join(cells), "|")
    print(flush=True)


def cold(yardstick: Yardstick, programs: list[str]) -> None:
    shutil.rmtree(yardstick.out / "python/cache")
    before = os.times()
    yardstick.stock(programs, "--check")
    after = os.times()
    busy = sum(after[2:4]) - sum(before[2:4])
    seconds = after.elapsed - before.elapsed
    cores = f"{busy / seconds:.2f} of {len(os.sched_getaffinity(0))}"
    table(["Cold `--check`", "Cores busy"], [[f"{seconds:.0f} s", cores]])


def warm(yardstick: Yardstick, programs: list[str]) -> None:
    yardstick.stock(programs, "--check")
    seconds = {}
    for name in programs:
        began = time.perf_counter()
        yardstick.stock([name])
        seconds[name] = time.perf_counter() - began
    slowest = max(seconds, key=seconds.__getitem__)
    figures = [
        f"{statistics.median(seconds.values()):.2f} s",
        f"{seconds[slowest]:.2f} s ({slowest})",
        f"{sum(taken < 2 for taken in seconds.values())} of {len(seconds)}",
    ]
    table(["Warm run of one program: median", "Slowest", "Under 2 s"], [figures])


@contextmanager
def busy_processes(count: int, cpu: int) -> Iterator[None]:
    # They stop of themselves if this script is killed.
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(10000))"
    command = ["taskset", "--cpu-list", str(cpu), sys.executable, "-c", spin]
    processes = [subprocess.Popen(command) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def known(yardstick: Yardstick, runs: int) -> None:
    lines = []
    for load, count in [("quiet", 0), ("two busy processes", 2)]:
        read = defaultdict(list)
        with busy_processes(count, yardstick.cpu):
            for _ in range(runs):
                for times in (2, 100):
                    builds = [f"--suite={HERE}/known/builds.toml", "--build=1", f"--build={times}"]
                    ratio = yardstick.run(*builds)["rows"][0]["ratios"][0]
                    read["builds", times].append(ratio["value"])
                    rows = [f"--suite={HERE}/known/rows.toml", "--kernel=1", f"--kernel={times}"]
                    ratio = yardstick.run(*rows)["rows"][1]["quotients"]["cpython"]
                    read["programs", times].append(ratio["value"])
        for (between, truth), values in read.items():
            worst = max(abs(value / truth - 1) for value in values)
            middle = f"{statistics.median(values):.4g}"
            lines.append([f"{truth}, between {between}", load, middle, f"{worst:.1%}"])
    table(["Known ratio", "Core", "Median reading", f"Worst error in {runs} runs"], lines)


def summary(readings: list[Reading]) -> list[str]:
    long_run = medians(readings)
    ratios = [item for reading in readings for item in reading.ratios.items()]
    errors = sorted(abs(ratio.value - 1) for key, ratio in ratios if key[1] == CONTROL)

    def coverage(identical: bool) -> str:
        held = [
            ratio.interval[0] <= (1 if identical else long_run[key]) <= ratio.interval[1]
            for key, ratio in ratios
            if ratio.interval and (key[1] == CONTROL) == identical
        ]
        # With few runs, their median lies inside their intervals too easily.
        is_meaningful = held and (identical or len(readings) >= 10)
        return f"{statistics.fmean(held):.0%} of {len(held)}" if is_meaningful else "-"

    widths = [(r.interval[1] - r.interval[0]) / 2 / r.value for _, r in ratios if r.interval]
    return [
        str(len(readings)),
        f"{statistics.fmean(reading.seconds / reading.cells for reading in readings):.2f}",
        f"{errors[math.ceil(0.95 * len(errors)) - 1]:.1%}",
        coverage(identical=True),
        coverage(identical=False),
        f"{statistics.median(widths):.1%}" if widths else "-",
    ]


def medians(readings: list[Reading]) -> dict[tuple[str, str, str], float]:
    return {
        key: statistics.median(reading.ratios[key].value for reading in readings)
        for key in readings[0].ratios
    }


def peers(yardstick: Yardstick, programs: list[str], given: argparse.Namespace) -> None:
    others = Peers(yardstick, programs)
    harnesses: dict[str, tuple[Callable[[], Reading], int]] = {
        "yardstick": (lambda: yardstick.read(programs), given.runs),
        "one process": (others.one_process, given.one_process_runs),
        "pyperf": (others.with_pyperf, given.pyperf_runs),
    }
    # Each harness's runs are spread evenly over the whole time, so that all meet the same machine.
    turns = [
        ((run + 0.5) / runs, name) for name, (_, runs) in harnesses.items() for run in range(runs)
    ]
    readings: dict[str, list[Reading]] = defaultdict(list)
    for number, (_, name) in enumerate(sorted(turns), start=1):
        print(f"{number} of {len(turns)}: {name}", file=sys.stderr)
        readings[name].append(harnesses[name][0]())
    headings = [
        "Harness",
        "Runs",
        "Seconds for each program and build",
        "Control: 95th-percentile error",
        "Coverage: identical builds",
        "Coverage: different builds",
        "Median half-width",
    ]
    table(headings, [[name, *summary(runs)] for name, runs in readings.items()])
    if "one process" in readings:
        ours, theirs = medians(readings["yardstick"]), medians(readings["one process"])
        gaps = {key: abs(ours[key] / theirs[key] - 1) for key in ours if key[1] != CONTROL}
        widest = max(gaps, key=gaps.__getitem__)
        figures = [
            f"{statistics.median(gaps.values()):.1%}",
            f"{gaps[widest]:.1%} ({widest[0]}, {widest[1]})",
        ]
        table(["Speedups against the one-process peer's: median gap", "Widest"], [figures])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="repeatable")
    parser.add_argument("--program", action="append", help="repeatable; default: one a group")
    parser.add_argument("--all-programs", action="store_true")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--one-process-runs", type=int, default=3)
    parser.add_argument("--pyperf-runs", type=int, default=1)
    parser.add_argument("--known-runs", type=int, default=5)
    parser.add_argument("--yardstick", type=Path, default=ROOT / "bench.sh", help="the harness")
    parser.add_argument("--out", type=Path, default=ROOT / "out/bench-python", help="work files")
    given = parser.parse_args()
    programs = given.program or ONE_FROM_EACH_GROUP
    if given.all_programs:
        programs = sorted(path.stem for path in (ROOT / "kernels/python").glob("*.[pb]y"))

    yardstick = Yardstick(
        given.yardstick.resolve(), given.out.resolve(), max(os.sched_getaffinity(0))
    )
    # Installs the compilers, which is no part of any figure.
    version = yardstick.stock(programs[:1], "--check")["builds"][0]["version"]
    print(f"{len(programs)} programs, {version}\n")
    parts = given.only or PARTS
    if "cold" in parts:
        cold(yardstick, programs)
    if "warm" in parts:
        warm(yardstick, programs)
    if "known" in parts:
        known(yardstick, given.known_runs)
    if "peers" in parts:
        peers(yardstick, programs, given)


if __name__ == "__main__":
    main()
