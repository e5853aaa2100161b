"""The two levels at which a frames2py kernel is timed, and what each must leave behind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import frames2py
import frames2py._engine
import numpy as np
from event_stream import Events, Size
from expected_frames import Frame, require_equal

# The virtual clock has events arrive at 20 million a second.
NS_PER_EVENT = 50


@dataclass
class Case:
    kernel: Any
    # The frame that some calls' events must give.
    reference: Callable[[list[Events], Size], Frame]
    # Whether a publication empties the frame.
    is_windowed: bool


class Level:
    def __init__(self, case: Case, size: Size, batches: list[Events]) -> None:
        self.case, self.size, self.batches = case, size, batches
        self.calls = 0

    def advance(self) -> None:
        """Readies the next call, outside the clock."""
        self.events = self.batches[self.calls]
        self.watermark = int(self.events["t"][-1])
        self.calls += 1

    def call(self) -> None:
        raise NotImplementedError

    def check(self) -> None:
        require("the number of calls", self.calls, len(self.batches))


class KernelLevel(Level):
    def __init__(self, case: Case, size: Size, batches: list[Events]) -> None:
        super().__init__(case, size, batches)
        self.kernel = case.kernel
        self.state = case.kernel.init_state(size)

    def call(self) -> None:
        self.kernel.begin_call(self.state)
        self.kernel.accumulate(self.events, self.state, self.watermark)

    def check(self) -> None:
        super().check()
        frame = np.empty(*self.kernel.output_spec(self.size))
        self.kernel.read(self.state, frame, self.watermark)
        require_equal(frame, self.case.reference(self.batches, self.size))


class EngineLevel(Level):
    def __init__(self, case: Case, size: Size, batches: list[Events], interval_ms: int) -> None:
        super().__init__(case, size, batches)
        self.interval_ns = interval_ms * 1_000_000
        self.call_ns = len(batches[0]) * NS_PER_EVENT
        # The latest publication's sequence number and watermark, after each call.
        self.seen: list[tuple[int, int | None] | None] = []
        # The engine takes no clock as an argument, so this object stands in for its `time`.
        vars(frames2py._engine)["time"] = self
        self.engine = frames2py.Engine(size, case.kernel, snapshot_interval_ms=interval_ms)

    def monotonic_ns(self) -> int:
        return self.calls * self.call_ns

    def advance(self) -> None:
        if self.calls:
            self._look()
        super().advance()

    def call(self) -> None:
        self.engine.ingest(self.events)

    def check(self) -> None:
        super().check()
        self._look()
        # The first call publishes, then every call that finds a whole interval gone.
        period = max(1, -(-self.interval_ns // self.call_ns))
        for call, seen in enumerate(self.seen):
            published = call - call % period
            expected = (call // period + 1, int(self.batches[published]["t"][-1]))
            require(f"the sequence number and watermark after call {call + 1}", seen, expected)

        stats = self.engine.stats
        require("events_ingested", stats.events_ingested, sum(map(len, self.batches)))
        require("events_out_of_bounds", stats.events_out_of_bounds, 0)
        require("snapshots_published", stats.snapshots_published, published // period + 1)
        require("uptime_ns", stats.uptime_ns, self.calls * self.call_ns)

        # Stopping publishes whatever came after the last publication.
        self.engine.stop()
        snapshot = self.engine.snapshot()
        assert snapshot is not None
        last = self.calls - 1
        window_start = published + 1 if published < last else max(0, last + 1 - period)
        window = self.batches[window_start if self.case.is_windowed else 0 :]
        require_equal(snapshot.frame, self.case.reference(window, self.size))

    def _look(self) -> None:
        # Only the figures are kept: holding a frame would change what the next call frees.
        snapshot = self.engine.snapshot()
        self.seen.append((snapshot.meta.sequence, snapshot.meta.watermark) if snapshot else None)


def require(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise ValueError(f"{what}: found {found}, expected {expected}")
