"""States, their capitals, and the two places on IBGE's list that are not municipalities."""

from typing import NamedTuple

from internal_api.domain.spelling import fold

BRASILIA = 5300108
NORONHA = 2605459


class State(NamedTuple):
    name: str
    capital: int  # its first two digits are the state's own code
    capital_name: str


STATES = {
    "AC": State("Acre", 1200401, "Rio Branco"),
    "AL": State("Alagoas", 2704302, "Maceió"),
    "AM": State("Amazonas", 1302603, "Manaus"),
    "AP": State("Amapá", 1600303, "Macapá"),
    "BA": State("Bahia", 2927408, "Salvador"),
    "CE": State("Ceará", 2304400, "Fortaleza"),
    "DF": State("Distrito Federal", BRASILIA, "Brasília"),
    "ES": State("Espírito Santo", 3205309, "Vitória"),
    "GO": State("Goiás", 5208707, "Goiânia"),
    "MA": State("Maranhão", 2111300, "São Luís"),
    "MG": State("Minas Gerais", 3106200, "Belo Horizonte"),
    "MS": State("Mato Grosso do Sul", 5002704, "Campo Grande"),
    "MT": State("Mato Grosso", 5103403, "Cuiabá"),
    "PA": State("Pará", 1501402, "Belém"),
    "PB": State("Paraíba", 2507507, "João Pessoa"),
    "PE": State("Pernambuco", 2611606, "Recife"),
    "PI": State("Piauí", 2211001, "Teresina"),
    "PR": State("Paraná", 4106902, "Curitiba"),
    "RJ": State("Rio de Janeiro", 3304557, "Rio de Janeiro"),
    "RN": State("Rio Grande do Norte", 2408102, "Natal"),
    "RO": State("Rondônia", 1100205, "Porto Velho"),
    "RR": State("Roraima", 1400100, "Boa Vista"),
    "RS": State("Rio Grande do Sul", 4314902, "Porto Alegre"),
    "SC": State("Santa Catarina", 4205407, "Florianópolis"),
    "SE": State("Sergipe", 2800308, "Aracaju"),
    "SP": State("São Paulo", 3550308, "São Paulo"),
    "TO": State("Tocantins", 1721000, "Palmas"),
}
CAPITALS = frozenset(state.capital for state in STATES.values()) - {BRASILIA}
UF_BY_PREFIX = {state.capital // 100_000: uf for uf, state in STATES.items()}
REGIONS = {
    "Norte": ("RO", "AC", "AM", "RR", "PA", "AP", "TO"),
    "Nordeste": ("MA", "PI", "CE", "RN", "PB", "PE", "AL", "SE", "BA"),
    "Sudeste": ("MG", "ES", "RJ", "SP"),
    "Sul": ("PR", "SC", "RS"),
    "Centro-Oeste": ("MS", "MT", "GO", "DF"),
}
_REGION_BY_UF = {uf: region for region, states in REGIONS.items() for uf in states}
_UF_BY_NAME = {fold(text): uf for uf, state in STATES.items() for text in (uf, state.name)}


class Municipality(NamedTuple):
    ibge_code: int  # seven digits
    name: str
    uf: str

    @property
    def capital(self) -> bool:
        """One of the 26 state capitals."""
        return self.ibge_code in CAPITALS

    @property
    def slug(self) -> str:
        return fold(f"{self.name} {self.uf}").replace(" ", "-")

    def __str__(self) -> str:
        return f"{self.name}/{self.uf}"


# Known whatever the data hold, so that a ranking can say which capitals are missing.
LANDMARKS = (
    *(Municipality(state.capital, state.capital_name, uf) for uf, state in STATES.items()),
    Municipality(NORONHA, "Fernando de Noronha", "PE"),
)


def uf_of(ibge_code: int) -> str:
    """The state that the first two of seven digits name, or "" if they name none."""
    return UF_BY_PREFIX.get(ibge_code // 100_000, "")


def region_of(ibge_code: int) -> str:
    return _REGION_BY_UF[uf_of(ibge_code)]


def find_region(text: str) -> str | None:
    name = fold(text).removeprefix("regiao ")
    return next((region for region in REGIONS if fold(region) == name), None)


def find_uf(text: str) -> str | None:
    """`SC`, from `sc` or `Santa Catarina`."""
    return _UF_BY_NAME.get(fold(text))
