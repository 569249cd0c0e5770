"""The 28 functions of government and their subfunctions (Portaria MOG 42/1999, as amended).

An account is `total`, `intra`, a function (`10`) or a subfunction within a function (`10.301`).
"""

import difflib
import re

from internal_api.domain.notices import Refusal
from internal_api.domain.spelling import fold, tidy

TOTAL = "total"
INTRA = "intra"  # what one body of a municipality pays another. The total leaves it out.

# code: (name, its own subfunctions)
_CLASSIFICATION = {
    "01": ("Legislativa", "031 Ação Legislativa; 032 Controle Externo"),
    "02": (
        "Judiciária",
        "061 Ação Judiciária; 062 Defesa do Interesse Público no Processo Judiciário",
    ),
    "03": (
        "Essencial à Justiça",
        "091 Defesa da Ordem Jurídica; 092 Representação Judicial e Extrajudicial",
    ),
    "04": (
        "Administração",
        "121 Planejamento e Orçamento; 123 Administração Financeira; 124 Controle Interno; "
        "125 Normatização e Fiscalização; 126 Tecnologia da Informação; "
        "127 Ordenamento Territorial; 128 Formação de Recursos Humanos; "
        "129 Administração de Receitas; 130 Administração de Concessões; 131 Comunicação Social",
    ),
    "05": ("Defesa Nacional", "151 Defesa Aérea; 152 Defesa Naval; 153 Defesa Terrestre"),
    "06": (
        "Segurança Pública",
        "181 Policiamento; 182 Defesa Civil; 183 Informação e Inteligência",
    ),
    "07": ("Relações Exteriores", "211 Relações Diplomáticas; 212 Cooperação Internacional"),
    "08": (
        "Assistência Social",
        "241 Assistência à Pessoa Idosa; 242 Assistência à Pessoa com Deficiência; "
        "243 Assistência à Criança e ao Adolescente; 244 Assistência Comunitária; "
        "245 Serviços Socioassistenciais; 246 Segurança de Renda",
    ),
    "09": (
        "Previdência Social",
        "271 Previdência Básica; 272 Previdência do Regime Estatutário; "
        "273 Previdência Complementar; 274 Previdência Especial",
    ),
    "10": (
        "Saúde",
        "301 Atenção Básica; 302 Assistência Hospitalar e Ambulatorial; "
        "303 Suporte Profilático e Terapêutico; 304 Vigilância Sanitária; "
        "305 Vigilância Epidemiológica; 306 Alimentação e Nutrição",
    ),
    "11": (
        "Trabalho",
        "331 Proteção e Benefícios ao Trabalhador; 332 Relações de Trabalho; "
        "333 Empregabilidade; 334 Fomento ao Trabalho",
    ),
    "12": (
        "Educação",
        "361 Ensino Fundamental; 362 Ensino Médio; 363 Ensino Profissional; 364 Ensino Superior; "
        "365 Educação Infantil; 366 Educação de Jovens e Adultos; 367 Educação Especial; "
        "368 Educação Básica",
    ),
    "13": ("Cultura", "391 Patrimônio Histórico, Artístico e Arqueológico; 392 Difusão Cultural"),
    "14": (
        "Direitos da Cidadania",
        "421 Custódia e Reintegração Social; 422 Direitos Individuais, Coletivos e Difusos; "
        "423 Assistência aos Povos Indígenas",
    ),
    "15": (
        "Urbanismo",
        "451 Infraestrutura Urbana; 452 Serviços Urbanos; 453 Transportes Coletivos Urbanos",
    ),
    "16": ("Habitação", "481 Habitação Rural; 482 Habitação Urbana"),
    "17": ("Saneamento", "511 Saneamento Básico Rural; 512 Saneamento Básico Urbano"),
    "18": (
        "Gestão Ambiental",
        "541 Preservação e Conservação Ambiental; 542 Controle Ambiental; "
        "543 Recuperação de Áreas Degradadas; 544 Recursos Hídricos; 545 Meteorologia",
    ),
    "19": (
        "Ciência e Tecnologia",
        "571 Desenvolvimento Científico; 572 Desenvolvimento Tecnológico e Engenharia; "
        "573 Difusão do Conhecimento Científico e Tecnológico",
    ),
    "20": (
        "Agricultura",
        "601 Promoção da Produção Vegetal; 602 Promoção da Produção Animal; "
        "603 Defesa Sanitária Vegetal; 604 Defesa Sanitária Animal; 605 Abastecimento; "
        "606 Extensão Rural; 607 Irrigação; 608 Promoção da Produção Agropecuária; "
        "609 Defesa Agropecuária",
    ),
    "21": ("Organização Agrária", "631 Reforma Agrária; 632 Colonização"),
    "22": (
        "Indústria",
        "661 Promoção Industrial; 662 Produção Industrial; 663 Mineração; "
        "664 Propriedade Industrial; 665 Normalização e Qualidade",
    ),
    "23": (
        "Comércio e Serviços",
        "691 Promoção Comercial; 692 Comercialização; 693 Comércio Exterior; "
        "694 Serviços Financeiros; 695 Turismo",
    ),
    "24": ("Comunicações", "721 Comunicações Postais; 722 Telecomunicações"),
    "25": (
        "Energia",
        "751 Conservação de Energia; 752 Energia Elétrica; 753 Combustíveis Minerais; "
        "754 Biocombustíveis",
    ),
    "26": (
        "Transporte",
        "781 Transporte Aéreo; 782 Transporte Rodoviário; 783 Transporte Ferroviário; "
        "784 Transporte Hidroviário; 785 Transportes Especiais",
    ),
    "27": ("Desporto e Lazer", "811 Desporto de Rendimento; 812 Desporto Comunitário; 813 Lazer"),
    "28": (
        "Encargos Especiais",
        "841 Refinanciamento da Dívida Interna; 842 Refinanciamento da Dívida Externa; "
        "843 Serviço da Dívida Interna; 844 Serviço da Dívida Externa; 845 Outras Transferências; "
        "846 Outros Encargos Especiais; 847 Transferências para a Educação Básica",
    ),
}
FUNCTIONS = {code: name for code, (name, _) in _CLASSIFICATION.items()}
SUBFUNCTIONS = {
    f"{code}.{entry[:3]}": entry[4:]
    for code, (_, entries) in _CLASSIFICATION.items()
    for entry in entries.split("; ")
}
# Every function has these two, so their names alone point to no account.
_IN_EVERY_FUNCTION = {"122": "Administração Geral", "999": "Demais Subfunções"}
_SUBFUNCTION_NAMES = {code[3:]: name for code, name in SUBFUNCTIONS.items()} | _IN_EVERY_FUNCTION
_OTHER_NAMES = {
    "Segurança": "06",
    "Previdência": "09",
    "Meio Ambiente": "18",
    "Transportes": "26",
    "Esporte e Lazer": "27",
    "Assistência ao Idoso": "08.241",
    "Assistência ao Portador de Deficiência": "08.242",
    "Atenção Primária": "10.301",
    "health": "10",
    "education": "12",
}
_BY_NAME = (
    {fold(name): code for code, name in (FUNCTIONS | SUBFUNCTIONS).items()}
    | {code[3:]: code for code in SUBFUNCTIONS}
    | {fold(name): code for name, code in _OTHER_NAMES.items()}
    | {TOTAL: TOTAL}
)
_CODE = re.compile(r"(?:fu(?P<rest>[0-9]{2})|([0-9]{1,2})(?:[.,]?([0-9]{3}))?)(?: [-–] (.+))?")


