"""States, their capitals, and the two places on IBGE's list that are not municipalities."""

from typing import NamedTuple

from internal_api.domain.spelling import fold

BRASILIA = 5300108
NORONHA = 2605459


class State(NamedTuple):
    name: str
    capital: int  # its first two digits are the state's own code


STATES = {
    "AC": State("Acre", 1200401),
    "AL": State("Alagoas", 2704302),
    "AM": State("Amazonas", 1302603),
    "AP": State("Amapá", 1600303),
    "BA": State("Bahia", 2927408),
    "CE": State("Ceará", 2304400),
    "DF": State("Distrito Federal", BRASILIA),
    "ES": State("Espírito Santo", 3205309),
    "GO": State("Goiás", 5208707),
    "MA": State("Maranhão", 2111300),
    "MG": State("Minas Gerais", 3106200),
    "MS": State("Mato Grosso do Sul", 5002704),
    "MT": State("Mato Grosso", 5103403),
    "PA": State("Pará", 1501402),
    "PB": State("Paraíba", 2507507),
    "PE": State("Pernambuco", 2611606),
    "PI": State("Piauí", 2211001),
    "PR": State("Paraná", 4106902),
    "RJ": State("Rio de Janeiro", 3304557),
    "RN": State("Rio Grande do Norte", 2408102),
    "RO": State("Rondônia", 1100205),
    "RR": State("Roraima", 1400100),
    "RS": State("Rio Grande do Sul", 4314902),
    "SC": State("Santa Catarina", 4205407),
    "SE": State("Sergipe", 2800308),
    "SP": State("São Paulo", 3550308),
    "TO": State("Tocantins", 1721000),
}
CAPITALS = frozenset(state.capital for state in STATES.values()) - {BRASILIA}
UF_BY_PREFIX = {state.capital // 100_000: uf for uf, state in STATES.items()}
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


def find_uf(text: str) -> str | None:
    """`SC`, from `sc` or `Santa Catarina`."""
    return _UF_BY_NAME.get(fold(text))
