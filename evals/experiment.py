"""Records a finished run as a LangSmith experiment, through the SDK's evaluation API.

The questions are asked beforehand, so that only redacted text is ever handed to the SDK.
"""

import hashlib
import json
import logging
from collections.abc import Sequence
from typing import Any

from langsmith import Client, evaluate
from urllib3.util import Retry

from agent.tracing.redact import Redactor
from agent.tracing.remote import explained, variable
from evals.scoring import VERDICTS, Result
from govlab_common.errors import ConfigError, GovlabError


def check_settings() -> None:
    if not variable("API_KEY"):
        raise ConfigError("--langsmith needs LANGSMITH_API_KEY.", "Set it, or put it in .env.")


def record(results: Sequence[Result], model: str, redactor: Redactor) -> str:
    """Returns the experiment's name. Runs on the same questions share a dataset."""
    examples = [
        {
            "inputs": {"number": number, "ask": redactor.value(result.question.ask)},
            "reference_outputs": {
                "status": result.question.status or ["answered"],
                "figures": result.expected,
            },
        }
        for number, result in enumerate(results)
    ]
    digest = hashlib.sha256(json.dumps(examples, sort_keys=True).encode()).hexdigest()
    dataset = f"govlab-questions-{digest[:8]}"

    def answer(inputs: dict[str, Any]) -> dict[str, Any]:
        result = results[inputs["number"]]
        given = {"status": result.status, "answer": result.text, "figures": result.figures}
        return dict(redactor.value(given), trace_id=result.trace_id)

    def verdicts(inputs: dict[str, Any]) -> dict[str, Any]:
        verdict = results[inputs["number"]].verdict
        return {"results": [{"key": key, "score": int(key == verdict)} for key in VERDICTS]}

    # The SDK logs a failure with part of the key in it, and carries on.
    logging.getLogger("langsmith").setLevel(logging.CRITICAL)
    refusals: list[Exception] = []
    with explained():
        client = Client(
            omit_traced_runtime_info=True,
            retry_config=Retry(total=1, raise_on_status=False),
            timeout_ms=(3_000, 10_000),
            tracing_error_callback=refusals.append,
        )
        if not client.has_dataset(dataset_name=dataset):
            client.create_dataset(dataset, description="govlab's model-labelled questions")
        if next(client.list_examples(dataset_name=dataset, limit=1), None) is None:
            client.create_examples(dataset_name=dataset, examples=examples)
        scored = evaluate(
            answer,
            data=dataset,
            evaluators=[verdicts],
            experiment_prefix=f"govlab-{redactor.text(model)}",
            metadata={"model": redactor.text(model)},
            client=client,
        )
        client.flush(timeout=60)
    if refusals:
        raise GovlabError("LangSmith did not take the whole experiment.", "Run it again later.")
    return scored.experiment_name
