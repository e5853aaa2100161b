"""The inner timing loop."""

from __future__ import annotations

from itertools import repeat
from resource import RUSAGE_THREAD, getrusage
from time import perf_counter_ns, process_time_ns, thread_time_ns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

Sample = dict[str, int | bool]

# Other threads count once they take this share of the time, beyond the cost of asking.
OTHER_THREADS_SHARE = 0.02
ASKING_NS = 10_000


class Clock:
    """Adds up the stretches of one sample."""

    # The CPU time of all other threads when the last sample ended.
    others_so_far = 0

    def __init__(self) -> None:
        self.wall = self.cpu = self.others = self.waits = self.readings = 0
        self.faults_before = getrusage(RUSAGE_THREAD).ru_minflt
        self.began = thread_time_ns()

    def time(self, function: Callable[[], object], calls: int) -> None:
        turns = repeat(None, calls)
        waits = getrusage(RUSAGE_THREAD).ru_nvcsw
        others = process_time_ns() - thread_time_ns()
        cpu = thread_time_ns()
        wall = perf_counter_ns()
        for _ in turns:
            function()
        wall = perf_counter_ns() - wall
        cpu = thread_time_ns() - cpu
        self.others += process_time_ns() - thread_time_ns() - others
        self.waits += getrusage(RUSAGE_THREAD).ru_nvcsw - waits
        self.wall += wall
        # The difference is the cost of reading CPU time, unless the thread lost the core.
        self.cpu += min(cpu, wall)
        self.readings += 1

    def sample(self) -> Sample:
        used_threads = self.others > OTHER_THREADS_SHARE * self.cpu + ASKING_NS
        before = Clock.others_so_far
        Clock.others_so_far = max(before, process_time_ns() - thread_time_ns())
        return {
            "wall_ns": self.wall,
            "cpu_ns": self.cpu,
            "other_threads_ns": Clock.others_so_far - before,
            "unclocked_ns": thread_time_ns() - self.began - self.cpu,
            "page_faults": getrusage(RUSAGE_THREAD).ru_minflt - self.faults_before,
            "readings": self.readings,
            "waited": self.waits > 0 or used_threads,
        }
