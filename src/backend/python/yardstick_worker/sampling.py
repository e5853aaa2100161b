"""Finds whose code a program spends its CPU time in, by sampling its stacks."""

from __future__ import annotations

import ctypes
import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from threading import get_ident
from time import monotonic
from types import FrameType
from typing import NamedTuple

from . import Refusal, loading

# These two are as in stacks.c.
KEPT = 256
DEPTH = 128

# The kernel rounds this up to its own tick.
INTERVAL_SECONDS = 0.001
SAMPLES = 100
# This many settle it, if all are in the program's own code.
FEWEST_SAMPLES = 25
# For a program that mostly waits, or mostly resets.
PATIENCE_SECONDS = 2.0


class Stack(ctypes.Structure):
    _fields_ = [
        ("depth", ctypes.c_int),
        ("thread", ctypes.c_ulong),
        ("addresses", ctypes.c_size_t * DEPTH),
    ]


class Code(NamedTuple):
    """A module of the standard library by its name, or any other by its file."""

    is_standard: bool
    name: str


class Sampler:
    def __init__(self, library: str, folder: str) -> None:
        self.folder = folder + os.sep
        self.library = ctypes.PyDLL(library)
        self.stacks = (Stack * KEPT).in_dll(self.library, "stacks")
        self.taken = ctypes.c_uint.in_dll(self.library, "taken")
        # Through ctypes itself, setting this would be sampled as part of a short call.
        self.is_wanted = memoryview(ctypes.c_char.in_dll(self.library, "is_wanted")).cast("B")
        self.extensions = extension_ranges()
        self.read = 0
        self.outside: Counter[Code] = Counter()

    def run(self, reset: Callable[[], None], bench: Callable[[], object]) -> dict[Code, float]:
        """The share of `bench`'s time that goes to each module outside the folder."""
        signal.signal(signal.SIGPROF, self.on_signal)
        if self.library.install():
            raise Refusal("it cannot handle SIGPROF")
        deadline = monotonic() + PATIENCE_SECONDS
        signal.setitimer(signal.ITIMER_PROF, INTERVAL_SECONDS, INTERVAL_SECONDS)
        try:
            while self.read < (SAMPLES if self.outside else FEWEST_SAMPLES):
                reset()
                self.is_wanted[0] = 1
                bench()
                self.is_wanted[0] = 0
                if monotonic() > deadline:
                    break
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        if self.read < FEWEST_SAMPLES:
            return {}
        return {code: count / self.read for code, count in self.outside.items()}

    def on_signal(self, _: int, frame: FrameType | None) -> None:
        was_wanted, self.is_wanted[0] = self.is_wanted[0], 0
        # An extension that is still on the stack has called back into `frame`.
        buffer = (ctypes.c_size_t * (2 * DEPTH))()
        callers = set(buffer[: self.library.backtrace(buffer, len(buffer))])
        frames = {**sys._current_frames(), get_ident(): frame}
        while self.read < self.taken.value:
            stack = self.stacks[self.read % KEPT]
            self.read += 1
            addresses = [at for at in stack.addresses[: stack.depth] if at not in callers]
            native = [code for at in addresses for span, code in self.extensions if at in span]
            interpreted = list(modules_of(frames.get(stack.thread)))
            # Another thread is seen late, and may by now be idle in its pool.
            if stack.thread != get_ident():
                interpreted = [code for code in interpreted if not code.is_standard]
            owner = self.owner(native + interpreted)
            if owner:
                self.outside[owner] += 1
        self.is_wanted[0] = was_wanted

    def owner(self, innermost_first: list[Code]) -> Code | None:
        """Whom a sample is charged to, or `None` for the program itself.

        A package is charged for its own calls to the standard library.
        """
        standard = None
        for code in innermost_first:
            if code.is_standard:
                standard = code
            elif code.name.startswith(self.folder):
                break
            else:
                return code
        return standard


def modules_of(frame: FrameType | None) -> Iterator[Code]:
    """The module of each frame, from `frame` out to the worker's own."""
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package == __package__:
            return
        if package in sys.stdlib_module_names:
            yield Code(True, package)
        elif path := frame.f_globals.get("__file__"):
            yield Code(False, path)
        frame = frame.f_back


def extension_ranges() -> list[tuple[range, Code]]:
    """The addresses of each extension, and of each library that a package brought."""
    files = (getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()])
    imported = {os.path.realpath(str(file)) for file in files if str(file).endswith(".so")}
    environment = os.path.realpath(sys.prefix) + os.sep
    ranges = []
    for path, spans in loading.mapped_files().items():
        if path in imported or path.startswith(environment) or ".cpython-" in path:
            folder, name = os.path.split(path)
            is_standard = os.path.basename(folder) == "lib-dynload"
            code = Code(is_standard, name.partition(".")[0].lstrip("_") if is_standard else path)
            ranges += [(span, code) for span in spans]
    return ranges
