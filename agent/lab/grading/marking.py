"""The mark that one hand-in would get, for the learner who is about to send it."""

from pathlib import Path

from agent.lab.grading.grade import Grade
from agent.lab.grading.grader import Grader
from agent.lab.grading.report import GradeReport
from agent.lab.grading.roll import HandIn
from agent.lab.grading.rubric import load_rubric, shipped_rubric
from agent.lab.grading.terminal import print_report
from agent.review.phrases import Language


def show_mark(path: Path, language: Language = "pt") -> Grade:
    [grade] = Grader(load_rubric(shipped_rubric())).grade_all([HandIn(path.name, [path])])
    print_report(GradeReport([grade], language))
    return grade
