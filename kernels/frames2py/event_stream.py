"""The events that a cell is fed: in bounds, one a microsecond, and different in every call."""

import hashlib
import sys
from types import ModuleType
from typing import Any

import numpy as np
from frames2py import EVENT_DTYPE
from numpy.typing import NDArray

Events = NDArray[np.void]
Size = tuple[int, int]

CLUSTERS = 8
# Of the sensor's smaller side.
CLUSTER_SPREAD = 0.02
DISTRIBUTIONS = ("uniform", "clustered")


def stream(size: Size, events: int, distribution: str, calls: int) -> tuple[list[Events], str]:
    """The events of each call, and the SHA-256 of them all."""
    seed = [*size, events, DISTRIBUTIONS.index(distribution)]
    kept = _kept_between_cells()
    if kept.get("seed") != seed:
        kept.update(seed=seed, batches=[], digests=[], hasher=hashlib.sha256())
    for call in range(len(kept["batches"]), calls):
        batch = _batch(size, events, distribution, seed, call)
        kept["hasher"].update(batch.view(np.uint8))
        kept["batches"].append(batch)
        kept["digests"].append(kept["hasher"].hexdigest())
    return kept["batches"][:calls], kept["digests"][calls - 1]


def _kept_between_cells() -> dict[str, Any]:
    """This module is imported afresh for each cell, yet ten cells in a row share one stream."""
    name = "_last_event_stream"
    return vars(sys.modules.setdefault(name, ModuleType(name)))


def _batch(size: Size, events: int, distribution: str, seed: list[int], call: int) -> Events:
    random = np.random.default_rng([*seed, call + 1])
    batch = np.empty(events, EVENT_DTYPE)
    # From 1, because a time surface cannot tell an event at 0 from none.
    batch["t"] = np.arange(call * events + 1, (call + 1) * events + 1, dtype=np.uint64)
    batch["p"] = random.integers(2, size=events, dtype=np.uint8)
    if distribution == "uniform":
        for field, side in zip("xy", size, strict=True):
            batch[field] = random.integers(side, size=events, dtype=np.uint16)
    else:
        centres = np.random.default_rng(size).uniform(0.1, 0.9, (2, CLUSTERS)).astype(np.float32)
        cluster = random.integers(CLUSTERS, size=events)
        for field, side, shares in zip("xy", size, centres, strict=True):
            place = random.standard_normal(events, dtype=np.float32)
            place *= CLUSTER_SPREAD * min(size)
            place += (shares * side)[cluster]
            batch[field] = np.rint(place, out=place).clip(0, side - 1, out=place)
    # So that the digest stays true of what every cell is fed.
    batch.flags.writeable = False
    return batch
