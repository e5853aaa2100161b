"""Runs one Catnip program under one configuration. data/catnip.toml names these functions."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catnip import Catnip


@dataclass
class Trial:
    source: str
    settings: dict[str, Any]
    cache: Path
    instance: Any = None


trial: Trial


def setup(workload: str, settings: dict[str, Any], cache: str) -> None:
    global trial
    trial = Trial(Path(workload).read_text(encoding="utf-8"), settings, Path(cache))
    start_prepared()


def settings() -> dict[str, Any]:
    """What the instance now holds, which a pragma in the program may have changed."""
    pragmas = trial.instance.pragma_context
    return {
        "vm_mode": trial.instance.vm_mode,
        "optimize": pragmas.optimize_level,
        "jit": pragmas.jit_enabled,
        "tco": pragmas.tco_enabled,
    }


def construct() -> None:
    trial.instance = Catnip(**trial.settings)


def parse() -> None:
    trial.instance.parse(trial.source)


def execute() -> object:
    return trial.instance.execute()


def end_to_end() -> object:
    construct()
    parse()
    return execute()


def start_empty() -> None:
    """Drops the last instance, and the traces that its JIT left on disk."""
    trial.instance = None
    shutil.rmtree(trial.cache)
    trial.cache.mkdir()


def start_constructed() -> None:
    start_empty()
    construct()


def start_prepared() -> None:
    start_constructed()
    parse()


def split() -> dict[str, int] | None:
    """Nanoseconds by phase. Catnip times only its VM, which the AST executor does not use."""
    if trial.instance.vm_mode == "off":
        return None
    _, microseconds = trial.instance._pipeline.execute_timed(trial.source)
    return {phase: 1000 * microseconds[phase] for phase in ("parse", "compile", "execute")}
