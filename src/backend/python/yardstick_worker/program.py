"""One row's program, bound in this worker. Each public method is a request."""

from __future__ import annotations

import gc
import os
import sys
from itertools import repeat
from resource import RUSAGE_THREAD, getrusage
from time import perf_counter_ns

from . import Refusal, answers, loading
from .clock import Clock, Sample

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any


class Program:
    def __init__(
        self,
        *,
        folder: str,
        modules: list[str],
        compiled: bool,
        stamp: str,
        module: str,
        function: str,
        hooks: dict[str, str],
        arguments: dict[str, Any],
        unchecked: bool,
        withhold_setup: bool,
        collect_garbage: bool,
    ) -> None:
        # The memory map names files by their real paths.
        self.folder = folder = os.path.realpath(folder)
        self.unchecked = unchecked
        loading.load(folder, modules, compiled, stamp)
        self.module = loading.import_module(module)
        self.function = function
        self.bench = self._find(function)
        self.hooks = {role: self._find(name) for role, name in hooks.items()}
        if "setup" not in hooks:
            if callable(getattr(self.module, "setup", None)):
                raise Refusal("it has a `setup` that its entry does not declare")
        elif not withhold_setup:
            self.hooks["setup"](**arguments)
        if not collect_garbage:
            gc.disable()

    def sample(self, calls: int) -> Sample:
        """What `calls` calls cost, with any `reset` outside the clock."""
        clock = Clock()
        if "reset" in self.hooks:
            for _ in range(calls):
                self.reset()
                clock.time(self.bench, 1)
        else:
            clock.time(self.bench, calls)
        return clock.sample()

    def sample_empty(self, calls: int) -> Sample:
        """What the clock reads for the cheapest call that there is, timed as `sample` would."""
        clock = Clock()
        stretches, each = (calls, 1) if "reset" in self.hooks else (1, calls)
        for _ in range(stretches):
            clock.time(tuple, each)
        return clock.sample()

    def time_each(self, calls: int) -> list[int]:
        """The wall time of each of `calls` calls."""
        bench, times = self.bench, []
        for _ in range(calls):
            self.reset()
            began = perf_counter_ns()
            bench()
            times.append(perf_counter_ns() - began)
        return times

    def answer(self) -> tuple[list[answers.Part], Sample]:
        """Times one call, and gives what is to be compared."""
        clock = Clock()
        values: list[object] = []
        self.reset()
        clock.time(lambda: values.append(self.bench()), 1)
        sample = clock.sample()
        giver = self.hooks.get("answer")
        value = giver() if giver else values[0]
        if self.unchecked:
            return [], sample
        if value is None:
            name = "its `answer`" if giver else f"`{self.function}`"
            raise Refusal(f"{name} returns None, so there is nothing to check")
        return list(answers.parts("result", value)), sample

    def probe(self, forwarder: str | None) -> dict[str, int | bool]:
        """Counts the interpreted calls in one call, less those to a compiler's forwarders."""
        calls = 0
        entry_is_interpreted = False

        def count(frame: FrameType, event: str, _: object) -> None:
            nonlocal calls, entry_is_interpreted
            if event == "call" and frame.f_code.co_filename != forwarder:
                calls += 1
                if frame.f_code.co_name == self.function:
                    entry_is_interpreted |= frame.f_globals.get("__name__") == name

        name = self.module.__name__
        self.reset()
        sys.setprofile(count)
        try:
            self.bench()
        finally:
            sys.setprofile(None)
        return {"calls": calls, "entry_is_interpreted": entry_is_interpreted}

    def sample_modules(self, library: str) -> list[dict[str, object]]:
        """Each module outside the program's sources, with its share of the time."""
        from .sampling import Sampler  # Slow to import, and seldom wanted.

        shares = Sampler(library, self.folder).run(self.reset, self.bench)
        return [{**code._asdict(), "share": share} for code, share in shares.items()]

    def peak_memory(self) -> int:
        """The most bytes that one call held at once, beyond those held before it."""
        import tracemalloc  # Slow to import, and seldom wanted.

        self.reset()
        tracemalloc.start()
        try:
            self.bench()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    def count(self, calls: int) -> dict[str, int]:
        """Makes calls for the harness to count, between the marks that Valgrind watches for."""
        bench, turns = self.bench, repeat(None, calls)
        before = getrusage(RUSAGE_THREAD)
        os.sched_get_priority_min(os.SCHED_OTHER)
        for _ in turns:
            bench()
        os.sched_get_priority_min(os.SCHED_OTHER)
        after = getrusage(RUSAGE_THREAD)
        faults = after.ru_minflt + after.ru_majflt - before.ru_minflt - before.ru_majflt
        switches = after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw
        return {"page_faults": faults, "context_switches": switches}

    def call(self, function: str) -> object:
        """Calls any function of the module whose result is JSON."""
        return self._find(function)()

    def unbind(self) -> None:
        if "teardown" in self.hooks:
            self.hooks["teardown"]()
        loading.unload(self.folder)
        gc.enable()
        gc.collect()
        # What survives belongs to no later row, whose collections should not pay for it.
        gc.freeze()

    def _find(self, name: str) -> Callable[..., object]:
        function: Callable[..., object] | None = getattr(self.module, name, None)
        if not callable(function):
            raise Refusal(f"`{self.module.__name__}` has no function `{name}`")
        return function

    def reset(self) -> None:
        if "reset" in self.hooks:
            self.hooks["reset"]()
