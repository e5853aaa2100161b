"""Imports a build's modules, and proves that they are what the build claims."""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES, PathFinder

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
    mapped = mapped_files()
    for name, module in imported.items():
        is_native = any(path in mapped for path in extensions(folder, name))
        if compiled and not is_native and not is_defined_in(folder, module, mapped):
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


def mapped_files() -> dict[str, list[range]]:
    """The addresses of each file in this process's memory."""
    files: dict[str, list[range]] = {}
    with open("/proc/self/maps", "rb") as maps:
        for line in maps:
            addresses, *fields = line.rstrip(b"\n").split(maxsplit=5)
            if len(fields) == 5:
                start, end = (int(address, 16) for address in addresses.split(b"-"))
                files.setdefault(os.fsdecode(fields[4]), []).append(range(start, end))
    return files


def is_defined_in(folder: str, module: object, mapped: dict[str, list[range]]) -> bool:
    """Whether `module` was made from a C definition in one of `folder`'s libraries.

    mypyc puts the code of several modules in one library. That library makes a sibling's module
    itself, so the sibling's own extension is never loaded.
    """
    import ctypes  # Slow to import, and seldom wanted.

    if not isinstance(module, type(sys)):
        return False
    definition_of = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object)
    address = definition_of(("PyModule_GetDef", ctypes.pythonapi))(module)
    holders = (path for path, spans in mapped.items() if any(address in span for span in spans))
    return any(path.startswith(folder + os.sep) for path in holders)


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
    if any(PathFinder.find_spec(name) for name in own - {"__pycache__"} if name):
        forget_python_packages()
    os.chdir("/")


def forget_python_packages() -> None:
    """Has the next row import the installed packages afresh, except those with extensions.

    This row had its own copy of one of them, which the others may have imported and still hold.
    """
    origins = {name: origin_of(module) or "" for name, module in sys.modules.items()}
    kept = {name.partition(".")[0] for name, origin in origins.items() if origin.endswith(".so")}
    kept |= {*sys.stdlib_module_names, "__main__", str(__package__)}
    for name in origins:
        if name.partition(".")[0] not in kept:
            del sys.modules[name]


def origin_of(module: ModuleType) -> str | None:
    return getattr(getattr(module, "__spec__", None), "origin", None)


def is_from_elsewhere(module: ModuleType, folder: str) -> bool:
    origin = origin_of(module)
    return origin is not None and not origin.startswith(folder)
