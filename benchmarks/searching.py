"""The grep tool against ripgrep itself, and how much text it saves a model on this repository."""

import asyncio
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from agent.settings import Settings
from agent.tools.grep import find_ripgrep
from agent.tools.local import local_tools
from agent.tools.sandbox import walk
from benchmarks.ratios import Row, interleaved, timed
from tests.support.processes import REPO

FOLDERS, FILES_IN_EACH, LINES_IN_EACH = 400, 50, 200
SEARCHES = ("Retry-After", "refresh_skew_seconds", "default_filters", "ROUND_HALF_UP", "def divide")
Grep = Callable[..., str]


def measure() -> Iterator[Row]:
    with asyncio.Runner() as runner:

        def grep_in(workspace: Path) -> Grep:
            tool = local_tools(Settings(workspace=workspace))[0]
            return lambda **arguments: runner.run(tool.ainvoke(arguments))

        yield from text_saved(grep_in(REPO))
        with tempfile.TemporaryDirectory() as tree:
            write_tree(Path(tree))
            yield from against_ripgrep(grep_in(Path(tree)), tree)


def text_saved(grep: Grep) -> Iterator[Row]:
    """Reading is given the best case: it lists the files, then opens only those that match."""
    listing = len("\n".join(walk(REPO, ".", lambda _: True)))
    searched = read = 0
    for pattern in SEARCHES:
        found = grep(pattern=pattern)
        assert "[truncated" not in found.rpartition("\n")[2], pattern
        searched += len(found)
        files = grep(pattern=pattern, output_mode="files_with_matches").split("\n")
        read += listing + sum(len((REPO / file).read_text(encoding="utf-8")) for file in files)
    detail = f"{searched:,} against {read:,} characters, in {len(SEARCHES)} searches"
    yield Row(
        "Text that grep returns, against listing and reading",
        100 * searched / read,
        "%",
        detail=detail,
    )


def write_tree(root: Path) -> None:
    """20,000 files and about 300 MB, with the word `needle` in 40 of them."""
    choose = random.Random(0).choices
    words = ["".join(choose("abcdefghijklmnopqrstuvwxyz", k=8)) for _ in range(2000)]
    lines = [" ".join(choose(words, k=8)) + "\n" for _ in range(2000)]
    for folder in range(FOLDERS):
        (place := root / f"{folder // 20}/{folder}").mkdir(parents=True)
        for file in range(FILES_IN_EACH):
            planted = "the needle 42\n" if file == 0 and folder % 10 == 0 else ""
            text = "".join(choose(lines, k=LINES_IN_EACH)) + planted
            (place / f"{file}.txt").write_text(text, encoding="utf-8")


def against_ripgrep(grep: Grep, tree: str) -> Iterator[Row]:
    ripgrep = find_ripgrep()
    assert ripgrep, "run scripts/get-ripgrep.sh .venv/bin"

    def ours(pattern: str) -> None:
        assert grep(pattern=pattern).count("the needle 42") == FOLDERS // 10

    def theirs(pattern: str) -> None:
        command = [ripgrep, "--line-number", pattern, "."]
        found = subprocess.run(command, cwd=tree, capture_output=True, check=True, timeout=60)
        assert found.stdout.count(b"the needle 42") == FOLDERS // 10

    for kind, pattern in (("a word", "needle"), ("a regular expression", "ne+dle [0-9]+")):
        both = interleaved(timed(partial(ours, pattern)), timed(partial(theirs, pattern)), 11)
        detail = f"{both.ours * 1000:.0f} ms against {both.baseline * 1000:.0f} ms"
        name = f"grep on {FOLDERS * FILES_IN_EACH:,} files, {kind}, against rg"
        yield Row(name, both.ratio, at_most=1.2, detail=detail)
