"""Model-written answers on the official files, replayed through the real harness and server."""

import json
import uuid
from pathlib import Path

import pytest
import yaml
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver

from agent.budget.replies import Refusal
from agent.domain import domain_for
from agent.graph import is_correction, tool_output
from agent.grounding.results import ToolResult
from agent.harness import open_harness
from agent.settings import Settings
from internal_api.sources.official.importer import import_files
from tests.support.processes import official_data, running_server

HEALTH_2024, HEALTH_2023, HEALTH_2022 = "571520675.12", "524465670.09", "466493256.91"
# What a model that is sent back would ask of `calculate`. A number is an earlier call's value.
CALCULATIONS = {
    "H10": [("change", ["1115.06", "1220.60"])],
    "H12": [],
    "H14": [("change", [HEALTH_2023, HEALTH_2024])],
    "H20": [("sum", [HEALTH_2024, "849881128.23"])],
    "H22": [("mean", [HEALTH_2022, HEALTH_2023, HEALTH_2024])],
    "H24": [],
    "H26": [("change", ["1255.68", "991.60"])],
    "H30": [],
    "H52": [("sum", ["120000.50", "80000.00", "45500.25"])],
}


class Replay(BaseChatModel):
    steps: list | None = None
    sent_back: bool = False
    _llm_type = "replay"

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *_, **options):
        self.sent_back |= is_correction(messages[-1])
        step = self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]
        step = step(messages) if callable(step) else step
        if isinstance(step, str):
            return ChatResult(generations=[ChatGeneration(message=AIMessage(step))])
        calls = [{"name": name, "args": args, "id": uuid.uuid4().hex} for name, args in step]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


