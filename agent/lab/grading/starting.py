"""Why a server would not start. A file is easy to leave out, and a name to misspell."""

import posixpath
import re
import symtable
import warnings
from collections.abc import Collection, Iterator

from agent.lab.grading.bodies import BUILT_IN
from agent.lab.grading.finding import Finding, failed, unchecked
from agent.lab.grading.source import Module, Source
from agent.lab.grading.submission import Submission

_LIBRARIES = ("mcp", "fastmcp", "fastapi")  # a learner's folder may have the same name


def would_not_start(
    submission: Submission, source: Source, main: Collection[Module]
) -> Iterator[Finding]:
    """`main` have the routes and the server. A draft that nothing imports need not run."""
    imported = {part for one in source.modules for name in one.imports for part in name.split(".")}
    servers = [
        one
        for one in source.modules
        if one.serves and one.path.endswith(".py")
        if one in main or posixpath.basename(one.path).removesuffix(".py") in imported
    ]
    launchers = [
        one for one in source.modules if any(".mcp_server" in name for name in one.imports)
    ]
    for module in dict.fromkeys([*servers, *launchers]):
        yield from _check_imports(module, submission, source)
    for module in servers:
        if name := next(_undefined_names(module.text), None):
            yield unchecked("source.undefined", path=module.path, name=name)
    called = {name for module in source.modules for name in module.called}
    if "APIRouter" in called and "include_router" not in called and not source.unparsed:
        yield unchecked("source.unmounted")


def _check_imports(module: Module, submission: Submission, source: Source) -> Iterator[Finding]:
    """Those from its own package."""
    folder = posixpath.dirname(module.path)
    package = posixpath.basename(folder)
    files = {file.path: file for file in submission.files}
    imports = [name.split(".") for name in sorted(module.imports)]
    for top, name, *inside in (parts for parts in imports if len(parts) > 1):
        if top not in ("", package) or top in _LIBRARIES or not name:
            continue
        stem = posixpath.join(folder, name)
        file, index = files.get(f"{stem}.py"), files.get(posixpath.join(folder, "__init__.py"))
        if file is None:
            is_a_folder = any(path.startswith(f"{stem}/") for path in files)
            if not (is_a_folder or (index and name in index.text_if_any())):
                yield failed("mcp.lost_module", path=module.path, module=f"{name}.py")
        elif places := [place for place in source.unparsed if place.startswith(file.path)]:
            yield unchecked("source.unparsed", place=places[0])
        elif (
            inside
            and inside[0] != "*"
            and not re.search(rf"\b{inside[0]}\b|import \*", file.text_if_any())
        ):
            yield unchecked("source.not_there", path=module.path, name=inside[0], module=file.path)


def _undefined_names(text: str) -> Iterator[str]:
    """Those that a module uses and never sets or imports."""
    if re.search(r"import \*|globals\(\)", text):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [symtable.symtable(text, "", "exec")]
    except SyntaxError:
        return
    used, known = set(), set(BUILT_IN)
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_assigned() or symbol.is_imported() or symbol.is_parameter():
                known.add(symbol.get_name())
            elif symbol.is_referenced():
                used.add(symbol.get_name())
    yield from sorted(name for name in used - known if not name.startswith("__"))
