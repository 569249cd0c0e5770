"""`python -m evals` as a process, and its LangSmith experiment on loopback."""

import os
import subprocess
import sys

import pytest

from agent.tracing.redact import Redactor
from evals import experiment
from evals.questions import Question
from evals.scoring import Result
from govlab_common.errors import GovlabError
from tests.support.experiments import running_experiments
from tests.support.processes import LAB_QUESTION, REPO

SECRET = "canary-3f9a1c77"
QUESTIONS = f"""questions:
  - {{ask: "{LAB_QUESTION}", town: Florianópolis/SC, function: 10, year: 2024, per_capita: true}}
  - {{ask: ["Natal saúde 2024", "e em 2023?"], town: Natal/RN, function: 10, year: 2023}}
  - {{ask: "receita de Natal {SECRET}", status: unsupported}}
  - {{ask: "Recife cultura 2024", town: Recife/PE, function: 12, year: 2024}}
"""
RESULTS = [Result(Question(ask="receita", status="unsupported"), [], "unsupported", "Não.", [])]


def test_a_run_is_reported_and_recorded_as_an_experiment(tmp_path):
    path = tmp_path / "questions.yaml"
    path.write_text(QUESTIONS, encoding="utf-8")
    with running_experiments() as langsmith:
        done = subprocess.run(
            [sys.executable, "-m", "evals", path, "--langsmith"],
            env=os.environ | langsmith.env | {"OPENAI_API_KEY": SECRET},
            cwd=REPO,
            capture_output=True,
            encoding="utf-8",
            timeout=150,
            check=False,
        )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "wrong: Recife cultura 2024" in done.stdout, done.stderr
    assert ["all", "4", "3", "0", "1"] in [line.split() for line in done.stdout.splitlines()]

    [recorded] = langsmith.experiments
    assert f"experiment: {recorded['name']}" in done.stderr
    assert recorded["reference_dataset_id"] == langsmith.datasets[0]["id"]
    uploads = list(langsmith.runs.values())
    answers = {
        run["reference_example_id"]: run for run in uploads if run.get("reference_example_id")
    }
    assert answers.keys() == {example["id"] for example in langsmith.examples}
    assert "R$ 991,60" in answers[langsmith.examples[0]["id"]]["outputs"]["answer"]
    scored = sorted(item["key"] for item in uploads if item.get("score") == 1)
    assert scored == ["right", "right", "right", "wrong"]
    assert SECRET.encode() not in langsmith.received


def test_runs_on_the_same_questions_share_a_dataset():
    with running_experiments() as langsmith:
        os.environ.update(langsmith.env)
        for model in ("rules", "other"):
            experiment.record(RESULTS, model, Redactor())
    assert [len(held) for held in (langsmith.datasets, langsmith.examples)] == [1, 1]
    assert len(langsmith.experiments) == 2


def test_a_refused_key_gets_its_cause():
    with running_experiments() as langsmith:
        os.environ.update(langsmith.env, LANGSMITH_API_KEY="another-key")
        with pytest.raises(GovlabError, match="refused the key"):
            experiment.record(RESULTS, "rules", Redactor())
