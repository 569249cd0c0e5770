"""The data files hold together."""

import string
import subprocess
from collections import defaultdict

import pytest

from agent.budget.planner.grammar.rules import Rule, keep
from agent.budget.planner.vocabulary import fold, key_of, vocabulary
from agent.budget.vocabulary import LANGUAGES, expand, read_data
from agent.skills import load_skills
from internal_api.domain.functions import FUNCTIONS
from internal_api.domain.subjects import find_subject
from tests.support.processes import REPO
from tests.support.programs import program


def test_the_notation_for_alternatives():
    assert expand("pre escola(s), a/b c?") == ["pre escola", "pre escolas", "a c", "a", "b c", "b"]


def test_a_rule_with_a_misspelt_kind_cannot_be_made():
    with pytest.raises(ValueError, match="yaer"):
        Rule("between YAER and YEAR", keep)


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_phrase_has_two_meanings_and_each_can_be_typed(language):
    meanings = defaultdict(set)
    for table, rows in read_data(f"words.{language}.toml").items():
        for key, phrases in rows.items():
            for phrase in expand(fold(phrases)):
                meanings[phrase].add((table, key))
    assert {phrase: found for phrase, found in meanings.items() if len(found) > 1} == {}
    assert [phrase for phrase in meanings if not phrase or key_of(phrase) != phrase] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_function_has_a_phrase_and_every_code_is_the_servers(language):
    meanings = vocabulary().phrases[language].values()
    codes = {value for kind, value in meanings if kind in ("function", "near")}
    assert codes >= FUNCTIONS.keys()
    assert all(find_subject(code).code == code for code in codes)


def test_each_sentence_is_in_both_languages_with_the_same_fields():
    for table, sentences in read_data("wording.toml").items():
        for key, both in sentences.items():
            pt, en = (
                {field for _, field, *_ in string.Formatter().parse(sentence) if field}
                for sentence in both.split(" | ")
            )
            assert pt == en, f"{table}.{key}"


def test_the_words_that_stand_in_names_are_vocabulary():
    words = vocabulary()
    known = words.phrases["pt"].keys() | words.phrases["en"].keys()
    assert (words.open_names | words.close_names | words.links | words.namesakes) - known == set()


@pytest.mark.parametrize("name", ["brazilian-gov-research", "brazilian-gov-analysis"])
def test_the_skills_pass_the_reference_validator_and_name_their_tools(name):
    command = [program("agentskills"), "validate", REPO / "skills" / name]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    skill = load_skills(REPO / "skills")[name]
    assert all(f"`{tool}`" in skill.body for tool in skill.allowed_tools if tool != "divide")
    assert len(skill.body) <= 1900
