"""Whose code a submission is: the reference's, the bare starter's, a classmate's or its own.

Code is compared by the shape of its syntax, so that new names, comments and order hide nothing.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from agent.lab.exercise import bare_files
from agent.lab.grading.bodies import BUILT_IN
from agent.lab.grading.source import Module, parse_module

STRETCH = 12  # nodes of syntax that are compared at a time
MIN_STRETCHES = 40  # fewer could be the same by chance
ALIKE = 0.8
MOSTLY = 0.6  # for the reference and the starter, which change from one release to the next
MAX_HOLDERS = 6  # of one stretch: a whole class may share it


@dataclass(frozen=True)
class Authorship:
    """What is left of the server's code once the reference and the starter are taken away."""

    shapes: frozenset[int] = frozenset()
    words: frozenset[str] = frozenset()  # of its names, comments and texts
    uses_the_starter: bool = False

    @property
    def is_the_bare_starter(self) -> bool:
        return self.uses_the_starter and len(self.shapes) < STRETCH

    def likeness(self, other: "Authorship") -> float:
        """The share of the smaller one's code that the other has too."""
        smaller = min(len(self.shapes), len(other.shapes))
        # The starter leaves so little to write that honest solutions have the same shape.
        needs_words = self.uses_the_starter and other.uses_the_starter
        same_words = len(self.words & other.words) >= max(5, len(self.words | other.words) * ALIKE)
        if smaller < MIN_STRETCHES or (needs_words and not same_words):
            return 0
        return len(self.shapes & other.shapes) / smaller


def is_the_reference_s(module: Module) -> bool:
    shapes = _shapes([module])
    return len(shapes) >= MIN_STRETCHES and len(shapes & _reference()) >= len(shapes) * MOSTLY


def authorship_of(modules: Sequence[Module]) -> Authorship:
    shapes, starter = _shapes(modules), _starter()
    uses_it = len(shapes & starter.shapes) >= len(starter.shapes) * MOSTLY
    if not uses_it:
        return Authorship(shapes)
    return Authorship(shapes - starter.shapes, _words(modules) - starter.words, True)


def copies_among(works: Sequence[Authorship]) -> Iterator[tuple[int, int, float]]:
    """Two positions and their likeness. Each is held against the few that share most with it."""
    holders: defaultdict[int | str, list[int]] = defaultdict(list)
    for position, work in enumerate(works):
        marks: list[int | str] = [*work.shapes, *work.words]
        shared = Counter(other for mark in marks for other in holders[mark])
        for other, _ in shared.most_common(2 * MAX_HOLDERS):
            if (likeness := work.likeness(works[other])) >= ALIKE:
                yield other, position, likeness
        for mark in marks:
            if len(holders[mark]) < MAX_HOLDERS:
                holders[mark].append(position)


@cache
def _reference() -> frozenset[int]:
    """The agent never imports the server: its files are only read."""
    spec = find_spec("internal_api")
    folders = spec.submodule_search_locations or [] if spec else []
    texts = (path.read_text("utf-8") for folder in folders for path in Path(folder).rglob("*.py"))
    return _shapes(
        parse_module("", text) for text in texts if re.search("fastapi|starlette|mcp", text)
    )


@cache
def _starter() -> Authorship:
    files = bare_files()
    modules = [parse_module(path, files[path]) for path in files if path.endswith(".py")]
    return Authorship(_shapes(modules), _words(modules))


def _words(modules: Iterable[Module]) -> frozenset[str]:
    return frozenset(word for one in modules for word in re.findall(r"\w{3,}", one.text))


def _shapes(modules: Iterable[Module]) -> frozenset[int]:
    shapes = set()
    for module in modules:
        for statement in module.tree.body:
            nodes = list(_nodes(statement))
            starts = range(len(nodes) - STRETCH + 1)
            shapes |= {hash(tuple(nodes[start : start + STRETCH])) for start in starts}
    return frozenset(shapes)


def _nodes(statement: ast.stmt) -> Iterator[str]:
    """Only the names that the author could not choose are kept."""
    pending: list[ast.AST] = [statement]
    while pending:
        match node := pending.pop():
            case (
                ast.Expr(value=ast.Constant())
                | ast.Import()
                | ast.ImportFrom()
                | ast.expr_context()
            ):
                continue
            case ast.arg():
                yield "arg"
                continue
            case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
                yield name
            case ast.Name(id=name) if name in BUILT_IN:
                yield name
            case _:
                yield type(node).__name__.removeprefix("Async")
        returns = getattr(node, "returns", None)
        pending += reversed([one for one in ast.iter_child_nodes(node) if one is not returns])
