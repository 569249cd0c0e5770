"""OpenAI's Chat Completions as other providers speak it: their reasoning goes back as it came."""

from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

_KEPT = "reasoning_fields"
# DeepSeek, vLLM and OpenRouter put it on the message; Gemini, on the message or on a call.
_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")


class ChatCompletions(ChatOpenAI):
    def _create_chat_result(
        self, response: Any, generation_info: dict[str, Any] | None = None
    ) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        body = response.model_dump(warnings=False) if isinstance(response, BaseModel) else response
        for generation, choice in zip(result.generations, body["choices"], strict=True):
            said = choice["message"]
            kept = [_reasoning_of(part) for part in (said, *(said.get("tool_calls") or ()))]
            generation.message.additional_kwargs[_KEPT] = kept
        return result

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **options: Any
    ) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, stop=stop, **options)
        messages = self._convert_input(input_).to_messages()
        for message, sent in zip(messages, payload["messages"], strict=True):
            parts = [sent, *sent.get("tool_calls", ())]
            for part, kept in zip(parts, message.additional_kwargs.get(_KEPT, ()), strict=False):
                part.update(kept)
        replies = [sent for sent in payload["messages"] if sent["role"] == "assistant"]
        if "deepseek" in self.model_name or any("reasoning_content" in sent for sent in replies):
            for sent in replies:
                sent.setdefault("reasoning_content", "")  # it is required even where there was none
        return payload


def _reasoning_of(part: dict[str, Any]) -> dict[str, Any]:
    return {name: part[name] for name in _FIELDS if part.get(name) is not None}
