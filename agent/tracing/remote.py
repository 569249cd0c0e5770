"""LangSmith's service, through its SDK and its usual variables. Every failure is a GovlabError."""

import asyncio
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from langsmith import APIConnectionError, NotFoundError, omit
from langsmith.client import Client
from langsmith.utils import LangSmithAuthError, LangSmithConnectionError, LangSmithNotFoundError
from urllib3.util import Retry

from agent.tracing.files import encode_run
from govlab_common.errors import ConfigError, GovlabError

BATCH_RUNS = 100
BATCH_BYTES = 16_000_000  # the service takes 20 MB
MAX_PROJECTS = 20
AT_ONCE = 8
Record = dict[str, Any]

_OUTLINE: list[Any] = [
    "ID", "TRACE_ID", "PROJECT_ID", "PARENT_RUN_IDS", "DOTTED_ORDER", "NAME", "RUN_TYPE",
    "START_TIME", "END_TIME", "ERROR", "EXTRA", "METADATA", "TAGS", "PROMPT_TOKENS",
    "COMPLETION_TOKENS",
]  # fmt: skip
_CONTENT: list[Any] = ["INPUTS", "OUTPUTS"]
_NO_KEY = {"X-API-Key": omit, "X-Tenant-Id": omit}


def variable(name: str) -> str:
    """LANGSMITH_NAME, or its older spelling LANGCHAIN_NAME."""
    return (os.environ.get(f"LANGSMITH_{name}") or os.environ.get(f"LANGCHAIN_{name}", "")).strip()


class LangSmith:
    """Its calls block: make them on a thread that the caller can leave behind."""

    def __init__(self, default_endpoint: str | None = None) -> None:
        endpoint = variable("ENDPOINT") or default_endpoint
        if not (variable("API_KEY") or endpoint):
            raise ConfigError("LANGSMITH_API_KEY is not set.", "Set it, or put it in .env.")
        self.project = variable("PROJECT") or "govlab"
        self._project_url: str | None = None
        self._refusals: list[Exception] = []
        # The SDK logs a failure with part of the key in it; we report each one ourselves.
        logging.getLogger("langsmith").setLevel(logging.CRITICAL)
        with explained():
            self._client = Client(
                endpoint,
                auto_batch_tracing=False,
                omit_traced_runtime_info=True,  # the SDK would add variables after redaction
                tracing_mode="langsmith",
                tracing_sampling_rate=1,
                retry_config=Retry(total=0, raise_on_status=False),
                timeout_ms=(3_000, 10_000),
                tracing_error_callback=self._refusals.append,
            )

    def send(self, runs: Sequence[Record]) -> None:
        """Upload runs that are already redacted, parents first."""
        self._refusals.clear()
        with explained():
            for batch in _batches(runs):
                self._client.multipart_ingest(create=[self._addressed(run) for run in batch])
                if self._refusals:
                    raise self._refusals[0]

    def url(self, root: Record) -> str | None:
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

    def check_key(self) -> None:
        """Raises if the key is refused. Nothing is stored."""
        with explained(), suppress(LangSmithNotFoundError):
            self._client.read_project(project_name=self.project)

    def fetch(self, run_id: str, project_id: str | None = None) -> list[Record]:
        """Every run of the trace that holds this run; none if LangSmith does not know it."""

        async def search() -> list[Record]:
            for project in [project_id] if project_id else self._projects():
                if runs := await self._trace_in(project, run_id):
                    return runs
            return []

        with explained():
            return asyncio.run(search())

    def fetch_shared(self, token: str) -> list[Record]:
        """The runs behind a share link, which needs no key; none if it is not shared."""
        with explained(), suppress(NotFoundError):
            return asyncio.run(self._shared(token))
        return []

    def _projects(self) -> Iterator[str]:
        """A run is looked up in one project at a time: ours first."""
        with suppress(LangSmithNotFoundError):
            yield str(self._client.read_project(project_name=self.project).id)
        others = self._client.list_projects(limit=MAX_PROJECTS, reference_free=True)
        yield from (str(project.id) for project in others if project.name != self.project)

    async def _trace_in(self, project: str, run_id: str) -> list[Record]:
        async def runs_of(trace_id: str) -> list[Record]:
            selects = _OUTLINE + _CONTENT + ["EVENTS"]
            with suppress(NotFoundError):
                pages = self._client.traces.list_runs(trace_id, project_id=project, selects=selects)
                return [_record(run) async for run in pages]
            return []

        if runs := await runs_of(run_id):
            return runs
        with suppress(NotFoundError):  # it may be a run inside a trace
            run = await self._client.runs.retrieve(run_id, project_id=project, selects=["TRACE_ID"])
            return await runs_of(run.trace_id or run_id)
        return []

    async def _shared(self, token: str) -> list[Record]:
        public, turn = self._client.public.runs, asyncio.Semaphore(AT_ONCE)

        async def with_content(run: Any) -> Record:
            async with turn:
                content = await public.retrieve(
                    run.id,
                    share_token=token,
                    selects=_CONTENT,
                    start_time=run.start_time,
                    extra_headers=_NO_KEY,
                )
            return _record(run) | _record(content)

        # The list of a shared trace gives only previews of the inputs and outputs.
        listed = await public.query(token, selects=_OUTLINE, extra_headers=_NO_KEY)
        return await asyncio.gather(*map(with_content, listed.items or ()))

    def _addressed(self, run: Record) -> Record:
        # A copy, since the SDK takes apart what it is given.
        given = {name: field for name, field in run.items() if field is not None}
        return given | {"extra": dict(run.get("extra") or {}), "session_name": self.project}


