import pytest

from agent.settings import PACKAGED
from agent.skills import Skill, load_skills, parse_skill
from govlab_common.errors import ConfigError
from tests.support.saving import WAYS_OF_SAVING

TEXT = (
    "---\nname: saude\ndescription: Gastos em saúde\nallowed-tools:\n  - a\n  - b\n---\n\nAção.\n"
)
SKILL = Skill("saude", "Gastos em saúde", "Ação.", ("a", "b"))


def save(folder, relative, content=TEXT):
    path = folder / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_every_way_of_saving_gives_the_same_skill(tmp_path, way):
    save(tmp_path, "saude/SKILL.md", WAYS_OF_SAVING[way](TEXT))
    assert load_skills(tmp_path) == {"saude": SKILL}


@pytest.mark.parametrize("tools", [" a b", " a, b", " [a, b]"])
def test_allowed_tools_in_any_usual_form(tools):
    assert parse_skill(TEXT.replace("\n  - a\n  - b", tools), "f") == SKILL


@pytest.mark.parametrize("path", ["saude/skill.md", "saude/Skill.MD", "public/saude/SKILL.md"])
def test_other_letter_case_and_deerflows_layout(tmp_path, path):
    save(tmp_path, path)
    assert load_skills(tmp_path) == {"saude": SKILL}


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("saude/SKILL.md.txt", TEXT, "has no SKILL.md (it holds SKILL.md.txt)"),
        ("SKILL.md", TEXT, "in no skill's folder"),
        ("other/SKILL.md", TEXT, "differs from its folder's"),
        ("saude/SKILL.md", "# Title\n" + TEXT, "no front matter"),
        ("saude/SKILL.md", TEXT.replace("Gastos", "Gastos: tudo"), "line 3: an unquoted colon"),
        ("saude/SKILL.md", "\n" + TEXT.replace("allowed-", "allowed_"), "line 5: unknown key"),
        ("saude/SKILL.md", TEXT.replace("Gastos", "x" * 1024), "at most 1024"),
        ("saude/SKILL.md", TEXT.replace("Ação.", ""), "no instructions"),
        ("saude/SKILL.md", TEXT + "x" * 100_000, "limit of 100,000 bytes"),
    ],
    ids=lambda value: value[:20],
)
def test_a_skill_is_never_dropped_in_silence(tmp_path, path, content, message):
    save(tmp_path, path, content)
    with pytest.raises(ConfigError) as raised:
        load_skills(tmp_path)
    assert message in str(raised.value)


def test_the_shipped_skill_points_at_the_labs_tools():
    tools = load_skills(PACKAGED / "skills")["brazilian-gov-research"].allowed_tools
    assert {"internal-api_get_budget", "internal-api_get_population", "divide"} <= set(tools)
