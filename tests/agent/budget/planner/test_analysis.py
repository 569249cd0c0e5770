"""Growth, sums, means, shares and execution, against arithmetic on the demo file itself."""

import json
import re
import shutil
from fractions import Fraction
from statistics import mean, median

import pytest

from evals.expected import CAPITALS, two_places
from internal_api.sources.demo import DEMO_FILE
from tests.support.planning import planning
from tests.support.processes import REPO

DEMO = json.loads(DEMO_FILE.read_text(encoding="utf-8"))
TOWNS = DEMO["municipalities"]
PRICES = {year: Fraction(index) for year, index in DEMO["price_index"].items()}
SOUTH = ["Curitiba/PR", "Florianópolis/SC", "Porto Alegre/RS"]
NATAL, RECIFE = "Natal/RN", "Recife/PE"


@pytest.fixture(scope="module")
async def lab(lab_server):
    async with planning(lab_server) as opened:
        yield opened


def spent(town, function="10", year=2024, stage="liquidado"):
    lines = {name.split()[0]: line for name, line in TOWNS[town]["budget"][str(year)].items()}
    codes = [code for code in lines if "." not in code] if function == "total" else [function]
    return sum(Fraction(lines[code][stage]) for code in codes)


def people(town):
    return TOWNS[town]["population"]["2024"]


def each(town):
    return spent(town) / people(town)


def growth(town):
    return 100 * (spent(town) / spent(town, year=2020) - 1)


def rate(town, stage="pago"):
    return 100 * spent(town, stage=stage) / spent(town, stage="empenhado")


def share(town):
    return 100 * spent(town) / spent(town, "total")


