"""Each provider's protocol, and the requests that its documents say it refuses.

A protocol takes the request's body and the scripted turn, and returns the reply's body. The model's
name selects whose rules apply on Chat Completions, and whether a model thinks.
"""

import base64
import hashlib
import json
import re
from dataclasses import dataclass


class Invalid(Exception):
    """The provider answers 400."""


@dataclass
class Turn:
    text: str
    calls: list  # of (id, name, arguments)
    cut: bool = False


def require(condition, message):
    if not condition:
        raise Invalid(message)


def _digest(*parts):
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _as_text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _check_names(names):
    require(all(re.fullmatch(r"[\w-]{1,64}", name) for name in names), "Invalid tool name.")


def _check_pairs(calls, results):
    require(len(set(calls)) == len(calls), "Tool call ids must be unique.")
    require(sorted(calls) == sorted(results), "Each tool call needs one result.")


def chat_completions(body, turn):
    model, messages = body["model"], body["messages"]
    replies = [message for message in messages if message["role"] == "assistant"]
    calls = [call for reply in replies for call in reply.get("tool_calls", ())]
    _check_names(tool["function"]["name"] for tool in body.get("tools", ()))
    _check_pairs(
        [c["id"] for c in calls], [m["tool_call_id"] for m in messages if m["role"] == "tool"]
    )
    for call in calls:  # vLLM and Ollama parse the history
        try:
            require(isinstance(json.loads(call["function"]["arguments"]), dict), "Not an object.")
        except ValueError:
            raise Invalid("invalid tool call arguments") from None
    if model.startswith("gpt-5.6") and body.get("tools"):
        require(body.get("reasoning_effort") == "none", "For function tools, use /v1/responses.")

    made = [
        {"id": at, "type": "function", "function": {"name": name, "arguments": _as_text(given)}}
        for at, name, given in turn.calls
    ]
    message = {"role": "assistant", "content": turn.text} | ({"tool_calls": made} if made else {})
    if model.startswith("deepseek"):
        for reply in replies:
            ids = [call["id"] for call in reply.get("tool_calls", ())]
            said = reply.get("reasoning_content")
            require(
                said == _digest(ids) if ids else said is not None, "Send reasoning_content back."
            )
        message["reasoning_content"] = _digest([call["id"] for call in made])
    if model.startswith("gemini"):
        for first in (reply["tool_calls"][0] for reply in replies if reply.get("tool_calls")):
            signature = first.get("extra_content", {}).get("google", {}).get("thought_signature")
            require(signature == _digest(first["id"]), "A call is missing its thought_signature.")
        for first in made[:1]:
            first["extra_content"] = {"google": {"thought_signature": _digest(first["id"])}}
    ending = "length" if turn.cut else "tool_calls" if made else "stop"
    return {
        "id": "c",
        "object": "chat.completion",
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def responses(body, turn):
    items = body["input"]
    kinds = {
        kind: [i for i in items if i.get("type") == kind]
        for kind in ("function_call", "function_call_output")
    }
    _check_names(tool["name"] for tool in body.get("tools", ()))
    _check_pairs(*([item["call_id"] for item in listed] for listed in kinds.values()))
    require("temperature" not in body, "Unsupported parameter: temperature.")
    seen = {item.get("id") for item in items}
    for at, item in enumerate(items):
        own, _, step = str(item.get("id")).partition("_")
        if own in ("fc", "msg"):
            require(f"rs_{step.partition('-')[0]}" in seen, "An item lacks its reasoning item.")
        if own == "rs":
            require(items[at + 1 :] and items[at + 1].get("id"), "Reasoning with no item after it.")

    step = _digest(items)[:12]
    output = [{"type": "reasoning", "id": f"rs_{step}", "summary": []}]
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        output.append(
            {"type": "message", "id": f"msg_{step}", "role": "assistant", "content": content}
        )
    output += [
        {"type": "function_call", "id": f"fc_{step}-{at}", "call_id": at, "name": name}
        | {"arguments": _as_text(given)}
        for at, name, given in turn.calls
    ]
    status = "incomplete" if turn.cut else "completed"
    reply = {"id": f"resp_{step}", "object": "response", "created_at": 0, "model": body["model"]}
    return reply | {"status": status, "output": output}


def anthropic(body, turn):
    messages = body["messages"]
    blocks = [b for m in messages if isinstance(m["content"], list) for b in m["content"]]
    _check_names(tool["name"] for tool in body.get("tools", ()))
    _check_pairs(
        [block["id"] for block in blocks if block["type"] == "tool_use"],
        [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"],
    )
    require(all(message["content"] for message in messages), "A message is empty.")
    require(messages[-1]["role"] == "user", "The conversation must end with a user message.")

    def signature(before):
        return _digest(body.get("system"), body.get("tools"), before)

    for at, message in enumerate(messages):
        for block in message["content"] if isinstance(message["content"], list) else ():
            is_bound = block["type"] != "thinking" or block["signature"] == signature(messages[:at])
            require(is_bound, "The thinking block is bound to a different conversation.")

    content = [{"type": "text", "text": turn.text}] if turn.text else []
    content += [
        {"type": "tool_use", "id": i, "name": name, "input": a} for i, name, a in turn.calls
    ]
    if body["model"].startswith("claude"):
        content.insert(0, {"type": "thinking", "thinking": "", "signature": signature(messages)})
    ending = "max_tokens" if turn.cut else "tool_use" if turn.calls else "end_turn"
    reply = {"id": "m", "type": "message", "role": "assistant", "model": body["model"]}
    usage = {"input_tokens": 100, "output_tokens": 10}
    return reply | {"content": content, "stop_reason": ending, "usage": usage}


def gemini(body, turn):
    def signature(call):
        return base64.b64encode(_digest(call["name"]).encode()).decode()

    contents = body["contents"]
    for content, following in zip(contents, [*contents[1:], {"parts": []}], strict=True):
        calls = [part for part in content["parts"] if "functionCall" in part]
        results = [
            part["functionResponse"] for part in following["parts"] if "functionResponse" in part
        ]
        asked = [part["functionCall"]["name"] for part in calls]
        require(asked == [result["name"] for result in results], "Each call needs one response.")
        for first in calls[:1]:
            given = first.get("thoughtSignature")
            require(
                given == signature(first["functionCall"]), "A call lacks its thought_signature."
            )

    parts = [{"text": turn.text}] if turn.text else []
    parts += [{"functionCall": {"name": name, "args": given}} for _, name, given in turn.calls]
    for first in [part for part in parts if "functionCall" in part][:1]:
        first["thoughtSignature"] = signature(first["functionCall"])
    candidate = {"content": {"role": "model", "parts": parts}}
    return {"candidates": [candidate | {"finishReason": "MAX_TOKENS" if turn.cut else "STOP"}]}


def ollama(body, turn):
    calls = [{"function": {"name": name, "arguments": given}} for _, name, given in turn.calls]
    message = {"role": "assistant", "content": turn.text, "tool_calls": calls}
    ending = "length" if turn.cut else "stop"
    return {"model": body["model"], "message": message, "done": True, "done_reason": ending}


PROTOCOLS = {
    "/chat/completions": chat_completions,
    "/responses": responses,
    "/v1/messages": anthropic,
    ":generateContent": gemini,
    "/api/chat": ollama,
}
