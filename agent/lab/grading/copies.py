"""Whose code a submission is: the reference's, the bare starter's, a classmate's or its own.

Code is compared by the shape of its syntax, so that new names, comments and order hide nothing.
"""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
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
MIN_CLASS = 5  # among fewer, code that most of them have is a copy like any other
MAX_HOLDERS = 6  # of one stretch: a whole class may share it


@dataclass(frozen=True)
class Authorship:
    """What is left of the server's code once all that was given to the class is taken away."""

    shapes: frozenset[int] = frozenset()
    words: frozenset[str] = frozenset()  # of its names, comments and texts
    uses_the_starter: bool = False

    @property
    def is_the_bare_starter(self) -> bool:
        return self.uses_the_starter and len(self.shapes) < STRETCH

    def shared_words(self, other: "Authorship") -> float:
        return len(self.words & other.words) / max(5, len(self.words | other.words))

    def is_like(self, other: "Authorship") -> bool:
        """Whether most of the smaller one's code is in the other too."""
        smaller = min(len(self.shapes), len(other.shapes))
        # A starter leaves so little to write that honest solutions have the same shape.
        if self.uses_the_starter and other.uses_the_starter and self.shared_words(other) < ALIKE:
            return False
        return smaller >= MIN_STRETCHES and len(self.shapes & other.shapes) >= smaller * ALIKE


@dataclass(frozen=True)
class Copy:
    like: Sequence[int]  # classmates, the closest first
    is_common: bool  # it has next to nothing that most of the class lacks


def is_the_reference_s(module: Module) -> bool:
    shapes = _shapes([module])
    return len(shapes) >= MIN_STRETCHES and len(shapes & _reference()) >= len(shapes) * MOSTLY


def code_of(modules: Sequence[Module]) -> Authorship:
    words = (word for one in modules for word in re.findall(r"\w{3,}", one.text))
    return Authorship(_shapes(modules), frozenset(words))


def authorship_of(modules: Sequence[Module], template: Authorship | None = None) -> Authorship:
    """`template` is a starter of the course's own, beside govlab's."""
    code = code_of(modules)
    for given in filter(None, [_starter(), template]):
        uses_it = len(code.shapes & given.shapes) >= len(given.shapes) * MOSTLY
        if uses_it or given is template:
            own = code.shapes - given.shapes, code.words - given.words
            code = Authorship(*own, uses_it or code.uses_the_starter)
    return code


def copies_among(works: Sequence[Authorship]) -> dict[int, Copy]:
    """By position. What most of a class has may be a template, so the rest tells who copied."""
    coded = [work.shapes for work in works if work.shapes and not work.uses_the_starter]
    counts = Counter(shape for shapes in coded for shape in shapes)
    common = {shape for shape in counts if 2 * counts[shape] > len(coded) >= MIN_CLASS}
    rest = [replace(work, shapes=work.shapes - common) for work in works]
    copies = {}
    for at, alike in _alike(works).items():
        is_common = len(rest[at].shapes) < MIN_STRETCHES
        sources = [other for other in alike if is_common or rest[at].is_like(rest[other])]
        sources.sort(key=lambda other: -works[at].shared_words(works[other]))
        if sources:
            copies[at] = Copy(sources, is_common)
    return copies


def _alike(works: Sequence[Authorship]) -> dict[int, list[int]]:
    """Each is held against the few that share most with it."""
    holders: defaultdict[int | str, list[int]] = defaultdict(list)
    alike = defaultdict(list)
    for at, work in enumerate(works):
        marks: list[int | str] = [*work.shapes, *work.words]
        shared = Counter(other for mark in marks for other in holders[mark])
        for other, _ in shared.most_common(2 * MAX_HOLDERS):
            if work.is_like(works[other]):
                alike[at].append(other)
                alike[other].append(at)
        for mark in marks:
            if len(holders[mark]) < MAX_HOLDERS:
                holders[mark].append(at)
    return alike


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
    return code_of([parse_module(path, files[path]) for path in files if path.endswith(".py")])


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
