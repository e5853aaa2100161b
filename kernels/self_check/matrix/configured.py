"""A matrix's adapter, which goes wrong in the way that its workload names when `wrong` is set."""

from pathlib import Path
from typing import Any

state: dict[str, Any] = {}


def setup(workload: str, settings: dict[str, bool], cache: str) -> None:
    fault = Path(workload).read_text().strip() if settings["wrong"] else None
    state.update(settings, fault=fault, has_run=False)


def settings() -> dict[str, bool]:
    is_lost = state["fault"] == "ignores" or (state["fault"] == "reverts" and state["has_run"])
    return {"wrong": state["wrong"] and not is_lost}


def run() -> int:
    state["has_run"] = True
    return 41 if state["fault"] == "disagrees" else 42