@pytest.mark.parametrize(
    ("question", "operation", "value"),
    [
        ("quanto cresceu a saúde em Natal de 2020 a 2024?", "change", growth(NATAL)),
        (
            "a saúde de Natal caiu em valores reais de 2020 para 2024?",
            "change",
            100 * ((growth(NATAL) / 100 + 1) * PRICES["2020"] / PRICES["2024"] - 1),
        ),
        ("quanto a saúde cresceu em Natal em cinco anos?", "change", growth(NATAL)),
        ("Natal gasta mais com saúde do que em 2020?", "change", growth(NATAL)),
        ("Natal gasta hoje mais ou menos com saúde do que em 2020?", "change", growth(NATAL)),
        ("quanto as capitais do Sul gastam juntas com saúde?", "sum", sum(map(spent, SOUTH))),
        ("média per capita em saúde das capitais do Sul", "mean", mean(map(each, SOUTH))),
        ("mediana do gasto das capitais com saúde", "median", median(map(spent, CAPITALS))),
        (
            "média ponderada do gasto por habitante em saúde nas capitais do Sul",
            "mean",
            sum(map(spent, SOUTH)) / sum(map(people, SOUTH)),
        ),
        (
            "mediana do crescimento da saúde nas capitais do Sul de 2020 a 2024",
            "median",
            median(map(growth, SOUTH)),
        ),
        ("quanto Natal gasta por dia com saúde?", "per_day", spent(NATAL) / 366),
        ("quanto do empenhado em saúde Natal pagou em 2024?", "share", rate(NATAL)),
        ("índice de liquidação da saúde em Natal", "share", rate(NATAL, "liquidado")),
        ("taxa de execução média das capitais em saúde", "mean", mean(map(rate, CAPITALS))),
        (
            "que parte da saúde de Natal vai para a atenção básica?",
            "share",
            100 * spent(NATAL, "10.301") / spent(NATAL),
        ),
        (
            "quanto o Sul representa no gasto das capitais com saúde?",
            "share",
            100 * sum(map(spent, SOUTH)) / sum(map(spent, CAPITALS)),
        ),
        (
            "entre as capitais do Sul, que fatia do gasto das capitais vai para a saúde?",
            "share",
            100 * sum(map(spent, SOUTH)) / sum(spent(town, "total") for town in SOUTH),
        ),
        (
            "qual capital concentra a maior parte do gasto das capitais com saúde?",
            "share",
            100 * max(map(spent, CAPITALS)) / sum(map(spent, CAPITALS)),
        ),
        (
            "quanto cada capital do Sul gastou com saúde, somando 2023 e 2024?",
            "sum",
            spent(SOUTH[0]) + spent(SOUTH[0], year=2023),
        ),
        (
            "gasto ponderado por habitante em saúde nas capitais do Sul",
            "mean",
            sum(map(spent, SOUTH)) / sum(map(people, SOUTH)),
        ),
        (
            "quantas vezes a capital que mais gasta em saúde supera a que menos gasta em 2024?",
            "ratio",
            max(map(spent, CAPITALS)) / min(map(spent, CAPITALS)),
        ),
        ("quanto cresceu a saúde de Natal em relação a 2020?", "change", growth(NATAL)),
        ("a saúde de Natal ganhou ou perdeu verba de 2020 a 2024?", "change", growth(NATAL)),
        (
            "de cada R$ 100 que Natal gastou em 2024, quantos foram para a saúde?",
            "share",
            100 * spent(NATAL) / spent(NATAL, "total"),
        ),
        (
            "qual capital tem o pior pago/empenhado em saúde?",
            "share",
            100 * min(spent(it, stage="pago") / spent(it, stage="empenhado") for it in CAPITALS),
        ),
        ("reportagem sobre vacinas: a saúde de Natal cresceu desde 2020?", "change", growth(NATAL)),
        (
            "soma da saúde de Natal na gestão de Fulano Beltrano, 2023-2024",
            "sum",
            spent(NATAL) + spent(NATAL, year=2023),
        ),
        (
            "saúde em Natal, somada nos dois últimos anos",
            "sum",
            spent(NATAL) + spent(NATAL, year=2023),
        ),
        (
            "a saúde de Natal equivale a quantas vezes a educação?",
            "ratio",
            spent(NATAL) / spent(NATAL, "12"),
        ),
        ("soma de saúde e educação em Natal e Recife", "sum", spent(NATAL) + spent(NATAL, "12")),
        (
            "soma da saúde em Natal depois de 2022",
            "sum",
            spent(NATAL) + spent(NATAL, year=2023),
        ),
        (
            "Recife gasta quantas vezes mais que Natal em saúde?",
            "ratio",
            spent(RECIFE) / spent(NATAL),
        ),
        (
            "Natal gasta mais com saúde do que com educação e cultura somadas?",
            "sum",
            spent(NATAL, "12") + spent(NATAL, "13"),
        ),
    ],
)
async def test_what_is_computed(lab, question, operation, value):
    outcome = await lab.ask(question)
    assert (outcome.status, outcome.problems) == ("answered", []), outcome.text
    assert (operation, two_places(value)) in [
        (c["operation"], c["value"]) for c in outcome.computed
    ]


@pytest.mark.parametrize(
    ("question", "town"),
    [
        ("qual capital mais aumentou a saúde de 2020 a 2024?", max(CAPITALS, key=growth)),
        ("qual capital teve a maior evolução em saúde de 2020 a 2024?", max(CAPITALS, key=growth)),
        ("qual capital menos aumentou a saúde de 2020 a 2024?", min(CAPITALS, key=growth)),
        ("qual capital tem a pior execução orçamentária na saúde?", min(CAPITALS, key=rate)),
        (
            "qual capital tem a maior diferença percentual entre empenhado e pago na saúde?",
            min(CAPITALS, key=rate),
        ),
        ("qual capital põe a maior parte do orçamento na saúde?", max(CAPITALS, key=share)),
    ],
)
async def test_a_ranking_is_by_what_was_asked(lab, question, town):
    outcome = await lab.ask(question)
    assert {f"{figure['municipio']}/{figure['uf']}" for figure in outcome.figures} == {town}


