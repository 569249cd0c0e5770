"""Where a text names a town: one that the tools returned, or any other."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from agent.budget.figures import Town
from agent.budget.vocabulary import capitals, expand, phrases, read_data, state_names
from agent.grounding.layout import Span
from agent.grounding.words import fold, word_set

_CAPITALISED = r"[A-ZÀ-Ý](?:[a-zà-ÿ]+|[A-ZÀ-Ý]{3,})"
_MORE_NAME = rf"(?:[ -](?:d[aeo]s? |d['’])?{_CAPITALISED})"
_NAME = re.compile(rf"(?!(?:Em|No|Na|In|Para|For|The|Já|Só)\b){_CAPITALISED}{_MORE_NAME}*")
_LONGER_NAME = re.compile(_MORE_NAME + "+")
_UF = re.compile(r"(?:/| ?- ?| \(|, )([A-Z]{2})\b")
_BEFORE_TOWN = re.compile(r"\b(?:de|em|para|por|in|of|for|by)[ *]+$", re.IGNORECASE)
_SPENDS = re.compile(
    r"\**(?:, (?:em|in) \d{4},)? (?:(?:gast|pag|liquid|empenh|aplic|destin|desembols)(?:a|ou)"
    r"|invest(?:e|iu|ed)|te(?:m|ve)|tinha|spen(?:t|ds)|paid|allocated|ha[sd])\b"
)
_AFTER_TOWN = re.compile(rf"\**(?:/[A-Z]{{2}}| \([A-Z]{{2}}\)|['’]s\b)|{_SPENDS.pattern}")
_ROW_LABEL = re.compile(r"\**(?::|\s*\|)\W*(?:R\$\W*)?\d")
_ROW_START = re.compile(r"(?:^|\n)[-*•|\d.) ]*$")
_NICKNAMES = {
    "Florianópolis": ["Floripa"],
    "São Paulo": ["Sampa"],
    "Belo Horizonte": ["BH"],
    "Rio de Janeiro": ["Rio"],
}
# Capitalised words that an honest answer uses, and that name no town.
_ORDINARY = word_set(
    """a o as os de do da dos das e em no na the in of and r brl ela ele it this that isso esse este
    essa esta cada each cidade city municipio municipality prefeitura capital capitais governo
    ibge ipca siconfi finbra dca stn secretaria tesouro nacional treasury national
    banco central censo census anexo annex fonte source nota note total valor valores amount gasto
    gastos despesa despesas spending populacao population habitante habitantes per por capita
    mediana median funcao function estagio stage ano year resposta answer resultado result calculo
    reais real nominal demo dados data estimativa estimate resumo summary media atencao obs
    item conclusao conclusion calculation portanto logo detalhes details observacao outros other
    para custo cost montante investimento indicador quociente exercicio area periodo residents
    inhabitants moradores expenditure executivo poder demonstracao laboratorio portal sistema
    instituto declaracao relatorio orcamento budget passo step final gastou spent foi foram
    anual annual municipal publico publica public estimated estimada diferenca difference
    participacao percentual proporcao parcela share percentage posicao variacao
    """
)


class Named(NamedTuple):
    start: int
    end: int
    towns: frozenset[Town]  # empty for a town that no tool returned


def known_towns(text: str, towns: Mapping[Town, Collection[str]]) -> Iterator[Named]:
    """Each town comes with the other names by which it was asked for."""
    by_name: dict[str, set[Town]] = {}
    for town, asked_as in towns.items():
        for name in (*_names_of(town), *asked_as):
            by_name.setdefault(fold(name).replace("-", " "), set()).add(town)
    folded = fold(text).replace("-", " ")
    present = sorted((name for name in by_name if name in folded), key=len, reverse=True)
    if not present:
        return
    for match in re.finditer(rf"\b(?:{'|'.join(map(re.escape, present))})\b", folded):
        start, end = match.span()
        longer, uf = _LONGER_NAME.match(text, end), _UF.match(text, end)
        is_state = uf and uf[1] in capitals()
        meant = {town for town in by_name[match[0]] if not (uf and is_state) or town.uf == uf[1]}
        if longer and not _is_ordinary(longer[0], ()):
            meant, end = set(), longer.end()  # São José dos Campos is not São José
        yield Named(start, uf.end() if uf and is_state and not meant else end, frozenset(meant))


def other_towns(
    text: str, known: Sequence[Named], taken: Sequence[Span], tool_words: Collection[str]
) -> Iterator[Named]:
    """`tool_words` are the folded words of the tools' results, which name no strange town."""
    spans = [*taken, *((town.start, town.end) for town in known)]
    covered = {at for start, end in spans for at in range(start, end)}
    # The label of a row is a town's if other rows' are, or if that row is all that is said.
    is_one_row = not known and "\n" not in text.strip()
    lists_towns = is_one_row or any(_labels_row(text, town.start, town.end) for town in known)
    for match in _NAME.finditer(text):
        start, end = match.span()
        if covered.intersection(range(start, end)):
            continue
        if is_capital(match[0]):
            is_place = True  # the likeliest to be named by mistake: they count wherever they stand
        elif _is_region(match[0]):
            is_place = bool(_SPENDS.match(text, end))
        else:
            is_place = not _is_ordinary(match[0], tool_words) and bool(
                (lists_towns and _labels_row(text, start, end))
                or _BEFORE_TOWN.search(text[max(0, start - 12) : start])
                or _AFTER_TOWN.match(text, end)
            )
        if is_place:
            yield Named(start, end, frozenset())


def _names_of(town: Town) -> list[str]:
    names = [town.name, *(name for name, uf in state_names().items() if uf == town.name)]
    if town.ibge_code:
        names.append(str(town.ibge_code))
    if capitals().get(town.uf) == town.name:
        people = expand(read_data("places.toml")["states"][town.uf]["people"])
        names += [f"{word} {adjective}" for adjective in people for word in ("capital", "a")]
        names += _NICKNAMES.get(town.name, ())
    return names


def is_capital(name: str) -> bool:
    return fold(name) in map(fold, capitals().values())


def _is_region(name: str) -> bool:
    return fold(name).strip(" -") in (*state_names(), "brasil", "brazil")


def _labels_row(text: str, start: int, end: int) -> bool:
    return bool(_ROW_LABEL.match(text, end) and _ROW_START.search(text[max(0, start - 80) : start]))


def _is_ordinary(name: str, tool_words: Collection[str]) -> bool:
    return _is_region(name) or all(
        word in _ORDINARY or word in tool_words or word in phrases("function")
        for word in re.findall(r"[a-z]+", fold(name))
    )
