"""What each kernel's frame must hold, from its documented meaning.

frames2py scatters with `ufunc.at` and rescales lazily. These use `bincount` and plain assignment,
and apply each weight directly, so the two cannot share a mistake.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from event_stream import Events, Size
from numpy.typing import NDArray

Frame = NDArray[Any]

# Frames are float32, with about seven digits, and nothing below its smallest normal number.
RELATIVE_TOLERANCE = 1e-6
SMALLEST = float(np.finfo(np.float32).tiny)
EVENTS_AT_ONCE = 1_000_000


def event_count(batches: list[Events], size: Size) -> Frame:
    return _histogram(batches, size).astype(np.uint32)


def polarity(batches: list[Events], size: Size) -> Frame:
    on = _histogram(batches, size, lambda call: batches[call]["p"] != 0)
    return np.stack([_histogram(batches, size) - on, on], axis=-1).astype(np.uint32)


def time_surface(batches: list[Events], size: Size) -> Frame:
    width, height = size
    latest = np.zeros(height * width, np.uint64)
    for batch in batches:
        # Times rise, and NumPy keeps the last of the values assigned to one index.
        latest[_pixels(batch, size)] = batch["t"]
    return latest.reshape(height, width)


def exp_decay(batches: list[Events], size: Size, decay: float) -> Frame:
    def weights(call: int) -> Frame:
        return np.full(len(batches[call]), decay ** (len(batches) - 1 - call))

    return _histogram(batches, size, weights).astype(np.float32)


def timestamp_decay(batches: list[Events], size: Size, tau_us: float) -> Frame:
    now = int(batches[-1]["t"][-1])
    # All the events before this together weigh less than float32 can show.
    horizon = now + tau_us * math.log(SMALLEST * RELATIVE_TOLERANCE / tau_us)
    recent = [batch for batch in batches if batch["t"][-1] >= horizon]

    def weights(call: int) -> Frame:
        return np.exp((recent[call]["t"].astype(np.float64) - now) / tau_us)

    return _histogram(recent, size, weights).astype(np.float32)


def require_equal(found: Frame, expected: Frame) -> None:
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        raise ValueError(
            f"the frame is {found.dtype} {found.shape}, not {expected.dtype} {expected.shape}"
        )
    if expected.dtype.kind == "f":
        agrees = np.abs(found - expected) <= RELATIVE_TOLERANCE * expected + SMALLEST
    else:
        agrees = found == expected
    if not agrees.all():
        place = tuple(np.argwhere(~agrees)[0].tolist())
        raise ValueError(
            f"the frame holds {found[place]} at {place}, and the reference {expected[place]}"
        )


def _pixels(batch: Events, size: Size) -> NDArray[np.intp]:
    pixels: NDArray[np.intp] = batch["y"].astype(np.intp)
    pixels *= size[0]
    pixels += batch["x"]
    return pixels


def _histogram(
    batches: list[Events], size: Size, weights: Callable[[int], Frame] | None = None
) -> Frame:
    """The sum at each pixel of its events' weights, which `weights` gives for each call."""
    width, height = size
    total = np.zeros(height * width)
    # Each `bincount` makes a whole frame, so small calls are taken together.
    together = max(1, EVENTS_AT_ONCE // len(batches[0]))
    for first in range(0, len(batches), together):
        calls = range(first, min(first + together, len(batches)))
        pixels = np.concatenate([_pixels(batches[call], size) for call in calls])
        each = np.concatenate([weights(call) for call in calls]) if weights else None
        total += np.bincount(pixels, each, total.size)
    return total.reshape(height, width)
