"""Which API to serve, and how: the flags, over a YAML file that holds the same."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from govlab_common.errors import ConfigError
from govlab_common.known_secrets import is_secret_name
from govlab_common.variables import VariableError, expand_variables
from govlab_common.yamlfiles import FormatVersion, load_yaml
from internal_api.gateway.openapi.operations import HEADER_NAME
from internal_api.gateway.secrets import Secrets
from internal_api.gateway.settings import plain_url
from internal_api.gateway.upstreams.protocol import Headers

_VARIABLE = re.compile(r"\$\{[^{}]*\}|\$[A-Z_][A-Z0-9_]*")


def _as_list(value: object) -> object:
    if isinstance(value, dict):  # headers, as `Name: value` lines or with a dash before each
        return [f"{name}: {text or ''}" for name, text in value.items()]
    if isinstance(value, list | tuple):
        return [one for item in value for one in _as_list(item)]  # type: ignore[attr-defined]
    return [value]


def _expanded(value: object) -> object:
    try:
        return expand_variables(value).strip() if isinstance(value, str) else value
    except VariableError as error:
        raise ValueError(error.args[0]) from None


Texts = Annotated[list[str], BeforeValidator(_as_list)]
Expanded = BeforeValidator(_expanded)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    version: FormatVersion = 1
    app: Annotated[str, Expanded] = ""
    openapi: Annotated[str, Expanded] = ""
    upstream: Annotated[str, Expanded] = ""
    header: Texts = Field(default=[], validation_alias=AliasChoices("header", "headers"))
    name: Annotated[str, Expanded] = "api"
    include: Texts = []
    exclude: Texts = []
    writes: Annotated[bool, Expanded] = False
    tools: Annotated[
        Literal["auto", "all", "search"], BeforeValidator(lambda text: str(text).lower())
    ] = "auto"
    slashes: Texts = []
    timeout: Annotated[float, Expanded] = Field(default=30, gt=0, le=3600)
    max_reply: Annotated[int, Expanded] = Field(
        default=40_000,
        ge=1000,
        le=2_000_000,
        validation_alias=AliasChoices("max_reply", "max-reply"),
    )

    @model_validator(mode="before")
    @classmethod
    def _empty_means_absent(cls, data: Any) -> Any:
        return {k: v for k, v in data.items() if v is not None} if isinstance(data, dict) else data

    @field_validator("name")
    @classmethod
    def _fit_for_a_scope(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", name):
            raise ValueError("use up to 40 of a-z, A-Z, 0-9, - and _")
        return name

    @field_validator("upstream")
    @classmethod
    def _a_base_url(cls, value: str) -> str:
        plain_url(value, "https://orders.example.org/api")
        return value.rstrip("/")

    @field_validator("openapi")
    @classmethod
    def _a_file_or_a_url(cls, value: str) -> str:
        if is_url(value) and (not urlsplit(value).hostname or urlsplit(value).port == 0):
            raise ValueError("give a file, or a URL like https://orders.example.org/openapi.json")
        return value

    def beside(self, folder: Path) -> Self:
        """A file's relative paths start at its own folder."""
        is_file = self.openapi and not is_url(self.openapi)
        path = str(folder / Path(self.openapi).expanduser())
        return self.model_copy(update={"openapi": path}) if is_file else self

    def read_headers(self) -> tuple[Headers, Secrets]:
        """What a variable holds is a secret, and so is the value of a header named like a key."""
        headers, secrets = {}, []
        for line in self.header:
            name, colon, written = (part.strip() for part in line.partition(":"))
            if not colon or not HEADER_NAME.fullmatch(name):
                raise ConfigError("A header has no name.", "Write --header 'Name: ${VARIABLE}'.")
            try:
                value = expand_variables(written).strip()
                held = [expand_variables(each) for each in _VARIABLE.findall(written)]
            except VariableError as error:
                raise ConfigError(f"The header {name}: {error.args[0]}.", error.args[1]) from None
            if not re.fullmatch("[ -~]+", value) or not all(held):
                raise ConfigError(
                    f"The header {name} has an empty value, or one that is not a line of ASCII.",
                    "Check its variable, and put the header in single quotes.",
                )
            if name.lower().encode() in headers:
                raise ConfigError(f"The header {name} stands twice.", "Remove one.")
            headers[name.lower().encode()] = value.encode()
            is_a_key = is_secret_name(name) or name.lower().endswith(("key", "auth"))
            secrets += [*held, value] if is_a_key else held
        return headers, Secrets(secrets)


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def read_options(flags: dict[str, Any], config: Path | None) -> tuple[Options, Path]:
    """The options, and the folder in which to look for an app. A flag replaces the file's key."""
    try:
        given = Options.model_validate(flags)
    except ValidationError as error:
        fault = error.errors()[0]
        flag, message = str(fault["loc"][0]).replace("_", "-"), fault["msg"]
        cause = f"--{flag}: {message.removeprefix('Value error, ')}."
        raise ConfigError(cause, "Correct that value.") from None
    folder, options = Path.cwd(), given
    if config:
        changes = {name: getattr(given, name) for name in given.model_fields_set}
        options = load_yaml(config, Options).beside(config.parent).model_copy(update=changes)
        folder = folder if given.app else config.parent
    if bool(options.app) == bool(options.openapi):
        raise ConfigError(
            "Say which one API to serve.",
            "Give either --app MODULE:ATTRIBUTE, or --openapi FILE_OR_URL with --upstream URL.",
        )
    if options.app and options.upstream:
        raise ConfigError("--app runs in this process, so it has no --upstream.", "Leave one out.")
    return options, folder
