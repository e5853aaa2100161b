"""Loads the very files that yardstick built, for a peer to time."""

import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path


def load_bench(path: str) -> Callable[[], object]:
    """A program's `bench`, after any `setup`. Several builds of one program can be held at once."""
    name = Path(path).name.partition(".")[0]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader, path
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    del sys.modules[name]
    getattr(module, "setup", lambda: None)()
    bench: Callable[[], object] = module.bench
    return bench