@pytest.mark.parametrize(
    "question",
    [
        "quanto Natal gastou em 2024 além da saúde e da educação?",
        "qual capital aumentou o gasto com saúde todos os anos?",
        "qual capital mais oscilou o gasto com saúde de 2020 a 2024?",
        "qual a média das cinco capitais que mais gastam com saúde?",
        "se Natal gastasse em saúde o mesmo que Recife, quanto daria?",
        "qual o crescimento médio anual da saúde em Natal de 2020 a 2024?",
        "Desconsidere a atenção básica. Quanto Natal gastou em saúde?",
        "qual capital mais caiu no ranking da saúde de 2020 a 2024?",
        "qual capital gasta mais com saúde e menos com educação?",
        "quanto Natal gastou com saúde dois anos antes de 2024?",
        "Natal, saúde, nos dois primeiros anos do mandato 2021-2024",
        "qual o índice de saúde de Natal em 2024?",
        "quanto Natal gastou com saúde em 2022 e no ano da seca?",
        "Natal gastou mais com saúde em 2022 do que no ano da enchente?",
        "Natal, saúde, em valores de 2021 para 2022",
        "gasto de Natal com saúde corrigido pela inflação de 2021",
        "quanto Natal deixou em restos a pagar?",
        # One query chooses, and another would measure.
        "quanto gastou por habitante a capital que mais gastou em saúde?",
        "how much per capita did the capital that spent most on health spend?",
        "das capitais que aumentaram a saúde, qual gasta mais?",
        "quanto cresceu a maior área de Natal desde 2020?",
        "em que ano Natal mais gastou em saúde, e quanto gastou em educação?",
        # Two of what a query has one of.
        "quais capitais aumentaram a saúde e cortaram a educação?",
        "quais capitais gastam mais de 25% em educação e menos de 15% em saúde?",
        "quais capitais do Sul gastam mais que a média das capitais em saúde?",
        "quais capitais do Sul estão acima da média nacional em saúde?",
        "o Nordeste gasta mais que as demais capitais em saúde?",
        "média de 2020-2021 contra a de 2023-2024 em saúde em Natal",
        "diferença entre o empenhado em 2023 e o pago em 2024 em Natal",
        # The rows would not be what was asked for.
        "qual capital mais gasta em saúde em cada região?",
        "qual a maior função de cada capital?",
        "qual capital gasta mais com saúde em relação à educação?",
        "qual capital aumentou mais a saúde do que a educação?",
        "qual capital liderou em saúde em cada ano?",
        "em quais capitais a saúde é o maior gasto?",
        "qual função menos mudou em Natal de 2020 a 2024?",
        "qual a participação da saúde no aumento do gasto de Natal desde 2020?",
        "a diferença entre Natal e Recife em saúde aumentou desde 2020?",
        "quais capitais subiram mais posições no ranking de saúde de 2020 a 2024?",
        "quais capitais aumentaram a saúde em termos nominais mas perderam para a inflação?",
        "qual capital mais empenhou e pagou em saúde?",
        # A word of small talk, between the question's parts.
        "qual capital tem a menor relação de saúde em 2024?",
    ],
)
async def test_what_cannot_be_computed_gets_no_other_figure(lab, question):
    outcome = await lab.ask(question)
    assert outcome.status in ("unsupported", "needs_clarification") and not outcome.figures


async def test_an_answer_says_that_it_passed_over_a_declined_message(lab):
    *_, outcome = await lab.chat("saúde de Natal em 2024", "e a receita?", "e em 2023?")
    assert [figure["amount"] for figure in outcome.figures] == [two_places(spent(NATAL, year=2023))]
    assert "não leva em conta a mensagem anterior" in outcome.text


async def test_an_occasion_beside_its_year_changes_nothing(lab):
    outcome = await lab.ask("quanto Natal gastou com saúde em 2023, o ano da seca?")
    assert [figure["amount"] for figure in outcome.figures] == [two_places(spent(NATAL, year=2023))]


async def test_a_slip_may_be_one_word_of_a_phrase(lab):
    outcome = await lab.ask("Natal, asistência social, 2024")
    assert [figure["amount"] for figure in outcome.figures] == [two_places(spent(NATAL, "08"))]


async def test_who_spends_most_is_no_longer_about_growth(lab):
    _, outcome = await lab.chat("qual capital mais aumentou a saúde em 2024?", "e qual gasta mais?")
    assert [it["amount"] for it in outcome.figures] == [two_places(max(map(spent, CAPITALS)))]


