"""Invented figures for 5,571 invented municipalities, in the official formats. Seeded.

python -m tests.support.nationwide HOME [YEARS]     builds a store, by default of ten years
"""

import os
import random
import sys
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

from platformdirs import user_cache_path

from internal_api.domain.functions import FUNCTIONS, SUBFUNCTIONS, account_name
from internal_api.domain.places import LANDMARKS, NORONHA, UF_BY_PREFIX, Municipality
from internal_api.sources.official.database import FORMAT_VERSION
from internal_api.sources.official.importer import import_files

TOWNS = 5571
YEARS = range(2015, 2025)
COLUMNS = (
    "Despesas Empenhadas",
    "Despesas Liquidadas",
    "Despesas Pagas",
    "Inscrição de Restos a Pagar Não Processados",
    "Inscrição de Restos a Pagar Processados",
)
HEADER = "Instituição;Cod.IBGE;UF;População;Coluna;Conta;Identificador da Conta;Valor"
_PARTS = {
    function: [code for code in SUBFUNCTIONS if code[:2] == function]
    + [f"{function}.122", f"{function}.999"]
    for function in FUNCTIONS
}


@cache
def towns(count=TOWNS):
    """The real capitals, Florianópolis first, and then invented places."""
    real = sorted(LANDMARKS, key=lambda town: (town.ibge_code != 4205407, not town.capital))
    syllables = ["ta", "pi", "ra", "gua", "ju", "ma", "co", "ti", "bo", "ça", "ni", "pe"]
    names = product(("", "Nova ", "São João de ", "Barra do "), *[syllables] * 3)
    prefixes = sorted(set(UF_BY_PREFIX) - {53})
    invented = [
        Municipality(
            prefixes[n % 26] * 100_000 + 70_000 + n,
            start + f"I{''.join(rest)}",
            UF_BY_PREFIX[prefixes[n % 26]],
        )
        for n, (start, *rest) in enumerate(names)
    ]
    return [town for town in real if town.ibge_code != NORONHA][:count] + invented[
        : max(0, count - len(real) + 1)
    ]


def population(town, year):
    chance = random.Random(town.ibge_code)
    people = chance.randint(300_000, 3_000_000) if town.capital else 800 * 200 ** chance.random()
    return int(people * 1.004 ** (year - 2020))


def report(town, year):
    """Centavos by column and account. Each function and each total is the sum of its parts."""
    chance = random.Random(town.ibge_code * 10_000 + year)
    scale = population(town, year) * 25_000
    functions = sorted({"10", "12", *chance.sample(sorted(FUNCTIONS), 17)})
    parts = {
        part: 1 + int(scale * chance.random())
        for function in functions
        for part in chance.sample(_PARTS[function], chance.randint(2, 3))
    }
    columns = {}
    for column, share in zip(COLUMNS, (100, 95, 91, 5, 4), strict=True):
        lines = columns[column] = {"total": 0}
        for part in sorted(parts)[:: 1 if share > 5 else 2]:
            amount = parts[part] * share // 100 + 1
            lines["total"] += amount
            lines[part[:2]] = lines.get(part[:2], 0) + amount
            lines[part] = amount
        lines["intra"] = lines["total"] // 20
    return columns


@cache
def label(account):
    if account in ("total", "intra"):
        return f"Despesas {'Exceto ' * (account == 'total')}Intraorçamentárias"
    code = f"FU{account[:2]}" if account.endswith(".999") else account
    return f"{code} - {account_name(account)}"


def finbra_lines(year, reports):
    """An export's lines, from pairs of a municipality and its report."""
    yield from (f"Exercício: {year}", "Escopo: Municípios")
    yield from ("Tabela: Despesas por Função (Anexo I-E)", HEADER)
    for town, columns in reports:
        who = f"Prefeitura Municipal de {town.name} - {town.uf};{town.ibge_code};{town.uf};1000"
        for column, lines in columns.items():
            for account, centavos in lines.items():
                # The portal writes 0,40 as 0,4 and 12,00 in full.
                cents = f"{centavos % 100:02}".rstrip("0") or "00"
                value = f"{centavos // 100},{cents}"
                yield f'{who};"{column}";"{label(account)}";"siconfi-cor_TotalDespesas";{value}'


def write_finbra(path, year, count=TOWNS):
    """With every municipality, about 1.5 million rows and 230 MB."""
    reports = ((town, report(town, year)) for town in towns(count))
    with Path(path).open("w", encoding="latin-1", newline="\n") as file:
        file.writelines(f"{line}\n" for line in finbra_lines(year, reports))
    return Path(path)


def write_estimates(path, years, count=TOWNS):
    """A SIDRA export of table 6579."""
    rows = [
        ["Tabela 6579 - População residente estimada"],
        ["Variável - População residente estimada (Pessoas)"],
        ["Cód.", "Município", "Ano"],
        ["Cód.", "Município", *years],
        *(
            [town.ibge_code, f"{town.name} ({town.uf})", *(population(town, y) for y in years)]
            for town in towns(count)
        ),
        ["Fonte: IBGE - Estimativas de População"],
    ]
    lines = (";".join(f'"{cell}"' for cell in row) + "\r\n" for row in rows)
    Path(path).write_bytes("".join(lines).encode("utf-8-sig"))
    return Path(path)


def build_store(home, years=YEARS, count=TOWNS):
    """Import generated files into `home`, one year on disk at a time. Serve it as local data."""
    store = Path(home).absolute() / "store" / "official.sqlite3"
    Path(home).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        import_files(store, [write_estimates(Path(scratch, "estimates.csv"), years, count)])
        for year in years:
            import_files(store, [write_finbra(Path(scratch, "finbra.csv"), year, count)])
    return store


def cached_store():
    """The folder of a store of ten years, built once. NATIONWIDE_HOME may name its home."""
    cached = user_cache_path("govlab") / f"nationwide-{FORMAT_VERSION}"
    home = Path(os.environ.get("NATIONWIDE_HOME") or cached).absolute()
    if not (home / "READY").exists():
        print(f"Building ten nationwide years in {home}, once…", file=sys.stderr)
        build_store(home)
        (home / "READY").touch()
    return home / "store"


if __name__ == "__main__":
    build_store(sys.argv[1], range(2025 - int(sys.argv[2] if sys.argv[2:] else 10), 2025))
