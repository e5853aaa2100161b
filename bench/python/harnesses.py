"""One run of each harness on the same built files, reduced to the same figures."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
PYPERF = "pyperf==2.11.0"
CONTROL, SUBJECT, REFERENCE = "control", "by", "cpython"


@dataclass
class Ratio:
    value: float
    interval: tuple[float, float] | None


@dataclass
class Reading:
    """What one run took, and its ratios by program, build and the build that it is against."""

    seconds: float
    cells: int
    ratios: dict[tuple[str, str, str], Ratio]


@dataclass
class Yardstick:
    program: Path
    out: Path
    cpu: int

    def run(self, *arguments: str) -> Any:
        """The first suite's results."""
        common = ["--out", str(self.out), "--cpu", str(self.cpu), "--allow-noisy"]
        command = [str(self.program), *common, *arguments]
        variables = os.environ | {"YARDSTICK_DATA": str(ROOT / "data")}
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=variables)
        return json.loads((self.out / "last.json").read_text())["suites"][0]

    def stock(self, programs: list[str], *arguments: str) -> Any:
        return self.run("--suite=python", *(f"--kernel={name}" for name in programs), *arguments)

    def read(self, programs: list[str]) -> Reading:
        suite = self.stock(programs)
        ratios = {
            (row["kernel"], ratio["of"], ratio["to"]): Ratio(
                ratio["value"], (ratio["low"], ratio["high"])
            )
            for row in suite["rows"]
            for ratio in [*row["ratios"], row["control"]]
            if ratio["to"] == REFERENCE or ratio["of"] == CONTROL
        }
        cells = sum(len(row["time_ns"]) + 1 for row in suite["rows"])
        return Reading(suite["measure_seconds"], cells, ratios)


class Peers:
    """They run on yardstick's core, under its interpreter, on the files in its cache."""

    def __init__(self, yardstick: Yardstick, programs: list[str]) -> None:
        builds = {build["name"]: build for build in yardstick.stock(programs, "--check")["builds"]}
        self.pinned = ["taskset", "--cpu-list", str(yardstick.cpu)]
        self.python = Path(builds[REFERENCE]["python"]["interpreter"]["path"]).expanduser()
        self.pyperf = yardstick.out / f"pyperf-{builds[REFERENCE]['python']['version']}"
        self.files: dict[str, dict[str, str]] = {}
        for name in programs:
            sources = [ROOT / "kernels/python", yardstick.out / "python/transpiled"]
            source = next(
                folder / f"{name}.py" for folder in sources if (folder / f"{name}.py").exists()
            )
            self.files[name] = {REFERENCE: str(source)} | {
                build: str(Path(file["path"]).expanduser())
                for build in builds
                for file in builds[build]["artefacts"]
                if build != REFERENCE and f"/{name}.cpython" in file["path"]
            }

    def one_process(self) -> Reading:
        command = [*self.pinned, str(self.python), "-B", str(HERE / "one_process.py")]
        began = time.perf_counter()
        printed = subprocess.check_output(command, input=json.dumps(self.files), text=True)
        seconds = time.perf_counter() - began
        ratios = {}
        for name, times in json.loads(printed).items():
            for build in times.keys() - {REFERENCE}:
                base = SUBJECT if build == CONTROL else REFERENCE
                quotients = sorted(a / b for a, b in zip(times[build], times[base], strict=True))
                # Of 21, the sixth from each end bound the median's exact 95% interval.
                ratios[name, build, base] = Ratio(quotients[10], (quotients[5], quotients[-6]))
        return Reading(seconds, sum(map(len, self.files.values())), ratios)

    def with_pyperf(self) -> Reading:
        """Only the subject and its control, since it is slow."""
        python = str(self.pyperf / "bin/python")
        if not (self.pyperf / "bin/pyperf").exists():
            subprocess.run([self.python, "-m", "venv", self.pyperf], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", PYPERF], check=True)

        def mean(file: str) -> float:
            with tempfile.TemporaryDirectory() as folder:
                saved = Path(folder, "values.json")
                command = [python, "-B", str(HERE / "with_pyperf.py"), file, "-q", "-o", str(saved)]
                subprocess.run([*self.pinned, *command], check=True, stdout=subprocess.DEVNULL)
                runs = json.loads(saved.read_text())["benchmarks"][0]["runs"]
            return statistics.fmean(value for run in runs for value in run.get("values", []))

        began = time.perf_counter()
        ratios = {
            (name, CONTROL, SUBJECT): Ratio(mean(files[CONTROL]) / mean(files[SUBJECT]), None)
            for name, files in self.files.items()
        }
        return Reading(time.perf_counter() - began, 2 * len(ratios), ratios)
