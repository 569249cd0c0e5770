"""Writes the demo data again, with the same bytes each time: `python scripts/make_demo_data.py`."""

import json
import random
import sys
from pathlib import Path
from typing import Any

from internal_api.domain.functions import account_name
from internal_api.domain.money import STAGES, two_places
from internal_api.domain.places import BRASILIA, LANDMARKS, NORONHA, Municipality
from internal_api.sources.demo import DEMO_FILE
from internal_api.sources.demo_file import VERSION

SEED = 2024
ABOUT = [
    "Demo data. Florianópolis's 2024 health spending (Tesouro Nacional, SICONFI) and 2024",
    "population (IBGE) are the published figures. Every other figure is invented.",
    "Edit and save: the server reads this file again. Totals are added up from the functions.",
]
FLORIANOPOLIS = 4205407
PUBLISHED_HEALTH = [598654452_96, 571520675_12, 550128741_08]  # centavos, by stage
PUBLISHED_POPULATION = 576361

# Rough sizes, in thousands of inhabitants.
CAPITAL_SIZES = {
    "AC": 400, "AL": 1000, "AM": 2200, "AP": 500, "BA": 2600, "CE": 2600, "DF": 3000, "ES": 350,
    "GO": 1500, "MA": 1100, "MG": 2400, "MS": 950, "MT": 650, "PA": 1400, "PB": 850, "PE": 1600,
    "PI": 900, "PR": 1800, "RJ": 6700, "RN": 800, "RO": 500, "RR": 450, "RS": 1400, "SC": 560,
    "SE": 650, "SP": 12000, "TO": 320,
}  # fmt: skip
TOWN_SIZES = {
    Municipality(4209102, "Joinville", "SC"): 640,
    Municipality(4202404, "Blumenau", "SC"): 370,
    Municipality(3509502, "Campinas", "SP"): 1200,
    Municipality(4113700, "Londrina", "PR"): 570,
    Municipality(3545803, "Santa Bárbara d'Oeste", "SP"): 190,
    Municipality(3539806, "Poá", "SP"): 110,
    Municipality(2929800, "Saúde", "BA"): 11,
    Municipality(2501906, "Belém", "PB"): 17,
    Municipality(2502201, "Bom Jesus", "PB"): 2,
    Municipality(2201903, "Bom Jesus", "PI"): 30,
    Municipality(2401701, "Bom Jesus", "RN"): 10,
    Municipality(4302303, "Bom Jesus", "RS"): 11,
    Municipality(4202537, "Bom Jesus", "SC"): 3,
}
NOT_FILED = {(3539806, 2022), (2502201, 2024)}
PRICE_INDEX = {2020: 100, 2021: 108, 2022: 118, 2023: 124, 2024: 130}
# Reais for each inhabitant, at 2020 prices.
FUNCTION_RATES = {
    "01": 90, "04": 330, "06": 45, "08": 110, "09": 380, "10": 820, "12": 760, "13": 30,
    "15": 400, "17": 120, "26": 100, "27": 20,
}  # fmt: skip
SUBFUNCTION_SHARES = {"10.301": 0.3, "10.302": 0.45, "12.361": 0.5, "12.365": 0.3}


def invent_town(town: Municipality, thousands: int) -> dict[str, Any]:
    # A generator for each town, so that adding one changes no other.
    dice = random.Random(SEED * 10**7 + town.ibge_code)
    people = thousands * 1000 * dice.uniform(0.97, 1.03)
    census = people * dice.uniform(0.9, 1.02)
    # As at IBGE, the Census breaks the series in 2022, and 2023 has no figure.
    sizes = {2020: people * 0.99, 2021: people, 2022: census, 2024: census * 1.04}
    population = {year: round(size) for year, size in sizes.items()}
    habits = {code: dice.uniform(0.7, 1.5) for code in FUNCTION_RATES}
    budget = {}
    for year, index in PRICE_INDEX.items():
        lines = {}
        for code, rate in FUNCTION_RATES.items():
            committed = people * rate * index * habits[code] * dice.uniform(0.95, 1.05)
            delivered = committed * dice.uniform(0.9, 0.99)
            paid = delivered * dice.uniform(0.95, 1)
            lines[code] = [round(committed), round(delivered), round(paid)]
        if (town.ibge_code, year) == (FLORIANOPOLIS, 2024):
            lines["10"], population[year] = PUBLISHED_HEALTH, PUBLISHED_POPULATION
        for code, usual in SUBFUNCTION_SHARES.items():
            share = usual * dice.uniform(0.8, 1.2)
            lines[code] = [round(amount * share) for amount in lines[code[:2]]]
        if town.ibge_code not in (BRASILIA, NORONHA) and (town.ibge_code, year) not in NOT_FILED:
            budget[year] = {
                f"{code} - {account_name(code)}": {
                    stage: two_places(line[i]) for i, stage in enumerate(STAGES)
                }
                for code, line in sorted(lines.items())
            }
    newest_first = dict(reversed(budget.items()))
    return {"ibge_code": town.ibge_code, "population": population, "budget": newest_first}


def render(value: Any, indent: str = "") -> str:
    """JSON with each innermost object on one line, where it is easy to find and edit."""
    inner = indent + "  "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + render(item) for item in value) + f"\n{indent}]"
    if isinstance(value, dict) and any(isinstance(item, dict) for item in value.values()):
        lines = [f"{inner}{render(str(key))}: {render(item, inner)}" for key, item in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return json.dumps(value, ensure_ascii=False)


def demo_text() -> str:
    landmarks = sorted(LANDMARKS, key=lambda town: (town.ibge_code != FLORIANOPOLIS, town.slug))
    sizes = {t: 3 if t.ibge_code == NORONHA else CAPITAL_SIZES[t.uf] for t in landmarks}
    towns = {str(town): invent_town(town, size) for town, size in (sizes | TOWN_SIZES).items()}
    prices = {year: f"{index}.00" for year, index in PRICE_INDEX.items()}
    data = {"version": VERSION, "about": ABOUT, "price_index": prices, "municipalities": towns}
    return render(data) + "\n"


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else DEMO_FILE
    target.write_text(demo_text(), encoding="utf-8", newline="\n")
