"""Reads and checks the demo JSON. Each fault is reported with its line and its fix."""

import difflib
import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from govlab_common.errors import ConfigError
from govlab_common.textfiles import read_text
from internal_api.domain.directory import Directory
from internal_api.domain.figures import CENSUS_YEAR, Filing, Population, PriceIndex, Provenance
from internal_api.domain.functions import FUNCTIONS, TOTAL, find_account
from internal_api.domain.money import MAX_REAIS, STAGES, Amounts, to_centavos
from internal_api.domain.notices import Refusal
from internal_api.domain.places import UF_BY_PREFIX, Municipality, uf_of
from internal_api.domain.spelling import fold, tidy
from internal_api.sources import cells

VERSION = 1
MAX_BYTES = 8 * 1024 * 1024
CENSUS_YEARS = (2000, 2010, CENSUS_YEAR)

KeyT = TypeVar("KeyT")
_TWICE = object()


@dataclass
class DemoData:
    provenance: Provenance
    directory: Directory
    prices: PriceIndex
    filings: dict[int, dict[int, Filing]] = field(default_factory=dict)  # by year, then code
    populations: dict[int, list[Population]] = field(default_factory=dict)


class _Fault(Exception):
    def __init__(self, keys: tuple[str, ...], cause: str, remedy: str) -> None:
        self.keys, self.cause, self.remedy = keys, cause, remedy


@dataclass
class _Node:
    """A value, and the keys that lead to it."""

    value: Any
    keys: tuple[str, ...] = ()

    def fault(self, cause: str, remedy: str) -> _Fault:
        return _Fault(self.keys, cause, remedy)

    def entries(self, read_key: Callable[[str], KeyT]) -> Iterator[tuple[KeyT, "_Node"]]:
        """`read_key` raises ValueError with the remedy for a key that it does not know."""
        if not isinstance(self.value, dict):
            raise self.fault("should be an object", 'Write it as {"key": value, …}.')
        seen = set()
        for written, value in self.value.items():
            node = _Node(value, (*self.keys, written))
            try:
                key = read_key(written)
            except ValueError as error:
                raise node.fault("unknown key", str(error)) from None
            if key in seen or value is _TWICE:
                raise node.fault("stands twice", "Remove one of them.")
            seen.add(key)
            yield key, node

    def fields(
        self, required: Collection[str], optional: Collection[str] = ()
    ) -> dict[str, "_Node"]:
        known = [*required, *optional]

        def read_key(written: str) -> str:
            if (key := written.strip().lower()) in known:
                return key
            close = difflib.get_close_matches(key, known, n=1)
            raise ValueError(f"Did you mean {close[0]!r}?" if close else f"Use {', '.join(known)}.")

        found = dict(self.entries(read_key))
        for key in required:
            if key not in found:
                raise self.fault(f"lacks the key {key!r}", "Add it.")
        return {key: _Node({}) for key in optional} | found

    def number(self, example: str) -> Decimal:
        # Three digits after the last mark may be thousands or decimals.
        if isinstance(self.value, str) and not re.search("[.,][0-9]{3,}[^.,]*$", self.value):
            with suppress(ValueError):
                read = cells.number(self.value, cells.decimal_mark([self.value]))
                if abs(read) < MAX_REAIS:
                    return read
        remedy = f"Write it as {example}: no thousands marks, and two decimal places at most."
        raise self.fault("not a number that can be read in only one way", remedy)

    def whole_number(self, example: str) -> int:
        number = self.number(example)
        if number != int(number) or not 0 < number < 10**9:
            raise self.fault("not a whole number from 1 to 999999999", f"Write it as {example}.")
        return int(number)


def read_demo_file(path: Path) -> DemoData:
    text = read_text(path, MAX_BYTES)
    digest = hashlib.sha256(text.encode()).hexdigest()
    origin = Provenance("demo", "govlab", "Demo data (invented)", path.name, digest, None)
    try:
        return _read(_Node(_parse(text, path)), origin)
    except _Fault as fault:
        where = " > ".join(
            ascii(key)[1:60] if not key.isprintable() else key[:60] for key in fault.keys
        )
        cause = f"{path}, line {_line_of(text, fault.keys)}: {where or 'the file'}: {fault.cause}."
        raise ConfigError(cause, fault.remedy) from None


def _parse(text: str, path: Path) -> Any:
    try:
        # Numbers stay as they were written: a float would not keep every centavo.
        return json.loads(text, parse_float=str, parse_int=str, object_pairs_hook=_mark_repeats)
    except json.JSONDecodeError as error:
        place = f"{path}, line {error.lineno}, column {error.colno}"
        raise ConfigError(f"{place}: not valid JSON ({error.msg}).", _json_fix(error)) from None
    except RecursionError:
        raise ConfigError(f"{path} is nested too deeply.", "It needs six levels.") from None


