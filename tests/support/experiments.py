"""The LangSmith stand-in, with the datasets, experiments and feedback of the evaluation API."""

import json
import uuid
from contextlib import contextmanager

from tests.support.langsmith import TENANT, _Handler, running_collector

CREATED = {"created_at": "2025-01-01T00:00:00Z", "modified_at": "2025-01-01T00:00:00Z"}


class _ExperimentHandler(_Handler):
    do_PATCH = _Handler.do_GET

    def _private(self, path, query, body):
        held = self.server
        match self.command, path.split("/"):
            case "GET", ["datasets"]:
                return [item for item in held.datasets if [item["name"]] == query["name"]]
            case "POST", ["datasets"]:
                held.datasets.append(json.loads(body) | CREATED | {"id": str(uuid.uuid4())})
                return held.datasets[-1]
            case "POST", ["examples", "bulk"]:
                new = [item | CREATED | {"id": str(uuid.uuid4())} for item in json.loads(body)]
                held.examples += new
                return new
            case "GET", ["examples"]:
                first = int(query.get("offset", [0])[0])
                return held.examples[first : first + int(query["limit"][0])]
            case "POST", ["sessions"]:
                held.experiments.append(json.loads(body) | {"tenant_id": TENANT})
                return held.experiments[-1]
            case "PATCH", ["sessions", _]:
                return held.experiments[-1]
            case "GET", ["sessions"]:
                return held.experiments[-1:]
            case "POST", ["feedback"]:
                held.runs[str(uuid.uuid4())] = json.loads(body)
                return {}
        return super()._private(path, query, body)


@contextmanager
def running_experiments():
    """Feedback lands in `.runs` too, as the SDK sends both in one upload."""
    with running_collector() as collector:
        collector.RequestHandlerClass = _ExperimentHandler
        collector.datasets, collector.examples, collector.experiments = [], [], []
        yield collector
