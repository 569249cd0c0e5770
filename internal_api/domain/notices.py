"""What a caller is told besides figures: a note beside them, or a refusal in their place."""

from typing import Any

from typing_extensions import TypedDict


class Note(TypedDict):
    code: str
    text: str
    values: dict[str, Any]


def note(code: str, text: str, **values: Any) -> Note:
    return {"code": code, "text": text, "values": values}


class Refusal(Exception):
    """There is no figure to give. `detail` says what to do next, and `extra` holds the options."""

    def __init__(self, code: str, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.extra = extra
