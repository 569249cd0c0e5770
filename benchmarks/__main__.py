"""`python -m benchmarks [NAME…]` prints every ratio, and fails if one misses its target."""

import importlib
import os
import sys
import tempfile

import pytest

from benchmarks.ratios import Row
from tests.support.processes import isolated_env

NAMES = (
    "lab",
    "nationwide",
    "analysis",
    "gateway",
    "stripe",
    "agent",
    "starting",
    "searching",
    "importing",
    "traces",
    "grading",
)
GROUPS = {"server": ["lab", "nationwide"]}


def line(row: Row) -> str:
    bounds = (("≥", row.at_least), ("≤", row.at_most))
    target = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
    verdict = ("ok" if row.holds else "MISSED") if target else ""
    value = f"{row.value:,.2f} {row.unit}"
    return f"{row.measure:<62} {value:>12}  {target:<7} {verdict:<7} {row.detail}".rstrip()


def run(name: str) -> int:
    """How many targets were missed. One that cannot be measured counts, and the rest still run."""
    missed = 0
    try:
        for row in importlib.import_module(f"benchmarks.{name}").measure():
            print(line(row), flush=True)
            missed += not row.holds
    except (Exception, pytest.skip.Exception) as error:
        print(f"{name}: NOT MEASURED. {type(error).__name__}: {error}", flush=True)
        missed += 1
    return missed


def main(names: list[str]) -> int:
    names = [name for given in names for name in GROUPS.get(given, [given])]
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark named {', '.join(unknown)}. Choose from: {', '.join(NAMES)}.")
    missed = 0
    with tempfile.TemporaryDirectory() as home:
        isolated = isolated_env(home)
        os.environ.clear()
        os.environ.update(isolated)
        for name in names or NAMES:
            missed += run(name)
    print(f"\n{missed} missed." if missed else "\nEvery target holds.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
