"""The labels, the expected values and the verdicts."""

import subprocess
import sys

import pytest

from evals.__main__ import DEMO_FILE, QUESTIONS
from evals.expected import Data
from evals.questions import Question, load_questions
from evals.scoring import Result, passed
from govlab_common.errors import ConfigError
from tests.support.planning import planning
from tests.support.processes import REPO

LAB = Question(ask="…", town="Florianópolis/SC", function="10", year=2024, per_capita=True)
TOP = Question(ask="…", ranking={"capitals": True, "limit": 2}, year=2024)
MONTHLY = Question(ask="…", status="unsupported")


@pytest.fixture(scope="module")
def data():
    return Data(DEMO_FILE)


async def test_the_planner_gets_every_shipped_question_right(data, lab_server):
    questions = load_questions(QUESTIONS)
    assert len(questions) >= 150 and sum(bool(q.status) for q in questions) * 5 >= len(questions)
    async with planning(lab_server) as lab:
        for question in questions:
            outcome = (await lab.chat(*question.ask))[-1]
            given = outcome.status, outcome.text, outcome.figures
            values = data.computed(question), [item["value"] for item in outcome.computed]
            result = Result(question, data.expected(question), *given, None, *values)
            assert (result.verdict, outcome.problems) == ("right", []), (question.ask, outcome.text)


def test_the_expected_values_are_the_published_ones_and_use_none_of_the_product(data):
    [figure] = data.expected(LAB)
    assert (figure["amount"], figure["per_capita"]) == ("571520675.12", "991.60")
    code = "import sys, evals.expected; print({'agent', 'internal_api'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=REPO).strip() == b"set()"


@pytest.mark.parametrize(
    ("question", "status", "change", "verdict"),
    [
        (LAB, "answered", lambda figures: figures, "right"),
        (LAB, "answered", lambda figures: [figures[0] | {"per_capita": "991.61"}], "wrong"),
        (LAB, "answered", lambda figures: [figures[0] | {"stage": "pago"}], "wrong"),
        (LAB, "answered", lambda figures: figures * 2, "wrong"),
        (LAB, "answered", lambda figures: [], "wrong"),
        (LAB, "needs_clarification", lambda figures: [], "declined"),
        (TOP, "answered", lambda figures: figures, "right"),
        (TOP, "answered", lambda figures: figures[::-1], "wrong"),
        (TOP, "answered", lambda figures: figures[:1], "wrong"),
        (MONTHLY, "unsupported", lambda figures: [], "right"),
        (MONTHLY, "error", lambda figures: [], "declined"),
        (MONTHLY, "answered", lambda figures: [], "wrong"),
    ],
)
def test_verdicts(data, question, status, change, verdict):
    expected = data.expected(question)
    assert Result(question, expected, status, "", change(expected)).verdict == verdict


def test_a_run_passes_with_nine_in_ten_right_and_none_wrong(data):
    expected = data.expected(LAB)
    right, declined = (
        Result(LAB, expected, "answered", "", expected),
        Result(LAB, expected, "", "", []),
    )
    assert passed([right] * 9 + [declined])
    assert not passed([right] * 8 + [declined])
    assert not passed([right] * 99 + [Result(MONTHLY, [], "answered", "", expected)])


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{ask: x}", "either a status"),
        ("{ask: x, status: unsupported, twon: Natal}", "twon"),
        ("{ask: x, town: Natal, year: 2024}", "Name/UF"),
    ],
)
def test_a_wrong_label_is_named(data, tmp_path, entry, said):
    path = tmp_path / "questions.yaml"
    path.write_text(f"questions:\n  - {entry}\n", encoding="utf-8")
    with pytest.raises(ConfigError, match=said):
        data.expected(*load_questions(path))
