"""Model-written answers on the official files, replayed through the real harness and server."""

import json
import os
import uuid

import pytest
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver

from agent.graph import is_correction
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
    path = os.environ.get("ANSWERS_FILE") or official_data().parent / "cases" / "answers.json"
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        return json.load(file)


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
