"""Imports a build's modules, and proves that they are what the build claims."""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES

from . import Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

# The harness appends an assignment to this name to each source that it stages.
STAMP = "_yardstick_stamp"


def load(folder: str, modules: list[str], compiled: bool, stamp: str) -> None:
    """Imports each of `modules` from `folder`."""
    sys.path.insert(0, folder)
    os.chdir(folder)
    for name in modules:
        package = name.partition(".")[0]
        if package in sys.stdlib_module_names:
            raise Refusal(f"`{package}` is the name of a standard module; rename it")
        if compiled and not extensions(folder, name):
            raise Refusal(
                f"`{name}` is really interpreted: "
                "the build left no extension module for this interpreter"
            )
    imported = {name: import_module(name) for name in modules}
    # `__file__` and a function's type both mislead; the memory map does not.
    with open("/proc/self/maps", "rb") as maps:
        mapped = maps.read()
    for name, module in imported.items():
        is_native = any(os.fsencode(path) in mapped for path in extensions(folder, name))
        if compiled and not is_native:
            raise Refusal(f"`{name}` is really interpreted: its extension was not loaded")
        if is_native and not compiled:
            raise Refusal(f"`{name}` is really compiled, in a build that interprets")
        if getattr(module, STAMP, None) != stamp:
            raise Refusal(f"the `{name}` that loaded was not made from this build's source")


def extensions(folder: str, name: str) -> list[str]:
    """The files that may hold module `name`: its own, or a whole package's."""
    parts = name.split(".")
    stems = [parts[: depth + 1] for depth in range(len(parts))] + [[*parts, "__init__"]]
    paths = (os.path.join(folder, *stem) + end for stem in stems for end in EXTENSION_SUFFIXES)
    return [path for path in paths if os.path.isfile(path)]


def import_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise Refusal(f"importing `{name}` raised {type(error).__name__}: {error}") from error


def unload(folder: str) -> None:
    """Forgets `folder`'s modules, so that the next row may use the same names."""
    own = {entry.partition(".")[0] for entry in os.listdir(folder)}
    for name, module in list(sys.modules.items()):
        # A data file may share its name with a module from elsewhere.
        if name.partition(".")[0] in own and not is_from_elsewhere(module, folder):
            del sys.modules[name]
            # An extension is never unloaded, so its inputs would outlive the row.
            if hasattr(module, STAMP):
                vars(module).clear()
    sys.path.remove(folder)
    os.chdir("/")


def is_from_elsewhere(module: ModuleType, folder: str) -> bool:
    origin = getattr(getattr(module, "__spec__", None), "origin", None)
    return origin is not None and not origin.startswith(folder)
