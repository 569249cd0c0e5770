"""The default model: rules, and no LLM. docs/questions.md follows a question through it."""

from agent.budget.planner.model import Planner

__all__ = ["Planner"]
