"""Retries a model provider's passing faults, and gives the lasting ones a cause and a remedy."""

import asyncio
import math
from dataclasses import replace

from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage, HumanMessage

from agent.graph import CallModel, Middleware, ModelRequest
from agent.models import PROVIDERS
from agent.tracing.record import step
from govlab_common.errors import GovlabError
from govlab_common.retries import Attempts, RetryPolicy
from govlab_common.retry_after import parse_retry_after

# One attempt at a slow model can outlast any deadline, so faults are counted.
RETRIES = RetryPolicy(fault_deadline=math.inf, max_attempts=3)
_MAX_DETAIL = 400


class ProviderFault(GovlabError):
    def __init__(
        self, cause: str, remedy: str, passing: bool = True, wait: float = 0, advice: str = ""
    ) -> None:
        super().__init__(cause, remedy)
        self.passing = passing
        self.retry_after = wait
        self.advice = advice  # for the model, with the next attempt


class ProviderMiddleware(Middleware):
    def __init__(self, model_name: str) -> None:
        self._name = model_name

    async def wrap_model_call(self, request: ModelRequest, call: CallModel) -> AIMessage:
        attempts = Attempts(RETRIES)
        while True:
            try:
                return await self._ask(request, call)
            except ProviderFault as fault:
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
            return await call(request)
        except GovlabError:
            raise
        except Exception as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> ProviderFault:
        prefix, _, model = self._name.partition(":")
        provider, status = PROVIDERS[prefix], _status_of(error)
        detail = " ".join(str(error).split())[:_MAX_DETAIL] or type(error).__name__
        cause = f"The model {self._name} failed: {detail}"
        if status in (401, 403):
            # Providers quote part of the key in this message.
            cause = f"The provider of {self._name} refused the key (HTTP {status})."
            remedy = f"Check {next(iter(provider.key_variables), 'its login')}."
            return ProviderFault(cause, remedy, passing=False)
        if status == 404:
            remedy = "Check the model's name and the base URL."
            remedy = f"Run: ollama pull {model}" if prefix == "ollama" else remedy
            return ProviderFault(cause, remedy, passing=False)
        if status == 429:
            cause = f"The provider of {self._name} limits the rate (HTTP 429): {detail}"
            remedy = "Wait, or check the account's quota."
            return ProviderFault(cause, remedy, wait=_retry_after(error))
        if status and status >= 500:
            return ProviderFault(cause, "Try again later, or use another model.")
        if status:
            cause = f"The provider of {self._name} refused the request (HTTP {status}): {detail}"
            return ProviderFault(cause, _remedy_for_refusal(error), passing=False)
        if isinstance(error, ValueError) and "tool_calls." in detail:
            # The client refuses the whole reply, so there is no call to answer with an error.
            cause = f"The model {self._name} sent tool arguments that are not a JSON object."
            advice = "Your tool call failed: its arguments must be one JSON object. Call it again."
            return ProviderFault(cause, "Try another model.", advice=advice)
        if isinstance(error, TypeError | LookupError | AttributeError | ValueError):
            cause = f"The model {self._name} gave an empty or malformed reply: {detail}"
            return ProviderFault(cause, "Check the base URL, or try another model.")
        address = provider.url_variables[0]
        return ProviderFault(cause, f"Check that its server is running and reachable ({address}).")


def _status_of(error: Exception) -> int | None:
    """Gemini's client calls it `code`, on the error that LangChain wraps."""
    places = ((error, "status_code"), (error, "code"), (error.__cause__, "code"))
    return next((n for where in places if isinstance(n := getattr(*where, None), int)), None)


def _remedy_for_refusal(error: Exception) -> str:
    if isinstance(error, ContextOverflowError):
        return "Start a new conversation with /new, or lower GOVLAB_MAX_RESULT_CHARACTERS."
    if "/v1/responses" in str(error):
        return "Set GOVLAB_OPENAI_API=responses."
    return "The same request would be refused again: mend that cause, or use another model."


def _retry_after(error: Exception) -> float:
    headers = getattr(getattr(error, "response", None), "headers", {})
    seconds = parse_retry_after(headers.get("retry-after"), headers.get("date"))
    return 1 if seconds is None else seconds
