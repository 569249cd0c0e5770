"""What opens beneath a run's row on the page: its parts as text, with cited values marked."""

import json
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from agent.grounding.quantities import Path
from agent.review.messages import messages_in, model_reply
from agent.review.outline import Row
from agent.review.phrases import Language, Phrase, say
from agent.tracing.redact import Redactor

MAX_PANEL_CHARACTERS = 100_000
_LONG_MESSAGE = 500


class Panel:
    """A value as indented JSON. Past its limit it holds only what the answer cites."""

    def __init__(self, title: Phrase, value: Any, anchors: Mapping[Path, str]) -> None:
        self.title = title
        self._pieces: list[tuple[str, str | None]] = []
        self.is_cut = False
        self._anchors, self._size = anchors, 0
        self._cited = {path[:length] for path in anchors for length in range(len(path) + 1)}
        self._write(value, ())

    @property
    def pieces(self) -> Iterator[tuple[str, str | None]]:
        """Each stretch of text, with its anchor if it is cited."""
        for anchor, group in groupby(self._pieces, lambda piece: piece[1]):
            yield "".join(text for text, _ in group), anchor

    def _write(self, value: Any, path: Path) -> None:
        if not (isinstance(value, dict | list) and value):
            is_prose = isinstance(value, str) and not path
            self._add(value if is_prose else json.dumps(value, ensure_ascii=False), path)
            return
        indent, brackets = "\n" + "  " * len(path), "{}" if isinstance(value, dict) else "[]"
        self._add(brackets[0], path)
        separator = ""
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if self._size > MAX_PANEL_CHARACTERS and (*path, key) not in self._cited:
                self.is_cut = True
                continue
            name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(value, dict) else ""
            self._add(f"{separator}{indent}  {name}")
            self._write(item, (*path, key))
            separator = ","
        self._add(indent + brackets[1])

    def _add(self, text: str, path: Path | None = None) -> None:
        self.is_cut = self.is_cut or len(text) > MAX_PANEL_CHARACTERS
        self._size += len(text)
        anchor = None if path is None else self._anchors.get(path)
        self._pieces.append((text[:MAX_PANEL_CHARACTERS], anchor))


class Panels:
    """Ask for the rows in order: a long message is shown once, where a model first read it."""

    def __init__(self, redactor: Redactor, language: Language) -> None:
        self._redactor = redactor
        self._as_before = say("panel.as_before").text(language)
        self._read: set[str] = set()

    def of(self, row: Row, anchors: Mapping[Path, str]) -> Iterator[Panel]:
        run = row.run
        parts: dict[str, Any] = {"error": row.error}
        if conversation := list(messages_in(run.inputs)) if row.kind == "model" else []:
            said = (f"[{message.role}]\n{self._once(message.shown)}" for message in conversation)
            reply = model_reply(run)
            parts |= {"read": "\n\n".join(said), "wrote": reply.shown if reply else run.outputs}
        else:
            parts |= {"inputs": row.arguments, "result": row.result}
        parts["metadata"] = {key: item for key, item in run.metadata.items() if key != "checksums"}
        parts |= {"tags": run.raw.get("tags"), "events": run.raw.get("events")}
        for name, value in parts.items():
            if value not in (None, "", {}, []):
                cited = anchors if name == "result" else {}
                yield Panel(say(f"panel.{name}"), self._redactor.value(value), cited)

    def _once(self, text: str) -> str:
        if text in self._read:
            return self._as_before
        if len(text) > _LONG_MESSAGE:
            self._read.add(text)
        return text
