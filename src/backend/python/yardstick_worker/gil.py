"""Sees that a free-threaded interpreter stays so."""

from __future__ import annotations

import sys

from . import Refusal


def is_enabled() -> bool:
    return bool(getattr(sys, "_is_gil_enabled", lambda: True)())


class GilWatch:
    """CPython turns the GIL on for good when it loads an extension that may need it."""

    def __init__(self) -> None:
        self.began_enabled = is_enabled()
        self.culprit = "an extension"
        if not self.began_enabled:
            import warnings  # Slow to import, and seldom wanted.

            warnings.showwarning = self.note_warning

    def note_warning(self, message: Warning | str, *_: object, **__: object) -> None:
        """CPython names the extension only in a warning."""
        _before, found, rest = str(message).partition("(GIL) has been enabled to load module '")
        if found:
            self.culprit = "`" + rest.partition("'")[0] + "`"

    def require_unchanged(self) -> None:
        if is_enabled() != self.began_enabled:
            raise Refusal(
                f"it is not free-threaded: importing {self.culprit} turned the GIL back on. "
                'Give the build `env = { PYTHON_GIL = "0" }` to keep it off, or "1" to accept it'
            )
