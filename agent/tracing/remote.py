"""LangSmith's service, through its SDK and its usual variables. Every failure is a GovlabError."""

import asyncio
import logging
import os
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from langsmith.client import Client
from langsmith.utils import LangSmithAuthError, LangSmithConnectionError, LangSmithNotFoundError
from urllib3.util import Retry

from govlab_common.errors import ConfigError, GovlabError

BATCH_RUNS = 100
_FIELDS = (
    "id", "trace_id", "parent_run_ids", "dotted_order", "name", "run_type", "start_time",
    "end_time", "inputs", "outputs", "error", "extra", "events", "tags", "prompt_tokens",
    "completion_tokens",
)  # fmt: skip


def variable(name: str) -> str:
    """LANGSMITH_NAME, or its older spelling LANGCHAIN_NAME."""
    return (os.environ.get(f"LANGSMITH_{name}") or os.environ.get(f"LANGCHAIN_{name}", "")).strip()


class LangSmith:
    """Its calls block: make them on a thread that the caller can leave behind."""

    def __init__(self) -> None:
        if not (variable("API_KEY") or variable("ENDPOINT")):
            raise ConfigError("LANGSMITH_API_KEY is not set.", "Set it, or put it in .env.")
        self.project = variable("PROJECT") or "govlab"
        self._project_url: str | None = None
        self._refusals: list[Exception] = []
        # The SDK logs a failure with part of the key in it; we report each one ourselves.
        logging.getLogger("langsmith.client").setLevel(logging.CRITICAL)
        with explained():
            self._client = Client(
                auto_batch_tracing=False,
                omit_traced_runtime_info=True,  # the SDK would add variables after redaction
                tracing_mode="langsmith",
                tracing_sampling_rate=1,
                retry_config=Retry(total=0, raise_on_status=False),
                timeout_ms=(3_000, 10_000),
                tracing_error_callback=self._refusals.append,
            )

    def send(self, runs: Sequence[dict[str, Any]]) -> None:
        """Upload runs that are already redacted, parents first."""
        self._refusals.clear()
        with explained():
            for at in range(0, len(runs), BATCH_RUNS):
                batch = runs[at : at + BATCH_RUNS]
                self._client.multipart_ingest(create=[self._addressed(run) for run in batch])
                if self._refusals:
                    raise self._refusals[0]

    def url(self, root: dict[str, Any]) -> str | None:
        """The page of an uploaded run, or None if LangSmith does not tell the project's."""
        # A project appears a moment after its first upload.
        for pause in () if self._project_url else (0, 0.2, 0.4):
            time.sleep(pause)
            try:
                self._project_url = self._client.read_project(project_name=self.project).url
                break
            except LangSmithNotFoundError:
                continue
            except Exception:
                break
        return self._project_url and f"{self._project_url}/r/{root['id']}?poll=true"

    def fetch(self, run_id: str) -> list[dict[str, Any]]:
        """Every run of the trace that holds this run; none if LangSmith does not know it."""
        with explained(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            try:
                if (self._client.info.instance_flags or {}).get("ch_query_enabled", True):
                    return self._query(run_id)
                return asyncio.run(self._query_v2(run_id))
            except Exception as error:
                if _status(error) == 404:
                    return []
                raise

    def _query(self, run_id: str) -> list[dict[str, Any]]:
        try:
            known = self._client.read_run(run_id)
            scope: dict[str, Any] = {"trace_id": known.trace_id, "project_id": known.session_id}
        except LangSmithNotFoundError:
            scope = {"trace_id": run_id}
        wanted = {*_FIELDS, "parent_run_id", "session_id"}
        runs = self._client.list_runs(**scope, select=sorted(wanted))
        return [run.model_dump(mode="json", include=wanted) for run in runs]

    async def _query_v2(self, trace_id: str) -> list[dict[str, Any]]:
        """Newer deployments have only this API, which looks in one project."""
        project = self._client.read_project(project_name=self.project)
        selects: list[Any] = [name.upper() for name in (*_FIELDS, "project_id")]
        runs = self._client.traces.list_runs(trace_id, project_id=str(project.id), selects=selects)
        return [run.model_dump(mode="json", exclude_none=True) async for run in runs]

    def _addressed(self, run: dict[str, Any]) -> dict[str, Any]:
        # A copy, since the SDK takes apart what it is given.
        given = {name: field for name, field in run.items() if field is not None}
        return given | {"extra": dict(run.get("extra") or {}), "session_name": self.project}


@contextmanager
def explained() -> Iterator[None]:
    """Turn a failure of the SDK into its cause and remedy."""
    try:
        yield
    except Exception as error:
        status = _status(error)
        if status in (401, 403):
            cause = f"LangSmith refused the key (HTTP {status})."
            remedy = "Check LANGSMITH_API_KEY, and that LANGSMITH_ENDPOINT is its region's."
        elif status:
            cause = f"LangSmith answered HTTP {status}."
            remedy = "Check LANGSMITH_ENDPOINT, or try later."
        elif isinstance(error, LangSmithConnectionError):
            cause = "LangSmith cannot be reached."
            remedy = "Check the network and LANGSMITH_ENDPOINT."
        else:
            cause = f"The LangSmith SDK failed ({type(error).__name__})."
            remedy = "Check LANGSMITH_ENDPOINT and the other LANGSMITH_ variables."
        raise GovlabError(cause, remedy) from None


def _status(error: BaseException | None) -> int | None:
    """The HTTP status behind an SDK error. Its message is not used: it may quote the key."""
    if isinstance(error, LangSmithAuthError | LangSmithNotFoundError):
        return 401 if isinstance(error, LangSmithAuthError) else 404
    while error is not None:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return int(status)
        error = error.__cause__ or error.__context__
    return None
