"""The words for stages, functions, states and capitals, in questions and in answers alike."""

import re
import tomllib
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from agent.grounding.words import fold

LANGUAGES = ("pt", "en")
DEFAULT_STAGE = "liquidado"


@cache
def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / name).read_text(encoding="utf-8"))


def expand(listed: str) -> list[str]:
    """`a/b c(s) d?` stands for a or b, then c or cs, then d or nothing."""
    found = []
    for phrase in listed.split(","):
        if "/" in phrase or "(" in phrase or "?" in phrase:
            choices = product(*map(_forms, phrase.split()))
            found += [" ".join(filter(None, words)) for words in choices]
        else:
            found.append(phrase.strip())
    return found


def _forms(word: str) -> list[str]:
    forms = []
    for choice in word.replace("?", "/").split("/"):
        stem, _, ending = choice.partition("(")
        forms += [stem, stem + ending[:-1]] if ending else [stem]
    return forms


@cache
def phrases(table: str) -> dict[str, str]:
    """Each folded phrase of a table such as `function` or `stage`, with the code it stands for."""
    return {
        phrase: code
        for language in LANGUAGES
        for code, listed in read_data(f"words.{language}.toml")[table].items()
        for phrase in expand(fold(listed))
    }


def capitals() -> dict[str, str]:
    """Each capital's official name, by UF."""
    return {uf: state["capital"] for uf, state in read_data("places.toml")["states"].items()}


@cache
def state_names() -> dict[str, str]:
    """Each folded name of a state, with its UF."""
    states = read_data("places.toml")["states"]
    return {name: uf for uf, state in states.items() for name in expand(fold(state["names"]))}


STAGES = {
    "empenhado": r"empenh\w+|committed",
    "liquidado": r"liquid(?:a|ou)\w*|delivered|accrued",
    "pago": r"pag(?:[oa]s?|ou|aram|amentos?)|paid",
}
FUNCTIONS = {
    "01": "legislativa|legislative",
    "02": "judiciaria|judiciary",
    "03": "essencial a justica|essential to justice",
    "04": "administracao(?! municipal| publica)|(?<!city )(?<!municipal )administration",
    "05": "defesa nacional|national defen[cs]e",
    "06": "seguranca publica|seguranca|public (?:safety|security)",
    "07": "relacoes exteriores|foreign (?:affairs|relations)",
    "08": "assistencia social|social assistance",
    "09": "previdencia social|previdencia|social security|pensions",
    "10": "saude|health",
    "11": "trabalho|labou?r",
    "12": "educacao|education",
    "13": "cultura|culture",
    "14": "direitos da cidadania|citizenship rights",
    "15": "urbanismo|urbanism|urban planning",
    "16": "habitacao|housing",
    "17": "saneamento|sanitation",
    "18": "gestao ambiental|meio ambiente|environment(?:al management)?",
    "19": "ciencia e tecnologia|science and technology",
    "20": "agricultura|agriculture",
    "21": "organizacao agraria|agrarian organi[sz]ation",
    "22": "industria|industry",
    "23": "comercio e servicos|(?:commerce|trade) and services",
    "24": "comunicacoes|communications",
    "25": "energia|energy",
    "26": "transportes?|transport(?:ation)?",
    "27": "desporto e lazer|esportes?|sports?(?: and leisure)?",
    "28": "encargos especiais|special charges",
}
# Capitalised words that an honest answer uses, and that name no town.
ORDINARY_WORDS = frozenset(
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
    """.split()  # noqa: SIM905
)
# A state or the country is a wrong place for a town's figure only when it is said to spend.
REGIONS = re.compile("|".join([*state_names(), "bra[sz]il"]))
# The towns that a model is likeliest to name by mistake: these count wherever they stand.
CAPITALS = re.compile("|".join(map(fold, capitals().values())))
NICKNAMES = {"florianopolis": "floripa", "sao paulo": "sampa", "belo horizonte": "bh"}


def alternatives(patterns: dict[str, str]) -> re.Pattern[str]:
    """One pattern whose `lastindex` tells which of the values matched."""
    return re.compile(rf"\b(?:{'|'.join(f'({words})' for words in patterns.values())})\b")


STAGE_WORDS = alternatives(STAGES)
FUNCTION_WORDS = alternatives(FUNCTIONS)


def labels_in(folded: str, words: re.Pattern[str], labels: dict[str, str]) -> set[str]:
    return {list(labels)[(match.lastindex or 1) - 1] for match in words.finditer(folded)}


def function_named(name: object) -> str | None:
    """The code of a function or subfunction, from its code or its name."""
    if not isinstance(name, str):
        return None
    if re.fullmatch(r"total|\d\d(\.\d{3})?", name):
        return name
    match = FUNCTION_WORDS.fullmatch(fold(name).replace("_", " "))
    return list(FUNCTIONS)[match.lastindex - 1] if match and match.lastindex else None
