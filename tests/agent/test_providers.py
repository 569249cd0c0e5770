"""Real provider clients, against stand-ins that refuse what the providers refuse."""

import json
import os
from itertools import pairwise

import httpx2
import pytest

from agent.conversations import open_conversations
from agent.harness import open_harness
from agent.middleware.history import MAX_WHOLE_TURNS
from agent.settings import Settings
from tests.support.processes import LAB_FIGURE, LAB_QUESTION
from tests.support.scripted_model import (
    HONEST,
    LAB_STEPS,
    Cut,
    Refusal,
    activate,
    budget,
    scripted_model,
)

MODELS = {
    "anthropic:claude-sonnet-5-5": {},
    "openai:gpt-5.6": {"openai_api": "responses"},
    "deepseek:deepseek-v4-pro": {},
    "gemini:gemini-3-pro": {},
    "openai:gemini-3-pro": {},
    "ollama:qwen": {},
}
WRONG = HONEST.replace("991,60", "1.234,56")
PAID = "Florianópolis pagou R$ 550.128.741,08 em Saúde em 2024."
RANK = [("analysis-api_rank_municipalities", {"year": 2024, "function": "10", "limit": 1})]


@pytest.fixture
def chat(lab_server, home):
    async def play(model, questions, steps, conversation="c", **settings):
        with scripted_model(*steps) as script, open_conversations(home) as saved:
            os.environ.update(script.env, GOVLAB_PORT=str(lab_server.port))
            given = Settings(model=model, **MODELS.get(model, {}) | settings)
            async with open_harness(given, saved) as harness:
                answers = [await harness.ask(one, conversation=conversation) for one in questions]
        return answers, script

    return play


@pytest.mark.parametrize("model", MODELS)
async def test_the_labs_question_a_correction_and_a_chat_that_resumes(chat, model):
    steps = [
        *LAB_STEPS,
        WRONG,
        [budget()],
        HONEST,
        PAID,
        activate("brazilian-gov-analysis"),
        RANK,
        "Veja.",
    ]
    answers, script = await chat(model, [LAB_QUESTION, "e o pago?", "e o ranking?"], steps)
    resumed, later = await chat(model, ["e o pago?"], [[budget()], PAID])
    assert script.refused == later.refused == []
    assert [answer.status for answer in answers + resumed] == ["answered"] * 4
    assert answers[0].figures == [LAB_FIGURE]
    assert len(script.requests) == len(steps)


async def test_the_history_only_grows_and_thinking_is_kept_until_the_tools_change(chat):
    steps = [*LAB_STEPS, WRONG, HONEST, PAID, [budget()], PAID]
    _, script = await chat(
        "anthropic:claude-sonnet-5-5", [LAB_QUESTION, "e o pago?", "mesmo?"], steps
    )
    assert len({json.dumps(request["system"]) for request in script.requests}) == 1
    for one, following in pairwise(script.requests[1:]):
        assert following["tools"] == one["tools"]
        assert following["messages"][: len(one["messages"])] == one["messages"]
    # All but the first reply, which came before the skill's tools, and the last.
    assert json.dumps(script.requests[-1]).count('"signature"') == len(steps) - 2


@pytest.mark.parametrize("model", ["anthropic:claude-sonnet-5-5", "deepseek:deepseek-v4-pro"])
async def test_a_long_chat_starts_again_shorter_and_stays_valid(chat, model):
    count = MAX_WHOLE_TURNS + 4
    answers, script = await chat(model, ["oi"] * count, [activate(), "Olá."] * count)
    assert {answer.status for answer in answers} == {"answered"}
    sizes = [len(request["messages"]) for request in script.requests]
    assert sum(later < earlier for earlier, later in pairwise(sizes)) in (1, 2)


async def test_a_chat_goes_on_with_another_provider(chat):
    await chat("anthropic:claude-sonnet-5-5", [LAB_QUESTION], [*LAB_STEPS, HONEST])
    for model in ("gemini:gemini-3-pro", "openai:gpt-5.6", "deepseek:deepseek-v4-pro"):
        (answer,), _ = await chat(model, ["e o pago?"], [activate(), [budget()], PAID])
        assert answer.status == "answered", answer.text


