"""Every municipality's name, and every function, on the official files."""

import csv
import json
import random
import re

import pytest

from agent.budget.planner.grammar import parse
from agent.budget.planner.joins import settle
from agent.budget.planner.names import Names
from agent.budget.planner.vocabulary import find_terms, language_of, split_words, tidy
from agent.budget.vocabulary import capitals, phrases
from agent.budget.wording import Wording
from internal_api.domain.aliases import FORMER_NAMES, NICKNAMES
from internal_api.sources.demo import DEMO_FILE
from internal_api.sources.official.importer import import_files
from tests.support.planning import planning
from tests.support.processes import LAB_QUESTION, official_data, running_server
from tests.support.rest import reference

# Alone, these are a state, the country, the federal government and a function.
NEED_THEIR_UF = {"Amapá", "Espírito Santo", "Goiás", "Mato Grosso", "Paraná", "Tocantins"}
NEED_THEIR_UF |= {"Brasileira", "União", "Saúde"}
BEYOND_US = re.compile("restos a pagar|se destaca|mesmo porte")


@pytest.fixture(scope="module")
async def lab(tmp_path_factory):
    home, data = tmp_path_factory.mktemp("official"), official_data()
    files = [*data.glob("finbra/*"), *data.glob("ibge/*.xls*"), *data.glob("api/bcb*")]
    files.append(data / "awkward" / "estimativa_dou_2020.xls")
    import_files(home / "store" / "official.sqlite3", files)
    with running_server(home, GOVLAB_DATA="local", GOVLAB_RATE_LIMIT="0") as server:
        async with planning(server) as opened:
            yield opened


def first_guess(question):
    text = tidy(question)
    words = split_words(text)
    language = language_of(words, "pt")
    guessed = Names(text, find_terms(text, words, language), language).guessed
    terms = settle(parse(guessed, 2025), language)
    return [(t.kind, t.text) for t in terms if t.kind not in ("spend", "function", "year")]


async def test_no_name_is_taken_for_words_of_the_question(lab):
    names = {town["nome"] for town in reference("municipios")} | {*NICKNAMES, *FORMER_NAMES}
    for name in sorted(names - NEED_THEIR_UF):
        if first_guess(f"gasto de {name} em educação em 2024") != [("place", name)]:
            # The server settles the few that the first guess splits, such as Abreu e Lima.
            outcome = await lab.ask(f"gasto de {name} em educação em 2024")
            assert f"Não há declaração de {name}/" in outcome.text


@pytest.mark.parametrize(
    "form",
    ["gasto de {}/{} em educação em 2024", "{} {} educacao 2024", "{}, {} on education, 2024"],
)
async def test_names_that_hold_words_of_the_vocabulary(lab, form):
    tricky = {}
    for town in reference("municipios"):
        name = town["nome"]
        terms = find_terms(name, split_words(name), "pt")
        shape = tuple("_" if term.kind == "word" else term.text for term in terms)
        tricky.setdefault(tuple(dict.fromkeys(part for part in shape if part[0].isupper())), town)
    assert len(tricky) > 90
    for town in tricky.values():
        question = form.format(town["nome"], town["uf"])
        outcome = await lab.ask(question.lower() if "educacao" in form else question)
        assert outcome.status in ("answered", "no_data"), (question, outcome.text)
        assert f" {town['nome']}/{town['uf']} " in outcome.text, question


@pytest.mark.parametrize(
    ("asked", "found"),
    [
        ("Porto Real", ["Porto Real/RJ"]),
        ("Bom Jesus do Tocantins, no Pará", ["Bom Jesus do Tocantins/PA"]),
        ("Conceição do Pará", ["Conceição do Pará/MG"]),
        ("Santarém do Pará", ["Santarém/PA"]),
        ("cidade de Goiás", ["Goiás/GO"]),
        ("Pontes e Lacerda e Cuiabá", ["Pontes e Lacerda/MT", "Cuiabá/MT"]),
        ("São José Campos", []),
        ("Porto Alegri", []),
        ("São Natal", []),
        ("sao goncalves", []),
    ],
)
async def test_the_longest_name_wins_and_a_near_miss_is_asked_about(lab, asked, found):
    outcome = await lab.ask(f"população de {asked} em 2024")
    lines = outcome.text.splitlines()
    assert [line.partition(":")[0] for line in lines if "habitantes" in line] == found


