"""The learners' e-mail addresses, by which Moodle's gradebook knows them.

Any CSV that Moodle exports will do, in any language: cells are known by what they hold.
"""

import csv
import io
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from agent.lab.grading.roll import HandIn
from agent.review.keys import words_of
from govlab_common.errors import ConfigError
from govlab_common.textfiles import read_text

_ADDRESS = re.compile(r"[^\s@;,]+@[^\s@;,]+")
_REMEDY = "Give the assignment's grading worksheet, or the gradebook, as Moodle exports it in CSV."


class Roster:
    def __init__(self, path: Path) -> None:
        text = read_text(path)
        try:
            tables = [list(csv.reader(io.StringIO(text), delimiter=mark)) for mark in ",;\t"]
        except csv.Error as error:
            raise ConfigError(f"{path} is not a CSV file ({error}).", _REMEDY) from None
        self._people = max(map(_people_in, tables), key=len)
        if not self._people:
            raise ConfigError(f"{path} has no e-mail address.", _REMEDY)

    def address_of(self, hand_in: HandIn) -> str:
        """Empty unless exactly one row fits. Moodle's number tells two of one name apart."""
        name = words_of(hand_in.learner)
        numbered = re.compile(rf"participante? ?{hand_in.participant}")
        by_number = [one for one, names in self._people if any(map(numbered.fullmatch, names))]
        by_name = [one for one, names in self._people if name in names]
        found = set(by_number if hand_in.participant and by_number else by_name)
        return found.pop() if len(found) == 1 else ""


def _people_in(table: Sequence[Sequence[str]]) -> list[tuple[str, set[str]]]:
    """Each address with what its row may call the person. First and last names may be apart."""
    people = []
    for row in table:
        cells = [cell.strip() for cell in row]
        if address := next(filter(_ADDRESS.fullmatch, cells), None):
            pairs = [*pairwise(cells), *pairwise(reversed(cells))]
            names = [*cells, *map(" ".join, pairs), address.partition("@")[0]]
            people.append((address, set(map(words_of, names))))
    return people
