"""Expected failures. A command prints the cause and the remedy, and no traceback."""

from typing import Literal

Fault = Literal["syntax", "tab", "colon", "backslash", "repeated", "limit", "no_runs", "version"]


class GovlabError(Exception):
    """Something failed in a way that the user can act on."""

    exit_status = 1

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\n{self.remedy}".rstrip()


class ConfigError(GovlabError):
    """Wrong usage, or a wrong file or variable."""

    exit_status = 2


class ParseError(ConfigError):
    """A file's fault, with its kind and line for whoever words it in another language."""

    def __init__(self, cause: str, remedy: str, fault: Fault = "syntax", lineno: int = 0) -> None:
        super().__init__(cause, remedy)
        self.fault = fault
        self.lineno = lineno
