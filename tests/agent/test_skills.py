import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.harness import open_harness
from agent.settings import PACKAGED, Settings
from agent.skills import Skill, load_skills, parse_skill
from govlab_common.errors import ConfigError
from tests.support.saving import WAYS_OF_SAVING
from tests.support.scripted_model import activate, scripted_model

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


def beside_a_sound_one(folder, path, content):
    save(folder, path, content)
    save(folder, "sound/SKILL.md", TEXT.replace("saude", "sound"))
    warnings = []
    skills = load_skills(folder, warnings.append)
    assert skills.pop("sound").body == "Ação."
    (warning,) = warnings
    assert warning.remedy and str(folder / path.split("/")[0]) in warning.cause
    return skills, warning.cause


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("allowed-", "argument-hint: <town>\nallowed-", "line 4: 'argument-hint' is ignored"),
        ("allowed-", "hooks:\n  Stop: [{a: b}]\nallowed-", "line 4: 'hooks' is ignored"),
        ("allowed-", "metadata: [town] [year]\nallowed-", "not valid YAML"),
        ("allowed-", "allowed_", "line 4: 'allowed_tools' is read as 'allowed-tools'"),
        ("allowed-tools", "Allowed-Tool", "line 4: 'Allowed-Tool' is read as 'allowed-tools'"),
        ("em saúde", "em saúde: tudo", "line 3: an unquoted colon"),
        ("em saúde", "em saúde" + "x" * 1024, "line 3: the description is cut"),
        ("name: saude", "name: other", "line 2: the name differs from its folder's"),
        ("name: saude", "name: Minha Saúde", "line 2: the name is not"),
    ],
    ids=lambda value: value[:20],
)
def test_an_odd_skill_loads_with_a_warning(tmp_path, old, new, message):
    skills, warning = beside_a_sound_one(tmp_path, "saude/SKILL.md", TEXT.replace(old, new))
    (skill,) = skills.values()
    assert (skill.body, skill.allowed_tools) == ("Ação.", ("a", "b"))
    assert skill.description.startswith("Gastos em saúde") and len(skill.description) <= 1024
    assert message in warning


@pytest.mark.parametrize("front", ["", "---\n---\n", "---\nlicense: MIT\n---\n"])
def test_the_folder_and_the_first_line_stand_in_for_a_name_and_a_description(tmp_path, front):
    skills, _ = beside_a_sound_one(tmp_path, "saude/SKILL.md", f"{front}# Gastos\nAção.\n")
    assert skills == {"saude": Skill("saude", "Gastos", "# Gastos\nAção.", None)}


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("saude/SKILL.md.txt", TEXT, "has no SKILL.md (it holds SKILL.md.txt)"),
        ("SKILL.md", TEXT, "in no skill's folder"),
        ("twin/sound/SKILL.md", TEXT.replace("saude", "sound"), "a second skill named 'sound'"),
        ("saude/SKILL.md", "# Title\n" + TEXT, "line 1: no front matter"),
        ("saude/SKILL.md", "\n" + TEXT.replace("  - b", "\t- b"), "line 7: a tab"),
        ("saude/SKILL.md", TEXT.replace("- a", "- a: b"), "line 4: allowed-tools is not a list"),
        ("saude/SKILL.md", TEXT.replace("Ação.", ""), "no instructions"),
        ("saude/SKILL.md", TEXT + "x" * 250_000, "limit of 250,000 bytes"),
        ("saude/SKILL.md", b"PK\x03\x04 some zip \x00 bytes", "not a text file"),
        *[("saude/SKILL.md", TEXT + stray, "not a text file") for stray in ("\0", "\0\n")],
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_skill_is_left_out_and_never_in_silence(tmp_path, path, content, message):
    skills, warning = beside_a_sound_one(tmp_path, path, content)
    assert (skills, message in warning) == ({}, True), warning


@given(st.lists(st.sampled_from([*TEXT.split("\n")[1:6], *"[]{}:*&|>'\"#!-? \n", "name: "])))
def test_any_front_matter_gives_a_skill_or_a_cause(pieces):
    try:
        skill = parse_skill(f"---\n{''.join(pieces)}\n---\nAção.", "saude/SKILL.md", lambda _: None)
    except ConfigError as error:
        assert "saude/SKILL.md, line" in error.cause
    else:
        assert skill.name and skill.description