def _json_fix(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not after.strip():
        return "The file is empty or ends too soon: close its braces, or restore it."
    if after.startswith(("//", "/*", "#", "`")):
        return "Remove the comment or the code fence: JSON has neither."
    if after.startswith(("'", "“", "”")):
        return 'Use straight "double" quotes.'
    if re.fullmatch("[0-9],[0-9]", before[-2:] + after[0]):
        return "Write the number with a decimal point, as in 1234.56."
    if re.match(r",\s*[}\]]", before[-1:] + after):
        return "Remove the comma after the last item."
    return "Look there and on the line above for a missing or extra comma, quote or brace."


def _mark_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = _TWICE if key in found else value
    return found


def _line_of(text: str, keys: tuple[str, ...]) -> int:
    position = 0
    for key in keys:
        spellings = (json.dumps(key, ensure_ascii=escaped) for escaped in (False, True))
        pattern = re.compile(rf"(?:{'|'.join(map(re.escape, spellings))})\s*:")
        if found := pattern.search(text, position):
            position = found.end()
    return text.count("\n", 0, position) + 1


def _read(root: _Node, origin: Provenance) -> DemoData:
    # First, since a later version may have keys that this one does not know.
    version = root.value.get("version") if isinstance(root.value, dict) else None
    if version not in (None, f"{VERSION}", f"{VERSION}.0"):
        remedy = f"Upgrade govlab, or write {VERSION}."
        raise _Fault(("version",), f"this govlab reads only version {VERSION}", remedy)
    top = root.fields(["municipalities"], ["version", "about", "price_index"])
    towns: dict[int, Municipality] = {}
    filings: dict[int, dict[int, Filing]] = {}
    populations: dict[int, list[Population]] = {}
    for (name, uf), node in top["municipalities"].entries(_name_and_uf):
        fields = node.fields(["ibge_code"], ["population", "budget"])
        code = _code(fields["ibge_code"], uf, towns)
        towns[code] = Municipality(code, name, uf)
        populations[code] = [
            Population(
                year,
                people.whole_number("576361"),
                "census" if year in CENSUS_YEARS else "estimate",
                origin,
            )
            for year, people in fields["population"].entries(_year)
        ]
        for year, report in fields["budget"].entries(_year):
            filings.setdefault(year, {})[code] = Filing(_amounts(report), origin)
    means = {year: _index(node) for year, node in top["price_index"].entries(_year)}
    return DemoData(
        origin, Directory(towns.values()), PriceIndex(means, [origin]), filings, populations
    )


def _code(node: _Node, uf: str, towns: dict[int, Municipality]) -> int:
    code = node.whole_number("4205407")
    if uf_of(code) != uf:
        prefix = next(prefix for prefix in UF_BY_PREFIX if UF_BY_PREFIX[prefix] == uf)
        raise node.fault(f"not a code of {uf}", f"Give seven digits that start with {prefix}.")
    if code in towns:
        raise node.fault(f"already the code of {towns[code]}", "Give each its own code.")
    return code


def _amounts(report: _Node) -> dict[str, Amounts]:
    amounts = {}
    for account, line in report.entries(_account):
        stages = line.fields(STAGES)
        amounts[account] = [to_centavos(stages[stage].number('"1234.56"')) for stage in STAGES]
    if not amounts:
        raise report.fault("holds no function", "Add one, or remove the year if it was not filed.")
    if orphans := [account for account in amounts if account[:2] not in amounts]:
        raise report.fault(f"has {orphans[0]} without its function", f"Add {orphans[0][:2]}.")
    functions = [line for account, line in amounts.items() if account in FUNCTIONS]
    amounts[TOTAL] = [sum(stage) for stage in zip(*functions, strict=True)]
    return {account: Amounts(*line) for account, line in amounts.items()}


def _index(node: _Node) -> Fraction:
    if (index := node.number('"104.50"')) <= 0:
        raise node.fault("an index must be above zero", 'Write it as "104.50".')
    return Fraction(index)


def _name_and_uf(key: str) -> tuple[str, str]:
    name, _, uf = map(str.strip, tidy(key).rpartition("/"))
    if not (fold(name) and name.isprintable() and uf.upper() in UF_BY_PREFIX.values()):
        raise ValueError("Write the name and the state, as in Florianópolis/SC.")
    return name, uf.upper()


def _year(key: str) -> int:
    if not re.fullmatch(r"\s*(19|20)[0-9]{2}\s*", key):
        raise ValueError("Write a year of four digits.")
    return int(key)


@lru_cache(maxsize=256)  # the same keys stand in every report
def _account(key: str) -> str:
    try:
        account = find_account(key)
    except Refusal:
        raise ValueError('Name a function by code, name or both: "10 - Saúde".') from None
    if account == TOTAL:
        raise ValueError("Remove it: the total is added up from the functions.")
    return account
