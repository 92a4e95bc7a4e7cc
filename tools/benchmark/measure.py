"""The time and memory that a command takes."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run(command: list[str], folder: Path) -> Cost:
    """Runs a command whose exit code is 0, or 1 for findings."""
    # A child of this process would count this process's memory as its own.
    with tempfile.NamedTemporaryFile("r") as report:
        timed = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={report.name}", *command]
        start = time.perf_counter()
        result = subprocess.run(timed, check=False, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        if result.returncode not in (0, 1):
            raise SystemExit(f"{command} failed in {folder}:\n{result.stderr.decode(errors='replace')}")
        return Cost(seconds, int(report.read()) * 1024 / 1e6)


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(*(statistics.median(column) for column in zip(*costs, strict=True)))
