"""What the keys and labels of someone else's data say."""

import re

from agent.grounding.words import fold

MAX_TEXT = 20_000

# After a digit, as in "R$ 650 milhões", the word belongs to that number alone.
_UNITS = {
    power: re.compile(rf"(?<!\d )\b(?:{names})\b")
    for power, names in {
        9: "bilh(?:ao|oes)|billions?|bi",
        6: "milh(?:ao|oes)|millions?|mi|mm",
        3: "mil|milhar(?:es)?|thousands?",
        -2: "centavos?|cents",
    }.items()
}


def words_of(value: object) -> str:
    """Folded, with keys such as `gastoSaude_mil` taken apart."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(value)[:MAX_TEXT])
    return " ".join(re.findall(r"[^\W_]+", fold(parted)))


def powers_in(words: str) -> list[int]:
    """Of ten, for each unit that the words name."""
    return [power for power, unit in _UNITS.items() if unit.search(words)]
