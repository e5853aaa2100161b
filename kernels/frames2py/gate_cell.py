"""One cell of the frames2py gate at one level. data/frames2py.toml names these functions."""

import sys
from functools import partial
from typing import Any

import event_stream
import expected_frames
import frames2py
from levels import Case, EngineLevel, KernelLevel, Level

DECAY = 0.95
TAU_US = 10_000
WARMUP_CALLS = 1

current: Level
fed_sha256: str


def event_count(**axes: Any) -> None:
    _begin(Case(frames2py.EventCount(), expected_frames.event_count, is_windowed=True), **axes)


def polarity(**axes: Any) -> None:
    _begin(Case(frames2py.Polarity(), expected_frames.polarity, is_windowed=True), **axes)


def time_surface(**axes: Any) -> None:
    _begin(Case(frames2py.TimeSurface(), expected_frames.time_surface, is_windowed=False), **axes)


def exp_decay(**axes: Any) -> None:
    reference = partial(expected_frames.exp_decay, decay=DECAY)
    _begin(Case(frames2py.ExpDecay(DECAY), reference, is_windowed=False), **axes)


def timestamp_decay(**axes: Any) -> None:
    reference = partial(expected_frames.timestamp_decay, tau_us=TAU_US)
    _begin(Case(frames2py.TimestampDecay(TAU_US), reference, is_windowed=False), **axes)


def advance() -> None:
    current.advance()


def bench() -> None:
    current.call()


def check() -> dict[str, object]:
    current.check()
    has_gil = getattr(sys, "_is_gil_enabled", lambda: True)()
    return {"inputs": fed_sha256, "runtime": {"gil": has_gil}}


def _begin(
    case: Case, level: str, sensor: dict[str, int], distribution: str, batch: dict[str, int]
) -> None:
    global current, fed_sha256
    size = (sensor["width"], sensor["height"])
    calls = WARMUP_CALLS + batch[f"{level}_calls"]
    batches, fed_sha256 = event_stream.stream(size, batch["events"], distribution, calls)
    if level == "kernel":
        current = KernelLevel(case, size, batches)
    else:
        current = EngineLevel(case, size, batches, batch["interval_ms"])
