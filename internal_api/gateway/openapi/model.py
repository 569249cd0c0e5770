"""What the rest of the gateway knows of an operation, whatever its description looked like."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from internal_api.gateway.openapi.document import Json

READ_METHODS = ("GET", "HEAD", "OPTIONS")
WRITE_METHODS = ("POST", "PUT", "PATCH", "DELETE")
BODY_ARGUMENT = "body"
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")


class ArgumentError(ValueError):
    """The arguments cannot be written as a request. The API itself checks their values."""


class Location(StrEnum):
    PATH = "path"
    QUERY = "query"
    HEADER = "header"
    COOKIE = "cookie"


class Style(StrEnum):
    SIMPLE = "simple"
    LABEL = "label"
    MATRIX = "matrix"
    FORM = "form"
    SPACES = "spaceDelimited"
    PIPES = "pipeDelimited"
    TABS = "tabDelimited"  # Swagger 2 alone has it
    DEEP = "deepObject"
    JSON = "json"  # a parameter with `content`


class BodyKind(Enum):
    """In order of preference, for an operation that takes several."""

    JSON = auto()
    FORM = auto()
    MULTIPART = auto()
    TEXT = auto()
    BINARY = auto()


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str  # in the request
    location: Location
    style: Style
    explode: bool
    required: bool = False
    takes_slashes: bool = False


@dataclass(frozen=True)
class Body:
    kind: BodyKind
    media_type: str
    required: bool
    fields: Mapping[str, Parameter]  # those with a style of their own
    files: Mapping[str, str]  # the media type of each, by field


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    method: str
    path: str  # as OpenAPI writes it: /orders/{id}
    tags: tuple[str, ...]
    summary: str
    description: str
    parameters: Mapping[str, Parameter]  # by the argument's name
    body: Body | None
    fixed_query: tuple[str, ...]
    withheld: frozenset[str]  # in lower case: credentials, which no key of an argument may name
    output_schema: Json | None
    notes: tuple[str, ...]  # on what was mended
    # With its own notes. It is written once, when needed: a large API's would take minutes.
    write_schema: Callable[..., tuple[Json, list[str]]]

    @property
    def input_schema(self) -> Json:
        return self.write_schema()[0]

    @property
    def mended(self) -> list[str]:
        return list(dict.fromkeys([*self.notes, *self.write_schema()[1]]))

    @property
    def writes(self) -> bool:
        return self.method not in READ_METHODS

    def as_tool(self) -> Json:
        """As `tools/list` writes it."""
        tool = {
            "name": self.name,
            "title": self.summary,
            "description": self.description,
            "inputSchema": self.input_schema,
            "outputSchema": self.output_schema,
            "annotations": annotations_of(self.method),
        }
        return {key: value for key, value in tool.items() if value}


@dataclass(frozen=True)
class Skipped:
    operation: str
    method: str
    path: str
    reason: str


@dataclass(slots=True)
class Request:
    method: str
    path: str  # percent-encoded, as the query is
    query: str
    headers: list[tuple[bytes, bytes]]
    body: bytes
    path_values: dict[str, str]  # what stands for each placeholder, decoded

    @property
    def target(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path


def annotations_of(method: str) -> Json:
    hints = {
        "readOnlyHint": method in READ_METHODS,
        "destructiveHint": method in WRITE_METHODS,
        "idempotentHint": method not in ("POST", "PATCH"),
        "openWorldHint": False,
    }
    if method == "POST":
        del hints["destructiveHint"]  # it may add or destroy, and the description does not say
    return hints