@pytest.mark.parametrize(
    ("line", "allowed"),
    [
        ("allowed-tools: orders_*", "orders_get orders_delete"),
        ("allowed-tools: *_get", "orders_get stock_get"),
        ("allowed-tools: mcp__orders, Read, Bash(git add:*)", "orders_get orders_delete read_file"),
        ("allowed-tools: [mcp__stock__get, 'Bash(cat read_file x)']", "stock_get"),
        ("disallowed-tools: orders_delete Read", "orders_get stock_get"),
        ("allowed-tools:", ""),
    ],
)
def test_wildcards_and_other_programs_names_for_tools(line, allowed):
    skill = parse_skill(f"---\nname: a\ndescription: b\n{line}\n---\nc", "f", lambda _: None)
    known = ["orders_get", "orders_delete", "stock_get", "read_file"]
    assert list(filter(skill.allows, known)) == allowed.split()


@pytest.fixture
def replies_to(tmp_path, lab_server):
    """What a model is told for each call, once it has activated a skill outside the workspace."""
    save(tmp_path, "skills/saude/references/rules.md", "the rules")
    save(tmp_path, "skills/saude/.env", "canary")
    save(tmp_path, "skills/other/SKILL.md", "---\nname: [\n---\ncanary")
    save(tmp_path, "work/notes.md", "the notes")
    (tmp_path / "skills/saude/link.md").symlink_to("../other/SKILL.md")
    settings = Settings(
        model="openai:m", skills_dir=tmp_path / "skills", workspace=tmp_path / "work"
    )

    async def play(tools, calls):
        save(tmp_path, "skills/saude/SKILL.md", TEXT.replace("\n  - a\n  - b", f" {tools}"))
        with scripted_model(activate("saude"), calls, "Pronto.") as script:
            os.environ.update(GOVLAB_PORT=str(lab_server.port), OPENAI_BASE_URL=f"{script.url}/v1")
            async with open_harness(settings) as harness:
                await harness.ask("Quais são as regras?")
        assert {name for name, _ in calls} <= script.tool_names(1)
        return [message["content"] for message in script.requests[2]["messages"][-len(calls) :]]

    return play


@pytest.mark.parametrize("tools", ["internal-api_*", "read_file"])
async def test_a_model_reads_a_skills_own_files_and_no_others(replies_to, tmp_path, capsys, tools):
    folders = ["", "./", "${CLAUDE_SKILL_DIR}/", "/mnt/skills/public/saude/"]
    own = [f"{folder}references/rules.md" for folder in (*folders, f"{tmp_path}/skills/saude/")]
    others = ["../other/SKILL.md", "link.md", ".env", f"{tmp_path}/skills/other/SKILL.md"]
    calls = [("read_file", {"path": path}) for path in (*own, *others, "notes.md")]
    *replies, notes = await replies_to(tools, calls)
    assert replies[: len(own)] == ["[From saude's folder]\n1:the rules"] * len(own)
    assert "canary" not in str(replies) and "1:" not in str(replies[len(own) :])
    refusal = "Only an active skill's own files may be read: references/rules.md."
    assert notes == ("1:the notes" if tools == "read_file" else refusal)
    assert "warning: " + str(tmp_path / "skills/other/SKILL.md") in capsys.readouterr().err


async def test_a_wildcard_gives_a_model_the_servers_tools(replies_to):
    call = ("internal-api_get_population", {"municipio": "Florianópolis", "year": 2024})
    assert "576361" in (await replies_to("internal-api_get_*", [call]))[0]


def test_the_shipped_skill_points_at_the_labs_tools():
    tools = load_skills(PACKAGED / "skills")["brazilian-gov-research"].allowed_tools
    assert {"internal-api_get_budget", "internal-api_get_population", "divide"} <= set(tools)


def test_a_description_that_only_starts_with_a_quote_is_read_as_text(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a" / "SKILL.md").write_text('---\ndescription: "Deploy" or "ship"\n---\nGo.')
    assert load_skills(tmp_path)["a"].description == '"Deploy" or "ship"'