@pytest.mark.parametrize("model", MODELS)
async def test_a_cut_reply_and_a_400_get_their_causes(chat, model):
    steps = [Cut("Em 2024, Florianópolis"), Refusal(400, message="tools.0: bad schema")]
    (cut, refused), script = await chat(model, ["oi", "oi"], steps, max_tokens=77)
    assert (cut.status, refused.status, len(script.requests)) == ("error", "error", 2)
    assert "was cut" in cut.text and "GOVLAB_MAX_TOKENS" in cut.text and "Em 2024" not in cut.text
    assert ": 77" in json.dumps(script.requests[0])
    assert "bad schema" in refused.text and "later" not in refused.text


async def test_gpt_on_chat_completions_is_told_the_way_out(chat):
    (answer,), _ = await chat("openai:gpt-5.6", ["oi"], ["Olá."], openai_api=None)
    assert "GOVLAB_OPENAI_API=responses" in answer.text


def test_openais_own_host_gets_the_responses_api(monkeypatch):
    from agent.models import load_model

    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    assert load_model(Settings(model="openai:gpt-5.6")).use_responses_api is True


CALL = '{"name": "activate_skill", "arguments": {"name": "brazilian-gov-research"}}'


@pytest.mark.parametrize(
    "first_step",
    [
        CALL,
        f"Vou consultar.\n<tool_call>\n{CALL}\n</tool_call>",
        f"```json\n{CALL.replace('arguments', 'parameters')}\n```",
        f"[TOOL_CALLS][{CALL}]",
        [("brazilian-gov-research", {})],
        [("brazilian_gov_research", {"query": "x"})],
    ],
)
async def test_a_call_written_as_text_or_by_a_skills_name_is_made(chat, first_step):
    (answer,), script = await chat("openai:m", [LAB_QUESTION], [first_step, *LAB_STEPS[1:], HONEST])
    assert (answer.figures, len(script.requests)) == ([LAB_FIGURE], 4)


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("<think>R$ 5?</think>\nOlá.", "Olá."),
        ("Talvez R$ 5.\n</think>\n\nOlá.<|im_end|>", "Olá."),
        ("<|channel|>analysis<|message|>R$ 5<|end|><|channel|>final<|message|>Olá.", "Olá."),
        (
            'O arquivo diz:\n{"name": "Ana", "age": "nova"}',
            'O arquivo diz:\n{"name": "Ana", "age": "nova"}',
        ),
        ("<function=get_budget><parameter=year>x</parameter></function>", None),
        ('<tool_call>{"name": "get_bud', None),
        ("<think>Ainda penso", None),
    ],
)
async def test_scratch_work_and_markup_are_never_the_answer(chat, reply, shown):
    (answer,), _ = await chat("openai:m", ["oi"], [reply, "Pronto."])
    assert answer.text == (shown or "Pronto.")


async def test_malformed_arguments_do_not_spoil_the_history(chat):
    twice = [("activate_skill", '{"name":"x"}{"name":"y"}')]
    (answer,), script = await chat("openai:m", [LAB_QUESTION], [twice, *LAB_STEPS, HONEST])
    assert "not a JSON object" in script.last_message(1)
    assert (answer.status, script.refused) == ("answered", [])


CALLED = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"arguments": "{}"}}]}
RESULT = {"role": "tool", "tool_call_id": "a"}
THOUGHT = {"role": "assistant", "content": [{"type": "thinking", "signature": "of another"}]}
UNSIGNED = [
    {"parts": [{"functionCall": {"name": "f"}}]},
    {"parts": [{"functionResponse": {"name": "f"}}]},
]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/chat/completions", {"model": "m", "messages": [CALLED]}),
        ("/v1/chat/completions", {"model": "deepseek", "messages": [CALLED, RESULT]}),
        ("/v1/chat/completions", {"model": "gemini", "messages": [CALLED, RESULT]}),
        ("/v1/responses", {"model": "m", "input": [{"type": "message", "id": "msg_1"}]}),
        ("/v1/messages", {"model": "m", "messages": [THOUGHT, {"role": "user", "content": "x"}]}),
        ("/v1beta/models/m:generateContent", {"contents": UNSIGNED}),
    ],
)
def test_the_stand_ins_do_refuse(path, body):
    with scripted_model("Olá.") as script:
        assert httpx2.post(script.url + path, json=body, trust_env=False).status_code == 400