def account_name(code: str) -> str:
    if code == TOTAL:
        return "Total"
    if code == INTRA:
        return "Despesas Intraorçamentárias"
    function, _, sub = code.partition(".")
    if sub:
        return _SUBFUNCTION_NAMES.get(sub, f"Subfunção {sub}")
    return FUNCTIONS.get(function, f"Função {function}")


def function_of(account: str) -> str | None:
    """The function that a subfunction is part of."""
    function, _, sub = account.partition(".")
    return function if sub else None


def subfunctions_of(function: str) -> list[str]:
    """The lines that a report has for a function. Any other subfunction is inside the last."""
    own = [code for code in SUBFUNCTIONS if function_of(code) == function]
    return sorted({*own, *(f"{function}.{sub}" for sub in _IN_EVERY_FUNCTION)})


def find_account(text: str) -> str:
    """The account for `10`, `saude`, `10.301`, `atenção básica` or `total`. Raises Refusal."""
    if parts := _CODE.fullmatch(tidy(text).lower()):
        rest, function, sub, label = parts.groups()
        function, sub = (rest, "999") if rest else (function.zfill(2), sub)
        code = f"{function}.{sub}" if sub else function
        # `10 - Saúde` is how the Treasury writes it; `10 - Educação` is a mistake.
        if function in FUNCTIONS and (not label or _BY_NAME.get(fold(label), code) == code):
            return code
    key = fold(text)
    if key in _BY_NAME:
        return _BY_NAME[key]
    if shared := [sub for sub, name in _IN_EVERY_FUNCTION.items() if key in (sub, fold(name))]:
        near = [f"{function}.{shared[0]}" for function in FUNCTIONS]
        advice = f"Each function has its own: give a code such as 10.{shared[0]}."
    else:
        names = [] if key.isdigit() else difflib.get_close_matches(key, _BY_NAME, cutoff=0.75)
        names += [name for name in _BY_NAME if f" {key} " in f" {name} "]
        near = list(dict.fromkeys(_BY_NAME[name] for name in names))[:6] or list(FUNCTIONS)
        advice = "Use one of the codes in `functions`, or total."
    raise Refusal(
        "unknown_function",
        f"{text!r} names no single function or subfunction. {advice}",
        functions=[{"code": code, "name": account_name(code)} for code in near],
    )
