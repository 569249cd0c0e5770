"""Finds the municipality that a name, slug or code stands for, and never a substitute."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from internal_api.domain.aliases import FORMER_NAMES, NICKNAMES
from internal_api.domain.notices import Note, Refusal, note
from internal_api.domain.places import BRASILIA, LANDMARKS, NORONHA, STATES, Municipality, find_uf
from internal_api.domain.spelling import fold, tidy, words

WHOLE_COUNTRY = 5500  # a shorter list is known to lack municipalities
_INITIALS = {nickname for nickname in NICKNAMES if nickname.isupper()}
_NEAR_ENOUGH = 75  # of 100
_STATE_AT_END = re.compile(r"(.+)(?:[/,(]| [-–—] )([^/,(]+)")
_TWO_NAMES = re.compile(r"([^()]+) \(([^()]+)\)")  # as IBGE wrote Augusto Severo (Campo Grande)
_UF_AT_END = re.compile(r"(.+)[\W_]([A-Za-z]{2})\W*")


class Match(NamedTuple):
    town: Municipality
    by: str  # "code", "name", "nickname", "former_name" or "similar"
    spelling: str


class Directory:
    """An index of municipalities. Build it once for each state of the data."""

    def __init__(self, municipalities: Iterable[Municipality]) -> None:
        self.towns = {town.ibge_code: town for town in (*LANDMARKS, *municipalities)}

    @property
    def complete(self) -> bool:
        return len(self.towns) >= WHOLE_COUNTRY

    @cached_property
    def municipal_codes(self) -> list[int]:
        """In order, without the two places that are not municipalities."""
        return sorted(self.towns.keys() - {BRASILIA, NORONHA})

    def resolve(self, text: str, uf: str | None = None) -> tuple[Municipality, list[Note]]:
        """The one municipality meant, and what was assumed to get there. Raises Refusal."""
        name, uf = self._split(text, uf)
        found = self._lookup(name, uf)
        if not found:
            near = [match.town for match in self._similar(name, uf)[:5]]
            where = f" in {uf}" if uf else ""
            advice = f"Did you mean {_either(near)}?" if near else "Check the name or the code."
            detail = f"No municipality {name!r}{where} is in the data. {advice}"
            raise Refusal("unknown_municipality", detail, candidates=_listed(near))
        chosen = _choose(name, found)
        if chosen is None:
            towns = [match.town for match in found]
            detail = f"{name!r} can be {_either(towns)}. Ask which, and repeat with its uf."
            raise Refusal("ambiguous_municipality", detail, candidates=_listed(towns))
        return chosen.town, list(_assumptions(name, uf, chosen, found))

    def search(self, text: str, uf: str | None = None) -> list[Match]:
        """Every municipality of that name, then the similar ones, best first."""
        name, uf = self._split(text, uf)
        found = self._lookup(name, uf)
        seen = {match.town for match in found}
        similar = [match for match in self._similar(name, uf) if match.town not in seen]
        return found + [match for match in similar if uf in (None, match.town.uf)]

    def _split(self, text: str, uf: str | None) -> tuple[str, str | None]:
        """Take the UF off `Belém/PA`, `belem-pa` or `Belém (Pará)`, but not off `Sento Sé`."""
        text = tidy(text)
        key = fold(text)
        if not key or (key.isdigit() and not re.fullmatch("[0-9]{6,7}", text)):
            raise Refusal("invalid_request", "Give a name, or an IBGE code of 6 or 7 digits.")
        if key in self._index:
            return text, uf
        for pattern in (_UF_AT_END, _STATE_AT_END):
            if (parts := pattern.fullmatch(text)) and (written := find_uf(parts[2])):
                if uf not in (None, written):
                    detail = f"{text!r} is in {written}, but uf is {uf}. Give only one of them."
                    raise Refusal("invalid_request", detail)
                return parts[1].strip(" -–—/,("), written
        return text, uf

    def _lookup(self, name: str, uf: str | None) -> list[Match]:
        if re.fullmatch("[0-9]{6,7}", name):
            # Nine real codes fail the check digit, so it is looked up and never computed.
            town = (self.towns if len(name) == 7 else self._by_short_code).get(int(name))
            return [Match(town, "code", name)] if town and uf in (None, town.uf) else []
        if (both := _TWO_NAMES.fullmatch(name)) and fold(name) not in self._index:
            other = {match.town for match in self._lookup(both[2], uf)}
            return [match for match in self._lookup(both[1], uf) if match.town in other]
        found = [m for m in self._index.get(fold(name), ()) if uf in (None, m.town.uf)]
        if not (typed := words(name)).isascii():
            # An accent that was typed tells Ipirá from Ipira, and Poá from POA.
            same = [match for match in found if words(match.spelling) == typed]
            found = same or [match for match in found if match.spelling not in _INITIALS]
        return [match for match in found if match.by != "former_name"] or found

    def _similar(self, name: str, uf: str | None) -> list[Match]:
        """The same name elsewhere, then names that hold it, then names spelt much like it."""
        from rapidfuzz import fuzz, process

        key = fold(name)
        if key.isdigit():
            return self._lookup(key, None) or self._lookup(key[:6], None)
        scores = {
            other: score
            for other, score, _ in process.extract(
                key, self._index.keys(), scorer=fuzz.ratio, score_cutoff=_NEAR_ENOUGH, limit=None
            )
        }
        for other in self._index:
            if key in other and other != key and f" {key}" in f" {other}":
                scores[other] = max(scores.get(other, 0), 88 if other.startswith(key) else 80)
        best: dict[Municipality, float] = {}
        for other, score in scores.items():
            for town, by, _ in self._index[other]:
                if by != "nickname":
                    bonus = 15 * (town.uf == uf) + 3 * town.capital
                    best[town] = max(best.get(town, 0), score + bonus)
        if state := find_uf(key):
            best[self.towns[STATES[state].capital]] = 100
        ranked = sorted(best, key=lambda town: (-best[town], len(town.name), town.ibge_code))
        return [Match(town, "similar", town.name) for town in ranked]

    @cached_property
    def _by_short_code(self) -> dict[int, Municipality]:
        return {code // 10: town for code, town in self.towns.items()}

    @cached_property
    def _index(self) -> dict[str, list[Match]]:
        index: dict[str, list[Match]] = {}

        def add(match: Match) -> None:
            name = tidy(match.spelling)
            # People drop apostrophes and hyphens. A space counts: Monte Negro is not Montenegro.
            for key in map(fold, {name, name.replace("'", ""), re.sub("['-]", "", name)}):
                if all(other.town != match.town for other in index.setdefault(key, [])):
                    index[key].append(match)

        for town in sorted(self.towns.values(), key=lambda town: (not town.capital, town.uf)):
            add(Match(town, "name", town.name))
        for by, known, other, uf in _aliases():
            for match in list(index.get(fold(known), ())):
                if match.by == "name" and match.town.uf == uf:
                    add(Match(match.town, by, other))
        return index


def _aliases() -> Iterator[tuple[str, str, str, str]]:
    """The kind of alias, the name to look for, its other name, and the UF."""
    for by, aliases in (("nickname", NICKNAMES), ("former_name", FORMER_NAMES)):
        for alias, targets in aliases.items():
            for name, uf in (target.split("/") for target in targets.split("; ")):
                yield by, name, alias, uf
                if by == "former_name":
                    yield by, alias, name, uf  # an older sheet lists it under the former name


def _choose(name: str, found: list[Match]) -> Match | None:
    """The only match; else the only one spelt just so; else a capital among namesakes."""
    if len(found) == 1:
        return found[0]
    exact = [match for match in found if match.spelling == name]
    if len(exact) == 1:
        return exact[0]
    return next((match for match in found if match.town.capital and match.by == "name"), None)


def _assumptions(name: str, uf: str | None, chosen: Match, found: list[Match]) -> Iterator[Note]:
    town = chosen.town
    if others := [match.town for match in found if match is not chosen]:
        capital = town.capital and chosen.by == "name"
        yield note(
            "capital_assumed" if capital else "spelling_assumed",
            f"{name!r} was taken as {'the capital, ' * capital}{town}. "
            f"For {_either(others)}, give the uf.",
            others=_listed(others),
            town=town._asdict(),
        )
    if chosen.by == "former_name":
        text = f"{chosen.spelling} is another name of {town}, from before or after a change."
        yield note("former_name", text, name=chosen.spelling, town=town._asdict())
    if uf is None and not town.capital and (state := find_uf(name)):
        text = f"This is the municipality {town}, not the state of {STATES[state].name}."
        yield note("named_like_state", text, state=state, town=town._asdict())


def _listed(towns: Iterable[Municipality]) -> list[dict[str, object]]:
    return [town._asdict() for town in towns]


def _either(towns: Iterable[Municipality]) -> str:
    return " or ".join(map(str, towns))
