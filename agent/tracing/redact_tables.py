"""Secrets that a table names: under a column's title, or beside a row's label."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from agent.tracing.redact_assignments import GUTTER, looks_random
from agent.tracing.redact_shapes import PLACEHOLDER
from govlab_common.known_secrets import MASK, has_short_name, is_harmless_token, is_secret_name

IsSecret = Callable[[str], bool]  # of a column's title

_MAX_COLUMNS = 20  # with more secret ones, the whole row is hidden, in linear time
_ALIGNED = "  "
# What parts the cells, and a cell. The earlier ones are less likely to stand inside a cell.
_CELLS = {
    **{s: re.compile(rf"(?:\\\||[^{s}\n])*") for s in "|│"},
    **{s: re.compile(rf' *"(?:[^"]|"")*+"(?= *(?:[{s}\r\n]|\Z))|[^{s}\n]*') for s in "\t;,"},
    _ALIGNED: re.compile(r" *(?:[^ \n]+(?: [^ \n]+)*)?"),
}
_RULE = re.compile(r"(?=.{0,9}[-=─━═])[-=+:| \t\r─-╿]++$", re.MULTILINE)
_TITLE = re.compile(r"(?:[^=:{}\[\]()`\"]|\([^()]*\)){0,80}(?<![.!])")  # and no code or sentence
_NAME = re.compile(r"[\w./@#-]+(?: [\w./@#-]+){0,3}")  # with no sign of another kind of table
_WRAPPING = " \t\r\"'`*\ufeff"
_NO_SECRET = re.compile(r"(?i:null|none|nan|true|false|yes|no|pass|fail|-*|\d{1,3}|[\d.,]+[.,]\d+)")


class _Cell(NamedTuple):
    value: str
    start: int  # in the text
    column: int  # in its line


def names_a_secret(title: str) -> bool:
    return (is_secret_name(title) and not is_harmless_token(title)) or has_short_name(title)


def hide_columns(text: str, is_secret: IsSecret = names_a_secret) -> str:
    """In CSV and its kin, Markdown, the boxes of SQL shells, and columns aligned by spaces."""
    for sign in _CELLS:
        if sign in text or sign == ",":  # a CSV of one column has no comma
            parts, done = [], 0
            for value, start, _ in _secret_cells(text, sign, is_secret):
                if _may_be_secret(value):
                    parts += [text[done:start], MASK, "\n" * value.count("\n")]
                    done = start + len(value)
            text = "".join(parts) + text[done:]
    return text


def hide_in_rows(rows: Any, header: Any, is_secret: IsSecret) -> Any:
    """The same for data. Each of `header` is a title, or describes a column by its `name`."""
    listed = header if isinstance(header, list | tuple) else ()
    titles = [title.get("name") if isinstance(title, Mapping) else title for title in listed]
    secret = {at for at, title in enumerate(titles) if isinstance(title, str) and is_secret(title)}
    return [
        [MASK if at in secret and _may_be_secret(cell) else cell for at, cell in enumerate(row)]
        if secret and isinstance(row, list | tuple) and row != header
        else row
        for row in rows
    ]


def _may_be_secret(cell: object) -> bool:
    return not (_NO_SECRET.fullmatch(str(cell)) or PLACEHOLDER.fullmatch(str(cell)))


def _secret_cells(text: str, sign: str, is_secret: IsSecret) -> Iterator[_Cell]:
    header: list[_Cell] = []
    secret: list[int] = []
    width = 0  # of the table that is under way: its rows are no headers, though one lists `token`
    for number, row in enumerate(_rows(text, sign)):
        filled = [cell for cell in row if cell.value]
        if len(row) == 1 and (len(header) > 1 or " " in row[0].value):
            width, secret = 0, secret if not filled and sign in "\t;," else []
            continue
        is_first = len(filled) > width if len(row) > 1 else (number, sign) == (0, ",")
        is_header = is_first and not (secret and width) and _may_be_header(text, row, sign)
        short = (at for at, cell in enumerate(row) if _NAME.fullmatch(cell.value))
        titles = [at for at in short if is_secret(row[at].value)] if is_header else []
        if secret and not titles:
            yield from _beneath(header, secret, row, sign)
        elif len(filled) == 2 and _is_a_pair(filled[0].value, filled[1].value, is_secret):
            yield filled[1]
        elif is_header:
            header, secret = row, titles
        width = len(filled) if is_header else width


def _may_be_header(text: str, row: Sequence[_Cell], sign: str) -> bool:
    """Prose and code have commas too, with a space or a line's end after each."""
    is_spaced = any(text[cell.start - 2 : cell.start].rstrip('"').endswith(" ") for cell in row[1:])
    if sign in ";," and (is_spaced or not any(cell.value for cell in row[1:] or row)):
        return all(re.fullmatch(r"[\w-]+", cell.value) for cell in row)
    return all(_TITLE.fullmatch(cell.value) for cell in row)


def _is_a_pair(label: str, value: str, is_secret: IsSecret) -> bool:
    is_key = looks_random(value) and not re.search(r"[\s(]", value)
    return is_key and bool(_NAME.fullmatch(label)) and is_secret(label)


def _beneath(
    header: Sequence[_Cell], secret: Sequence[int], row: Sequence[_Cell], sign: str
) -> Iterator[_Cell]:
    extra = len(row) - len(header)  # signs that nobody quoted, perhaps inside the secret

    def is_under(title: int, at: int, cell: _Cell) -> bool:
        if sign != _ALIGNED:
            return title <= at <= title + max(extra, 0)
        offset = cell.column - header[title].column
        return -len(cell.value) < offset < len(header[title].value) or (at, extra) == (title, 0)

    for at, cell in enumerate(row):
        if len(secret) > _MAX_COLUMNS or any(is_under(title, at, cell) for title in secret):
            yield cell


def _rows(text: str, sign: str) -> Iterator[list[_Cell]]:
    """Without the table's rules, or the numbers that read_file and grep put before each line."""
    at = 0
    while at < len(text):
        gutter = GUTTER.match(text, at)
        line = at = gutter.end() if gutter and sign not in gutter[0] else at
        row = []
        is_rule = _RULE.match(text, line)
        while not is_rule:
            cell = _CELLS[sign].match(text, at)
            assert cell
            value = cell[0].strip(_WRAPPING)
            start = at + cell[0].index(value)
            row.append(_Cell(value, start, start - line))
            at = cell.end()
            if not text.startswith(sign, at):
                yield row
                break
            at += len(sign)
        at = text.find("\n", at) + 1 or len(text)
