"""A gate's kernel. Each function that serves as `setup` chooses what `check` will find."""

import os
from typing import Any

found: dict[str, Any] = {"inputs": "fixed", "runtime": {"sound": True}}


def sound() -> None:
    pass


def wrong_state() -> None:
    found.clear()


def changing_inputs() -> None:
    found["inputs"] = str(os.getpid())


def wrong_runtime() -> None:
    found["runtime"]["sound"] = False


def bench() -> None:
    pass


def check() -> dict[str, Any]:
    if not found:
        raise ValueError("the state is wrong")
    return found
