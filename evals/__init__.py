"""Scores a model on labelled questions: `python -m evals`. See docs/questions.md."""
