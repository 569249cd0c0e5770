"""The general query worked out again in fractions, with no code of the product's."""

import calendar
from fractions import Fraction
from itertools import product
from statistics import mean, median

from tests.support.rest import reference

# The first digit of a code is its region's.
REGIONS = {1: "Norte", 2: "Nordeste", 3: "Sudeste", 4: "Sul", 5: "Centro-Oeste"}
GROUPS = {
    "educacao_basica": ["12.361", "12.362", "12.365", "12.366", "12.367", "12.368"],
    "mobilidade": ["15.453", "26"],
}
AVERAGES = {"mean": mean, "median": median}
FUNCTIONS = ["total", "10", "12", "13", "16", "17", "26", "mobilidade"]
SUBFUNCTIONS = ["10.301", "10.302", "12.365", "12.364", "15.453", "06.182", "educacao_basica"]


def written(value):
    """With two places, half up."""
    hundredths = int(abs(value) * 100 + Fraction(1, 2))
    return f"{'-' * (value < 0 < hundredths)}{hundredths // 100}.{hundredths % 100:02}"


def random_query(chance, capitals):
    """Any of them has a meaning, though the files may hold no figure for it."""

    def some(options, most):
        return chance.sample(list(options), chance.randint(1, most))

    measures = ["share_of_total", "share_of_function", "share_of_towns", "execution_rate", "gap"]
    measure = chance.choice(["amount"] * 4 + measures)
    accounts = SUBFUNCTIONS + FUNCTIONS * (measure != "share_of_function")
    asked = {
        "measure": measure,
        "years": sorted(some(range(2020, 2026), 3)),
        "functions": some(accounts, 2),
        "stage": chance.choice(["liquidado", "pago"]),
        "zeros": chance.random() < 0.2,
        "order": chance.choice(["desc", "asc"]),
    }
    if measure in ("amount", "gap"):
        asked["per_capita"] = chance.random() < 0.5
        asked["per"] = chance.choice(["year", "year", "month", "day"])
        if chance.random() < 0.3:
            asked["base_year"] = chance.randint(2020, 2024)
    for axis in ("over_towns", "over_years", "over_functions"):
        asked[axis] = chance.choice(["each", "each", "each", "sum", "sum", "mean", "median"])
    asked |= chance.choice(
        [
            {"towns": chance.sample(capitals, 3)},
            {"capitals": True},
            {"capitals": True, "region": some(REGIONS.values(), 2)},
            {"capitals": True, "min_population": 600_000, "max_population": 2_000_000},
            {"capitals": True, "except_towns": some(capitals, 2)},
        ]
    )
    if asked["over_towns"] != "each" and chance.random() < 0.4:
        asked["group_by"] = "region"
    changes = [
        {"over_years": "change", "years": sorted(chance.sample(range(2020, 2026), 2))},
        {"over_functions": "change", "functions": chance.sample(accounts, 2)},
    ]
    if "towns" in asked and "group_by" not in asked:
        changes.append({"over_towns": "change", "towns": asked["towns"][:2]})
    if chance.random() < 0.5:
        asked |= chance.choice(changes) | {"order_by": chance.choice(["value", "percent"])}
    return asked