def _record(run: Any) -> Record:
    return dict(run.model_dump(mode="json", exclude_none=True, warnings=False))


def _batches(runs: Sequence[Record]) -> Iterator[list[Record]]:
    batch: list[Record] = []
    room = BATCH_BYTES
    for run in runs:
        size = len(encode_run(run))
        if batch and (len(batch) == BATCH_RUNS or size > room):
            yield batch
            batch, room = [], BATCH_BYTES
        batch.append(run)
        room -= size
    yield batch


@contextmanager
def explained() -> Iterator[None]:
    """Turn a failure of the SDK into its cause and remedy."""
    try:
        yield
    except Exception as error:
        if refusal := _refusal(error):
            raise GovlabError(*_explain(*refusal)) from None
        if isinstance(error, LangSmithConnectionError | APIConnectionError):
            remedy = "Check the network and LANGSMITH_ENDPOINT."
            raise GovlabError("LangSmith cannot be reached.", remedy) from None
        remedy = "Check LANGSMITH_ENDPOINT and the other LANGSMITH_ variables."
        raise GovlabError(f"The LangSmith SDK failed ({type(error).__name__}).", remedy) from None


def _refusal(error: BaseException | None) -> tuple[int, str] | None:
    """The HTTP status and body behind an SDK error. Neither it nor the body is ever quoted."""
    known: dict[type, int] = {LangSmithAuthError: 401, LangSmithNotFoundError: 404}
    while error is not None:
        if status := known.get(type(error)):
            return status, ""
        if (response := getattr(error, "response", None)) is not None:
            return int(response.status_code), response.text[:2000].lower()
        error = error.__cause__ or error.__context__
    return None


def _explain(status: int, body: str) -> tuple[str, str]:
    workspace = "Set LANGSMITH_WORKSPACE_ID to the id in the workspace's settings."
    match status:
        case 403 if "workspace" in body and not variable("WORKSPACE_ID"):
            return "The key is an organisation's, and needs a workspace (HTTP 403).", workspace
        case 401 | 403:
            remedy = (
                "Check LANGSMITH_API_KEY, and that LANGSMITH_ENDPOINT is its region's. "
                "An organisation's key also needs the right LANGSMITH_WORKSPACE_ID."
            )
            return f"LangSmith refused the key (HTTP {status}).", remedy
        case 429 if "monthly" in body:
            remedy = "Raise the limit under Usage in its settings, or wait for the next month."
            return "The monthly quota of LangSmith traces is spent (HTTP 429).", remedy
        case 429:
            return "LangSmith's rate limit was met (HTTP 429).", "Try again in a minute or more."
        case 422 if "start_time" in body:
            cause = "LangSmith takes only times within 24 hours of its own (HTTP 422)."
            return cause, "Set this machine's clock."
    return f"LangSmith answered HTTP {status}.", "Check LANGSMITH_ENDPOINT, or try later."
