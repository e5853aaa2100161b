"""Answers the harness's requests, a line of JSON each way."""

from __future__ import annotations

import _json
import os
import sys

from . import Refusal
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
            return None
        if request == "bind":
            self.program = Program(**fields)
            self.arena_pins = pin_arenas()
            return None
        reply = getattr(self.program, request)(**fields)
        if request == "unbind":
            del self.program
        return reply


def pin_arenas() -> list[bytes]:
    """A few small objects, spread so that 4 MB of free heap stays mapped while they live.

    CPython unmaps an arena once it is empty, and faults its pages in again at the next call.
    Whether one empties would otherwise depend on what earlier rows left behind.
    """
    return [bytes(448) for _ in range(8192)][::256]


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
    worker = Worker()
    with open(channel, "rb") as requests, open(channel, "wb", closefd=False) as replies:
        for line in requests:
            try:
                reply = encode({"Ok": worker.handle(**decode(line))})
            except BaseException as error:  # `sys.exit` in a program is a refusal too.
                reason = describe(error).encode(errors="backslashreplace").decode()
                reply = encode({"Err": reason[:2000]})
            replies.write(reply)
            replies.flush()
    # A program's own threads must not keep the worker alive.
    os._exit(0)