async def test_a_town_that_the_demo_lacks_never_gets_the_figure_of_one_inside_its_name(lab_server):
    held = json.loads(DEMO_FILE.read_text(encoding="utf-8"))["municipalities"]
    short = {label.partition("/")[0] for label in held} | {"Rio"}
    names = {town["nome"] for town in reference("municipios")} - short
    longer = sorted(name for name in names if any(f" {part} " in f" {name} " for part in short))
    assert len(longer) > 100
    async with planning(lab_server) as demo:
        for name in [*longer[::8], *map(str.lower, longer[4::8])]:
            outcome = await demo.ask(f"gasto de {name} em educação em 2023")
            assert outcome.figures == [], (name, outcome.text)


async def test_an_ordinary_word_is_not_a_second_town(lab):
    for question in ("quanto Natal gastou com saúde e pedra", "gasto com ouro"):
        assert (await lab.ask(f"{question} em 2024")).status == "needs_clarification"


async def test_every_function_by_its_official_name(lab):
    for function in reference("funcoes"):
        outcome = await lab.ask(f"gasto de São Paulo com {function['nome']} em 2024")
        assert outcome.status in ("answered", "no_data") and outcome.problems == []
        assert {figure["function"] for figure in outcome.figures} <= {function["codigo"]}
        assert function["nome"] in outcome.text


@pytest.mark.parametrize(
    "form",
    [
        "{} e cultura em Recife e São Paulo, 2023",
        "qual capital mais gastou em {} por habitante em 2024",
        "what did Rio spend on {} in 2022, in 2024 prices",
    ],
)
async def test_answers_on_subfunctions_pass_the_grounding_check(lab, form):
    for name in (
        "turismo",
        "serviço da dívida externa",
        "transportes coletivos urbanos",
        "eja",
        "reforma agrária",
    ):
        outcome = await lab.ask(form.format(name))
        assert outcome.status in ("answered", "no_data") and outcome.problems == []


@pytest.mark.parametrize(
    ("question", "said"),
    [
        (LAB_QUESTION, ["R$ 991,60", "Tesouro Nacional", "IBGE"]),
        (
            "posição de Florianópolis entre as capitais em saúde por habitante em 2024",
            ["23º lugar entre 26 capitais", "R$ 2.330,96", "R$ 723,39"],
        ),
        ("ranking das capitais em saúde em 2025", ["Só 11 de 26 capitais", "Florianópolis/SC"]),
        ("Belo Horizonte saúde 2023 a 2025, termos reais", ["de 2024", "sem o IPCA do ano"]),
        ("how does Natal rank among cities on health per head, 2023?", ["are missing"]),
    ],
)
async def test_the_published_figures(lab, question, said):
    outcome = await lab.ask(question)
    assert outcome.problems == [] and "demo" not in outcome.text
    assert [words for words in said if words not in outcome.text] == []


@pytest.mark.parametrize(
    ("question", "is_hinted"),
    [
        ("Joinville saúde 2024", True),
        ("Natal saúde por habitante 2019", True),
        ("ranking das cidades de SC em saúde em 2024", True),
        ("Natal saúde de 2019 a 2021", True),
        ("Natal saúde de 2020 a 2021", False),
        ("Fernando de Noronha saúde 2024", False),
    ],
)
async def test_what_is_missing_may_be_a_file_not_imported(lab, question, is_hinted):
    outcome = await lab.ask(question)
    assert ("govlab-api import" in outcome.text, outcome.problems) == (is_hinted, [])


