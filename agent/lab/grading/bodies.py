"""Functions that only look like a solution."""

import ast
import builtins
import re
from typing import Literal

Function = ast.FunctionDef | ast.AsyncFunctionDef
# A canned function returns what is typed in it, whatever the mock holds.
Body = Literal["real", "canned", "empty"]

BUILT_IN = frozenset(dir(builtins)) | {"__file__", "__path__"}
_HOLDS_NO_DATA = re.compile(r"(?:Exception|Error|Response|^json|^log(?:ger|ging)?)$")


def body_of(function: Function) -> Body:
    if all(map(_does_nothing, function.body)):
        return "empty"
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    parameters = [node for node in ast.walk(function.args) if isinstance(node, ast.arg)]
    names = [node for node in nodes if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    # Only a text or a number comes from the caller. Anything else may be injected data.
    own |= {one.arg for one in parameters if _is_a_plain_value(one)}
    outside = {name.id for name in names} - own - (BUILT_IN - {"open"})
    injects = any(isinstance(default, ast.Call) for default in function.args.defaults)
    return "real" if injects or not all(map(_HOLDS_NO_DATA.search, outside)) else "canned"


def _is_a_plain_value(parameter: ast.arg) -> bool:
    if parameter.annotation is None:
        return parameter.arg not in ("self", "request", "ctx")
    return ast.unparse(parameter.annotation).startswith(("str", "int"))


def _does_nothing(statement: ast.stmt) -> bool:
    match statement:
        case ast.Pass() | ast.Expr(value=ast.Constant()):
            return True
        case ast.Return(value=None | ast.Constant(value=None) | ast.Dict(keys=[])):
            return True
        case ast.Raise():
            return bool(re.search(r"NotImplemented|\b501\b|TODO", ast.unparse(statement)))
    return False