class Recount:
    def __init__(self, filed):
        self.filed = filed
        self.capitals = sorted({code for _, code in filed})
        self.people = {int(row["codigo_ibge"]): row for row in reference("populacao_2013_2025")}
        months = reference("ipca_indice_mensal")
        years = {
            year: [Fraction(row["indice"]) for row in months if row["mes"].startswith(str(year))]
            for year in range(2020, 2026)
        }
        self.prices = {year: mean(index) for year, index in years.items() if len(index) == 12}

    def population(self, town, year):
        return int(self.people[town][str(2022 if year == 2023 else year)])

    def rows(self, asked):
        """(place, years, count of towns, start or None, value), in no order."""
        subjects = [GROUPS.get(name, [name]) for name in asked["functions"]]
        if asked["over_functions"] == "sum":
            every = dict.fromkeys(account for subject in subjects for account in subject)
            outer = [a for a in every if "." not in a or a[:2] not in every]
            subjects = [["total"] if "total" in every else outer]
        apart = asked["over_functions"] == "each"
        for some, years in product(
            [[each] for each in subjects] if apart else [subjects],
            [[y] for y in asked["years"]] if asked["over_years"] == "each" else [asked["years"]],
        ):
            if "base_year" not in asked or self.prices.keys() >= set(years):
                yield from _Rows(self, asked, some, years)

    def selected(self, asked):
        low, high = asked.get("min_population", 0), asked.get("max_population", 10**9)
        return asked.get("towns") or [
            town
            for town in self.capitals
            if REGIONS[town // 10**6] in asked.get("region", REGIONS.values())
            and low <= self.population(town, asked["years"][-1]) <= high
            and town not in asked.get("except_towns", ())
        ]


class _Rows:
    """Those of one set of subjects in one period."""

    def __init__(self, data, asked, subjects, years):
        self.data, self.asked, self.subjects, self.years = data, asked, subjects, years
        self.towns = [town for town in data.selected(asked) if self._counts(town)]

    def __iter__(self):
        asked, towns, subjects, years = self.asked, self.towns, self.subjects, self.years
        if not towns or (asked["measure"] == "share_of_towns" and not self._has_bases(towns)):
            return
        places = {} if asked["over_towns"] == "change" and len(towns) < 2 else self._places()
        for place, members in places.items():
            ends = [(members, subjects, years)]
            if asked["over_years"] == "change":
                ends = [(members, subjects, [year]) for year in years]
            elif asked["over_functions"] == "change":
                ends = [(members, [subject], years) for subject in subjects]
            elif asked["over_towns"] == "change":
                ends = [([town], subjects, years) for town in members]
            *start, end = (self._value(*each) for each in ends)
            yield place, years, len(members), start[0] if start else None, end - sum(start)

    def _places(self):
        places = {}
        for town in self.towns:
            label = REGIONS[town // 10**6] if "group_by" in self.asked else None
            places.setdefault(town if self.asked["over_towns"] == "each" else label, []).append(
                town
            )
        return places

    def _counts(self, town):
        reports = [self.data.filed.get((year, town)) for year in self.years]
        if not all(reports):
            return False
        lined = any(a in report for report in reports for each in self.subjects for a in each)
        needs_base = self.asked["measure"] not in ("amount", "gap", "share_of_towns")
        return (lined or self.asked["zeros"]) and (not needs_base or self._has_bases([town]))

    def _has_bases(self, towns):
        return all(
            sum(self._base(towns, subject, year) for year in period) > 0
            for subject in self.subjects
            for period in self._periods(self.years)
        )

    def _periods(self, years):
        return [years] if self.asked["over_years"] == "sum" else [[year] for year in years]

    def _value(self, towns, subjects, years):
        asked = self.asked
        if asked["over_towns"] in AVERAGES and len(towns) > 1:
            return AVERAGES[asked["over_towns"]](self._value([t], subjects, years) for t in towns)
        by_subject = [
            AVERAGES.get(asked["over_years"], sum)(
                self._measure(towns, subject, period) for period in self._periods(years)
            )
            for subject in subjects
        ]
        return AVERAGES.get(asked["over_functions"], sum)(by_subject)

    def _measure(self, towns, subject, years):
        asked, total = self.asked, 0
        if asked["measure"] not in ("amount", "gap"):
            amount = sum(self._reais(towns, subject, year, asked["stage"]) for year in years)
            return 100 * amount / sum(self._base(towns, subject, year) for year in years)
        for year in years:
            value = self._reais(towns, subject, year, asked["stage"])
            if asked["measure"] == "gap":
                value = self._base(towns, subject, year) - value
            if asked["per_capita"]:
                value /= sum(self.data.population(town, year) for town in towns)
            if "base_year" in asked:
                value *= self.data.prices[asked["base_year"]] / self.data.prices[year]
            total += value
        days = sum(365 + calendar.isleap(year) for year in years)
        return total / {"year": 1, "month": 12 * len(years), "day": days}[asked["per"]]

    def _base(self, towns, subject, year):
        stage = self.asked["stage"]
        match self.asked["measure"]:
            case "share_of_total":
                return self._reais(towns, ["total"], year, stage)
            case "share_of_function":
                return self._reais(towns, {account[:2] for account in subject}, year, stage)
            case "share_of_towns":
                return self._reais(self.towns, subject, year, stage)
        return self._reais(towns, subject, year, "empenhado")

    def _reais(self, towns, accounts, year, stage):
        lines = (self.data.filed[year, town].get(a) for town in towns for a in accounts)
        return sum((Fraction(line[stage]) for line in lines if line), Fraction(0))