async def test_a_journalists_questions_get_their_figures_or_none(lab):
    with (official_data().parent / "cases" / "questions.tsv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file, delimiter="\t", restval=""))
    assert len(cases) > 200
    for case in cases:
        outcome = (await lab.chat(*case["question"].split(" || ")))[-1]
        told = case["question"], outcome.text
        if case["release"] == "rightly declined" or BEYOND_US.search(case["question"]):
            assert outcome.status not in ("answered", "error") and not outcome.figures, told
            continue
        assert outcome.status == "answered", told
        for value in re.findall(r"(?<![\d.])\d+\.\d\d(?!\d)", case["right_answer"])[:1]:
            assert Wording("pt").number(value) in outcome.text, told
        if case["release"] == "needs a warning":
            assert re.search("impossível|implausível", outcome.text), told


async def test_a_list_by_one_account_also_gives_it_with_the_account_that_others_use(lab):
    outcome = await lab.ask("qual capital mais gastou com transporte público em 2024?")
    assert "Só 6 de 26 capitais" in outcome.text
    assert re.search(r"São Paulo.*soma das contas.*R\$ 10.564.768.485,42", outcome.text)


@pytest.mark.parametrize(
    "question",
    [
        "mediana do gasto das capitais com educação por subfunção",
        "variação ano a ano da saúde em Natal desde 2021, em termos reais",
        "is Natal above the average of the capitals in health from 2020 to 2024?",
        "que capitais do Sul gastam mais em saneamento do que em urbanismo?",
        "soma do gasto de Macapá entre as capitais com previdência em 2021 e 2024",
        "soma do gasto de Natal, Recife e Salvador com educação por subfunção, por habitante",
    ],
)
async def test_the_check_of_figures_passes_combinations(lab, question):
    outcome = await lab.ask(question)
    assert (outcome.status, outcome.problems) == ("answered", [])


async def test_who_has_filed_is_told_for_each_year(lab):
    outcome = await lab.ask("todas as capitais entregaram 2024 e 2025?")
    assert "Para 2024, os dados têm a declaração de 26 de 26" in outcome.text
    assert "Para 2025, os dados têm a declaração de 11 de 26" in outcome.text


@pytest.mark.parametrize(("town", "last"), [("Manaus", 2025), ("Recife", 2024)])
async def test_all_the_years_of_a_town_run_to_its_last_report(lab, town, last):
    outcome = await lab.ask(f"série histórica da saúde em {town}")
    assert [figure["year"] for figure in outcome.figures] == list(range(2020, last + 1))
    assert "Faltam" not in outcome.text


@pytest.mark.parametrize(
    ("question", "is_noted"),
    [
        ("quanto cresceu o gasto por habitante em saúde de Salvador em 2024?", True),
        ("qual capital mais cresceu em saúde por habitante de 2022 a 2024?", True),
        ("quanto cresceu o gasto por habitante em saúde de Salvador em 2023?", False),
        ("quanto cresceu o gasto por habitante em saúde de Salvador em 2025?", False),
        ("quanto cresceu o gasto em saúde de Salvador em 2024?", False),
    ],
)
async def test_a_change_from_the_census_to_an_estimate_is_noted(lab, question, is_noted):
    """The country has 4.7% more people in the 2024 estimate, and 0.4% more in the next."""
    text = (await lab.ask(question)).text
    assert "R$" in text
    assert ("corrigem para cima o Censo de 2022" in text) == is_noted


@pytest.mark.parametrize(
    "question",
    [
        "total spending of Porto Alegre in 2024, including intra-budget",
        "subfunções de João Pessoa em 2022",  # one of them is Administração de Receitas
        "o Rio gastou mais em serviço da dívida ou em saúde em 2024?",
        "quais capitais reduziram o gasto em patrimônio histórico em 2022?",
        "industry in Curitiba, year on year growth per capita",
    ],
)
async def test_the_check_passes_what_the_planner_wrote(lab, question):
    outcome = await lab.ask(question)
    assert (outcome.status, outcome.problems) == ("answered", [])


SHAPES = (
    "{account} em {town} de 2021 a {year}",
    "quais capitais reduziram o gasto em {account} em {year}",
    "{town} gastou mais em {account} ou em {other} em {year}",
    "quanto {town} empenhou e não pagou em {account} em {year}",
    "rank the capitals by spending on {account} in {year}",
    "sum of spending on {account} and {other} in {town} in {year}",
    "spending of {town} by subfunction in {year}",
)
MEASURES = ("", " per capita", ", em termos reais", " por dia")


async def test_no_mix_of_shape_account_and_measure_is_withheld(lab):
    draw, statuses = random.Random(14).choice, {}
    accounts = list({code: phrase for phrase, code in phrases("function").items()}.values())
    for _ in range(60):
        words = {"account": draw(accounts), "other": draw(accounts), "year": draw((2022, 2024))}
        question = draw(SHAPES).format(town=draw([*capitals().values()]), **words) + draw(MEASURES)
        statuses.setdefault((await lab.ask(question)).status, []).append(question)
    assert statuses.get("error") is None and len(statuses["answered"]) > 30
