"""Retries a model provider's passing faults, and gives the lasting ones a cause and a remedy."""

import asyncio
import math
import re
from dataclasses import replace

from langchain_core.messages import AIMessage, HumanMessage

from agent.graph import CallModel, Middleware, ModelRequest, wants_tools
from agent.tracing.record import step
from govlab_common.errors import GovlabError
from govlab_common.retries import Attempts, RetryPolicy
from govlab_common.retry_after import parse_retry_after

# One attempt at a slow model can outlast any deadline, so faults are counted.
RETRIES = RetryPolicy(fault_deadline=math.inf, max_attempts=3)
_MAX_DETAIL = 300
# Some servers leave a reasoning model's scratch work in its reply.
_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>\s*|\Z)", re.DOTALL)


class ProviderMiddleware(Middleware):
    def __init__(self, model_name: str) -> None:
        self._name = model_name

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        attempts = Attempts(RETRIES)
        while True:
            try:
                return await self._ask(request, call)
            except _Fault as fault:
                seconds = attempts.next_wait(fault.retry_after, rate_limited=fault.retry_after > 0)
                if not fault.passing or seconds is None:
                    raise
                if fault.advice:
                    advised = [*request.messages, HumanMessage(fault.advice)]
                    request = replace(request, messages=advised)
                with step(f"wait {seconds:.1f} s", inputs={"cause": fault.cause}, kind="wait"):
                    await asyncio.sleep(seconds)

    async def _ask(self, request: ModelRequest, call: CallModel) -> AIMessage:
        try:
            reply = await call(request)
        except GovlabError:
            raise
        except Exception as error:
            raise self._explain(error) from error
        if isinstance(reply.content, str):
            reply.content = _THOUGHTS.sub("", reply.content)
        if not wants_tools(reply) and not reply.text.strip():
            raise _Fault(f"The model {self._name} gave an empty reply.", "Try another model.")
        return reply

    def _explain(self, error: Exception) -> "_Fault":
        provider, _, model = self._name.partition(":")
        status = getattr(error, "status_code", None)
        detail = " ".join(str(error).split())[:_MAX_DETAIL] or type(error).__name__
        cause = f"The model {self._name} failed: {detail}"
        if status in (401, 403):
            # Providers quote part of the key in this message.
            cause = f"The provider of {self._name} refused the key (HTTP {status})."
            return _Fault(cause, f"Check {provider.upper()}_API_KEY.", passing=False)
        if status == 404:
            remedy = "Check the model's name and the base URL."
            remedy = f"Run: ollama pull {model}" if provider == "ollama" else remedy
            return _Fault(cause, remedy, passing=False)
        if status == 429:
            cause = f"The provider of {self._name} limits the rate (HTTP 429): {detail}"
            return _Fault(cause, "Wait, or check the account's quota.", wait=_retry_after(error))
        if isinstance(status, int):
            remedy = "Try again later, or use another model, one that can call tools."
            return _Fault(cause, remedy, passing=status >= 500)
        if isinstance(error, ValueError) and "tool_calls." in detail:
            # The client refuses the whole reply, so there is no call to answer with an error.
            cause = f"The model {self._name} sent tool arguments that are not a JSON object."
            advice = "Your tool call failed: its arguments must be one JSON object. Call it again."
            return _Fault(cause, "Try another model.", advice=advice)
        if isinstance(error, TypeError | LookupError | AttributeError | ValueError):
            cause = f"The model {self._name} gave an empty or malformed reply: {detail}"
            return _Fault(cause, "Check the base URL, or try another model.")
        address = "OLLAMA_HOST" if provider == "ollama" else f"{provider.upper()}_BASE_URL"
        return _Fault(cause, f"Check that its server is running and reachable ({address}).")


class _Fault(GovlabError):
    def __init__(
        self, cause: str, remedy: str, passing: bool = True, wait: float = 0, advice: str = ""
    ) -> None:
        super().__init__(cause, remedy)
        self.passing = passing
        self.retry_after = wait
        self.advice = advice  # for the model, with the next attempt


def _retry_after(error: Exception) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    seconds = parse_retry_after(headers.get("retry-after"), headers.get("date"))
    return 1 if seconds is None else seconds