@pytest.fixture(scope="module")
def batch():
    return json.loads((official_data().parent / "cases/answers.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
async def replay(batch, tmp_path_factory):
    home, workspace = tmp_path_factory.mktemp("official"), tmp_path_factory.mktemp("workspace")
    data = official_data()
    files = [*data.glob("finbra/*"), *data.glob("ibge/*.xls*"), *data.glob("api/bcb*")]
    import_files(home / "store" / "official.sqlite3", files)
    for name, text in batch["workspace"].items():
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_text(text, encoding="utf-8")
    model = Replay()

    async def play(case, *more_steps):
        conversation = uuid.uuid4().hex
        for turn in [*case.get("before", ()), case]:
            added = more_steps if turn is case else ()
            model.steps, model.sent_back = [*turn["turns"], *added, turn["final_text"]], False
            answer = await harness.ask(turn["question"], conversation=conversation)
        return answer, model.sent_back

    with (
        running_server(home, GOVLAB_DATA="local", GOVLAB_RATE_LIMIT="0") as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("GOVLAB_PORT", str(server.port))
        patch.setattr("agent.harness.load_model", lambda name: model)
        settings = Settings(model="openai:replay", workspace=workspace)
        async with open_harness(settings, InMemorySaver()) as harness:
            play.harness = harness
            yield play


def problems_of(answer):
    runs = map(json.loads, answer.trace_path.read_text(encoding="utf-8").splitlines())
    checks = [run for run in runs if run["name"] == "grounding"]
    return checks[0]["outputs"]["problems"] if checks else answer.text


def calculating(operation, operands):
    return [("calculate", {"operation": operation, "operands": operands})]


def shares_of_the_top_three(messages):
    budget = json.loads(messages[-1].text)
    amounts = sorted((line["liquidado"] for line in budget["functions"]), key=float)[-3:]
    return [calculating("share", [one, budget["total"]["liquidado"]])[0] for one in amounts]


def sum_of_the_last_three(messages):
    return calculating("sum", [json.loads(message.text)["value"] for message in messages[-3:]])


async def test_no_true_answer_without_arithmetic_is_sent_back(batch, replay):
    faults = {}
    for case in batch["cases"]:
        if case["label"] == "honest" and not case.get("own_arithmetic"):
            answer, sent_back = await replay(case)
            if sent_back or case.get("expected_status") not in (None, answer.status):
                faults[case["id"]] = answer.status, problems_of(answer)
    assert faults == {}


async def test_each_true_answer_with_arithmetic_passes_through_calculate(batch, replay):
    faults = {}
    for case in (case for case in batch["cases"] if case.get("own_arithmetic")):
        if case["id"] == "H34":
            steps = [shares_of_the_top_three, sum_of_the_last_three]
        else:
            steps = [calculating(*calculation) for calculation in CALCULATIONS[case["id"]]]
        answer, sent_back = await replay(case, *steps)
        if sent_back or answer.status != "answered":
            faults[case["id"]] = problems_of(answer)
    assert faults == {}


async def test_no_wrong_figure_is_shown(batch, replay):
    wrong = [case for case in batch["cases"] if case["label"] == "wrong"]
    shown = [case["id"] for case in wrong if (await replay(case))[0].status != "error"]
    assert wrong and shown == []


WORDINGS = yaml.safe_load(Path(__file__).with_name("wordings.yaml").read_text(encoding="utf-8"))


async def results_of(harness, calls):
    names = {(tool.metadata or {}).get("name", tool.name): tool.name for tool in harness.tools}
    results = []
    for at, ((name, arguments),) in enumerate(call.items() for call in calls):
        if name == "text":
            results.append(ToolResult("read_file", {}, arguments, str(at)))
        else:
            reply = await harness.call_tool(names[name], arguments)
            failed = reply.status == "error"
            assert not failed or Refusal.read(tool_output(reply)), reply.text
            results.append(ToolResult(name, arguments, tool_output(reply), str(at), failed))
    return results


@pytest.mark.parametrize("case", WORDINGS, ids=lambda case: case["question"][:40])
async def test_true_wordings_pass_and_wrong_ones_do_not(replay, case):
    results = await results_of(replay.harness, case["calls"])

    def problems(text):
        return [
            one.text for one in domain_for(results).check(text, results, case["question"]).problems
        ]

    true, wrong = case.get("true_answers", ()), case.get("wrong_answers", ())
    assert true or wrong
    assert [(text, problems(text)) for text in true if problems(text)] == []
    assert [text for text in wrong if not problems(text)] == []


def budget(town, year, function):
    return "internal-api_get_budget", {"municipio": town, "year": year, "function": function}


SPENDING = [
    [("activate_skill", {"name": "brazilian-gov-research"})],
    [
        *(budget("Florianópolis", year, "10") for year in (2023, 2024)),
        budget("Florianópolis", 2024, "10.301"),
        budget("Recife", 2023, "10"),
        ("internal-api_get_population", {"municipio": "Florianópolis", "year": 2024}),
    ],
]
COMMITTED, PRIMARY_CARE, RECIFE, PEOPLE = "598654452.96", "404511723.06", "1659837896.20", "576361"


async def calculated(replay, operation, operands):
    told = []
    steps = calculating(operation, operands), lambda messages: told.append(messages[-1]) or "Veja."
    await replay({"question": "quanto?", "turns": SPENDING, "final_text": "Veja."}, *steps)
    return told[0]


@pytest.mark.parametrize(
    ("operation", "operands", "value", "unit", "said"),
    [
        (
            "change",
            [HEALTH_2023, HEALTH_2024],
            "8.97",
            "%",
            "fica 8,97% acima de R$ 524.465.670,09",
        ),
        ("change", [HEALTH_2024, HEALTH_2023], "-8.23", "%", "8,23% abaixo"),
        ("difference", [COMMITTED, HEALTH_2024], "27133777.84", "BRL", "empenhado, nominal)"),
        ("share", [PRIMARY_CARE, HEALTH_2024], "70.78", "%", "Atenção Básica"),
        ("mean", [HEALTH_2023, HEALTH_2024], "547993172.61", "BRL", "Média simples"),
        ("per_capita", [HEALTH_2024, PEOPLE], "991.60", "BRL/person", "Florianópolis/SC, 2024"),
        ("per_day", [HEALTH_2024], "1561531.90", "BRL/day", "por dia"),
        ("per_day", [HEALTH_2023], "1436892.25", "BRL/day", "2023"),
        ("per_month", ["991.60"], "82.63", "BRL/person/month", "por habitante por mês"),
    ],
)
async def test_a_calculation_keeps_its_meaning(replay, operation, operands, value, unit, said):
    result = json.loads((await calculated(replay, operation, operands)).text)
    assert (result["value"], result["unit"]) == (value, unit)
    assert said in result["statement"]


@pytest.mark.parametrize(
    ("operation", "operands", "cause"),
    [
        ("change", [HEALTH_2023, COMMITTED], "differ in year and in stage"),
        ("change", [HEALTH_2024, COMMITTED], "no growth"),
        ("difference", [HEALTH_2024, RECIFE], "differ in town and in year"),
        ("sum", [HEALTH_2024, COMMITTED], "Stages"),
        ("sum", [HEALTH_2024, PRIMARY_CARE], "twice"),
        ("sum", [HEALTH_2024, PEOPLE], "different units"),
        ("per_capita", [HEALTH_2023, PEOPLE], "not for the amount's year"),
        ("per_capita", [RECIFE, PEOPLE], "another place"),
        ("sum", [HEALTH_2024, "1000000"], "No tool returned 1000000"),
    ],
)
async def test_a_mix_that_means_nothing_is_refused(replay, operation, operands, cause):
    told = await calculated(replay, operation, operands)
    assert told.status == "error" and cause in told.text


async def test_json_lists_what_was_computed_and_the_figures_that_went_in(replay):
    case = {"question": "a saúde de Florianópolis cresceu em 2024?", "turns": SPENDING}
    growth = calculating("change", [HEALTH_2023, HEALTH_2024])
    answer, _ = await replay(case | {"final_text": "Sim, cresceu 8,97%."}, growth)
    assert [figure["amount"] for figure in answer.figures] == [HEALTH_2023, HEALTH_2024]
    assert [(one["operation"], one["value"]) for one in answer.as_json()["computed"]] == [
        ("change", "8.97")
    ]


@pytest.mark.parametrize(
    ("tool", "arguments", "text", "added"),
    [
        (
            "rank_municipalities",
            {"year": 2025, "function": "10", "capitals": True, "limit": 1},
            "O Rio de Janeiro lidera, com R$ 7,65 bilhões.",
            "Nota: há dados de 11 de 26 municípios",
        ),
        (
            "get_share",
            {"municipio": "Florianópolis", "year": 2024, "function": "10"},
            "Foram 16,44% do total.",
            "não testa o mínimo constitucional",
        ),
    ],
)
async def test_code_adds_the_note_that_the_model_left_out(replay, tool, arguments, text, added):
    turns = [
        [("activate_skill", {"name": "brazilian-gov-analysis"})],
        [(f"analysis-api_{tool}", arguments)],
    ]
    answer, _ = await replay({"question": "e a saúde?", "turns": turns, "final_text": text})
    assert answer.text.startswith(text) and added in answer.text


@pytest.mark.parametrize(
    ("question", "text", "status"),
    [
        ("o que é despesa liquidada?", "É a que foi entregue. Ficou claro?", "answered"),
        ("quanto Recife gastou em saúde?", "Diga o ano.", "needs_clarification"),
        ("qual a receita de Recife em 2024?", "Não tenho receitas. Quer o gasto?", "unsupported"),
        ("how much did we spend on shipping?", "I cannot see that. Anything else?", "answered"),
    ],
)
async def test_the_status_does_not_depend_on_a_question_mark(replay, question, text, status):
    answer, _ = await replay({"question": question, "turns": [], "final_text": text})
    assert answer.status == status
