"""Budgets as the harness sees them. `pyproject.toml` names this class as an entry point."""

import re

from langchain_core.messages import AIMessage

from agent.budget.conclusion import Concluding
from agent.budget.findings import Findings
from agent.budget.ledger import Ledger
from agent.budget.prose.claims import Claims
from agent.budget.replies import Refusal, read_reply
from agent.domain import Conclusion, Results
from agent.grounding.check import Verdict
from agent.middleware.grounding import WITHHELD

_CHECKSUM = re.compile(r',\s*"sha256":\s*"[0-9a-f]*"')


class Budget:
    def owns(self, results: Results) -> bool:
        """With no result at all, only the question can tell, and `Concluding` reads it."""
        outputs = (result.output for result in reversed(results))
        return not results or any(read_reply(one) or Refusal.read(one) for one in outputs)

    def wrote(self, reply: AIMessage) -> bool:
        return Findings.is_in(reply.response_metadata)

    def evidence(self, results: Results) -> Ledger:
        return Ledger.of(results)

    def check(self, text: str, results: Results, question: str) -> Verdict:
        return Claims(text, Ledger.of(results), question).verdict()

    def conclude(self, reply: AIMessage, results: Results, question: str) -> Conclusion:
        text = reply.text.strip()
        if reply.response_metadata.get(WITHHELD):
            text, findings = Concluding("", results, question).withheld()
        elif declared := Findings.declared_in(reply.response_metadata):
            findings = declared
        else:
            text, findings = Concluding(text, results, question).shown()
        figures = [figure.as_json() for figure in findings.figures]
        return Conclusion(findings.status, text, figures, findings.computed, findings)

    def abridged(self, output: str) -> str:
        return _CHECKSUM.sub("", output)
