"""Answers the harness's requests, a line of JSON each way."""

from __future__ import annotations

import _json
import os
import sys

from . import Refusal
from .gil import GilWatch
from .program import Program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Decoding:
    """The options of `json`'s own C scanner. It has no hooks."""

    strict, parse_int, parse_float = True, int, float

    def __getattr__(self, hook: str) -> None:
        return None


def decode(line: bytes) -> Any:
    options: Any = Decoding()
    return _json.make_scanner(options)(line.decode(), 0)[0]


def encode(reply: object) -> bytes:
    def refuse(value: object) -> None:
        raise Refusal(f"it returned a {type(value).__name__}, which is not JSON")

    quote = _json.encode_basestring_ascii
    encoder = _json.make_encoder({}, refuse, quote, None, ":", ",", False, False, False)
    return "".join(encoder(reply, 0)).encode() + b"\n"


class Worker:
    program: Program

    def handle(self, request: str, **fields: Any) -> object:
        if request == "ready":
            # Its pages are mapped now, while the other workers start too.
            self.heap_pins = pin_heap()
            return None
        if request == "bind":
            self.program = Program(**fields)
            self.heap_pins = pin_heap()
            return None
        reply = getattr(self.program, request)(**fields)
        if request == "unbind":
            del self.program
        return reply


def pin_heap() -> list[object]:
    """Scattered objects that, while they live, keep the heap as a long-running process has it.

    CPython gives up a pool or an arena once it is empty, and sets it up again for the next object.
    Whether one empties would otherwise depend on what earlier rows left behind.
    """
    int_pools = list(range(1000, 3048))[::16]
    small_pools = [[bytes(size) for _ in range(512)][::16] for size in range(8, 256, 16)]
    four_megabytes = [bytes(448) for _ in range(8192)][::256]
    return [int_pools, small_pools, four_megabytes]


def describe(error: BaseException) -> str:
    """The exception, and the innermost line outside the worker that it came from."""
    if isinstance(error, Refusal):
        return str(error)
    place = ""
    trace = error.__traceback__
    while trace:
        path = trace.tb_frame.f_code.co_filename
        if not path.startswith(("<", os.path.dirname(__file__))):
            place = f" ({os.path.basename(path)}, line {trace.tb_lineno})"
        trace = trace.tb_next
    return f"raised {type(error).__name__}: {error}{place}"


def main() -> None:
    # The channel arrives as standard input, where a program could read from it.
    channel = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    del sys.path[0]
    worker, gil = Worker(), GilWatch()
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as replies:
        for line in requests:
            try:
                reply = encode({"Ok": worker.handle(**decode(line))})
                gil.require_unchanged()
            except BaseException as error:  # `sys.exit` in a program is a refusal too.
                reason = describe(error).encode(errors="backslashreplace").decode()
                reply = encode({"Err": reason[:2000]})
            replies.write(reply)
            replies.flush()
    # A program's own threads must not keep the worker alive.
    os._exit(0)