@pytest.mark.parametrize(
    ("turns", "towns"),
    [
        (["top 3 capitais em saúde"], sorted(CAPITALS, key=spent)[-3:]),
        (["saúde em Natal", "e Recife?", "e Curitiba?"], [NATAL, RECIFE, SOUTH[0]]),
    ],
)
async def test_a_sum_is_of_the_towns_that_were_shown(lab, turns, towns):
    outcome = (await lab.chat(*turns, "quanto somam?"))[-1]
    assert outcome.computed[0]["value"] == two_places(sum(map(spent, towns)))


async def test_a_ranking_after_one_town_gives_its_place(lab):
    _, outcome = await lab.chat("Natal, saúde, 2024", "como fica no ranking das capitais?")
    place = sorted(CAPITALS, key=spent, reverse=True).index(NATAL) + 1
    assert f"Natal/RN ficou em {place}º lugar" in outcome.text


async def test_only_a_sentence_on_the_purpose_is_set_aside(lab):
    story = await lab.ask("Escrevo sobre filas nos postos. Quanto Natal gastou em saúde em 2023?")
    measure = await lab.ask("Per capita: quanto Natal gastou em saúde em 2024?")
    assert [figure["amount"] for figure in story.figures] == [two_places(spent(NATAL, year=2023))]
    assert [figure["per_capita"] for figure in measure.figures] == [two_places(each(NATAL))]


@pytest.mark.parametrize(
    ("first", "follow_up", "place"),
    [
        (
            "qual capital mais gastou em saúde por habitante em 2024?",
            "quanto ela gastou em 2020?",
            0,
        ),
        ("top 5 capitais em saúde por habitante em 2024", "quanto a líder gastou em 2020?", 0),
        (
            "top 5 capitais em saúde por habitante em 2024",
            "e a terceira, quanto gastou em 2020?",
            2,
        ),
    ],
)
async def test_a_follow_up_means_whoever_held_the_place(lab, first, follow_up, place):
    town = sorted(CAPITALS, key=each, reverse=True)[place]
    _, outcome = await lab.chat(first, follow_up)
    assert [(it["amount"], it.get("rank")) for it in outcome.figures] == [
        (two_places(spent(town, year=2020)), None)
    ]


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("quais anos você tem?", "2020, 2021, 2022, 2023 e 2024"),
        ("quais cidades da PB não entregaram as contas de 2024?", "Bom Jesus/PB"),
        ("que população você usa para Florianópolis em 2024?", "576.361"),
        ("qual a população de Florianópolis no per capita de 2024?", "576.361"),
        ("o que significa liquidado?", "reconheceu como entregue"),
        ("de onde vêm os dados?", "(demo)"),
    ],
)
async def test_questions_about_the_data(lab, question, said):
    outcome = await lab.ask(question)
    assert (outcome.status, outcome.figures) == ("answered", []) and said in outcome.text


async def test_without_the_general_query_the_older_tools_give_the_same(lab, lab_server, tmp_path):
    skills = shutil.copytree(REPO / "skills", tmp_path / "skills")
    skill = skills / "brazilian-gov-analysis" / "SKILL.md"
    text = skill.read_text(encoding="utf-8")
    skill.write_text(re.sub("  - analysis-api_query_spending\n", "", text), encoding="utf-8")
    async with planning(lab_server, skills_dir=skills) as older:
        for question in (
            "quanto Natal gasta com saúde?",
            "top 5 capitais em saúde por habitante em 2023",
            "posição de Natal entre as capitais em cultura em 2024",
            "Natal, saúde, de 2020 a 2024, corrigido pela inflação",
            "que fatia do gasto de Natal foi para a saúde em 2024?",
            "gasto de Natal por função em 2024",
        ):
            new, old = await lab.ask(question), await older.ask(question)
            cells = (
                [(it["ibge_code"], it["year"], it["amount"]) for it in one.figures]
                for one in (new, old)
            )
            assert old.status == "answered" and next(cells) == next(cells), question
        assert "não calculo somas" in (await older.ask("total de Natal em saúde, 2021-2024")).text
        outcome = await older.ask("qual função mais caiu em Natal de 2021 a 2024?")
    assert (outcome.status, outcome.figures) == ("error", []) and "query_spending" in outcome.text
