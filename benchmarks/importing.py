"""The import of a nationwide FINBRA year, against Python's csv reading the same file."""

import csv
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.ratios import Row, interleaved, timed
from tests.support import nationwide
from tests.support.processes import BIN, isolated_env

YEAR = 2024
# A child starts with its parent's peak memory, so a small process in between measures it.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Import:
    """The whole `govlab-api import` process, into an empty store."""

    def __init__(self, file: Path, towns: int) -> None:
        self.file = file
        self.towns = towns
        self.peak_mb = 0.0

    def __call__(self) -> float:
        with tempfile.TemporaryDirectory(dir=self.file.parent) as home:
            command = [sys.executable, "-Sc", _PEAK, BIN / "govlab-api", "import", self.file]
            start = time.perf_counter()
            peak = subprocess.check_output(command, env=isolated_env(home), cwd=home, timeout=600)
            seconds = time.perf_counter() - start
            self._check(Path(home, "store", "official.sqlite3"))
        self.peak_mb = max(self.peak_mb, int(peak) / (2**20 if sys.platform == "darwin" else 2**10))
        return seconds

    def _check(self, store: Path) -> None:
        last = nationwide.towns(self.towns)[-1]
        with closing(sqlite3.connect(store)) as db:
            held = dict(db.execute("SELECT ibge_code, liquidado FROM amounts WHERE account = '10'"))
        expected = nationwide.report(last, YEAR)["Despesas Liquidadas"]["10"]
        if len(held) != self.towns or held[last.ibge_code] != expected:
            raise AssertionError(f"the import of {self.file} stored wrong figures")


def read_with_csv(path: Path) -> None:
    with path.open(encoding="latin-1", newline="") as file:
        for _ in csv.reader(file, delimiter=";"):
            pass


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = (
            Import(nationwide.write_finbra(Path(folder, f"{towns}.csv"), YEAR, towns), towns)
            for towns in (nationwide.TOWNS, nationwide.TOWNS // 10)
        )
        speed = interleaved(whole, timed(lambda: read_with_csv(whole.file)), rounds=3)
        tenth_seconds = sorted(tenth() for _ in range(3))[1]
        size = whole.file.stat().st_size / 2**20
    detail = f"{speed.ours:.1f} s against {speed.baseline:.1f} s, for {size:.0f} MB"
    yield Row("Import of a nationwide year / csv", speed.ratio, at_most=5, detail=detail)
    yield Row("Import of a nationwide year, peak memory", whole.peak_mb, "MB", at_most=300)
    yield Row("Import time at ten times the data", speed.ours / tenth_seconds, at_most=10)
    yield Row("Import memory at ten times the data", whole.peak_mb / tenth.peak_mb, at_most=10)
