import os
import re
import shutil
import signal
import sqlite3
import subprocess
import termios
import time
from contextlib import AsyncExitStack, closing, contextmanager, suppress
from unittest.mock import patch

import pytest
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from agent.conversations import open_conversations
from agent.harness import open_harness
from agent.settings import Settings
from tests.support.processes import BIN, LAB_QUESTION, REPO, run, wait_until
from tests.support.scripted_model import HONEST, LAB_STEPS, activate, budget, scripted_model


@pytest.fixture(autouse=True)
def _with_server(home, lab_server):
    os.environ["GOVLAB_PORT"] = str(lab_server.port)


@contextmanager
def live_chat(folder):
    """Gives the process, and a function that types a line and waits for a new piece of output."""
    log = folder / "chat.log"
    with log.open("wb") as output:
        command = [BIN / "govlab", "chat"]
        chat = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=output, stderr=output, cwd=folder
        )

    def say(line, expected):
        seen = log.stat().st_size
        chat.stdin.write(f"{line}\n".encode())
        chat.stdin.flush()
        wait_until(lambda: expected.encode() in log.read_bytes()[seen:], expected)

    with chat:
        try:
            yield chat, say
        finally:
            chat.kill()
    assert b"Traceback" not in log.read_bytes()


def test_follow_ups_keep_their_context_and_a_conversation_resumes():
    first = run("govlab", "chat", stdin=f"{LAB_QUESTION.replace('2024', '2023')}\ne em 2024?\n")
    assert first.returncode == 0 and "R$ 991,60" in first.stdout
    conversation = re.search(r"conversation: (\w+)", first.stderr)[1]
    assert run("govlab", "chat", "--list").stdout.startswith(f"{conversation}  qual o gasto")
    resumed = run("govlab", "chat", "--resume", "last", stdin="e Curitiba?\n/new\ne em 2023?\n")
    assert re.search(r"2024, Curitiba/PR.*por habitante em Saúde", resumed.stdout)
    assert "2023, Curitiba" not in resumed.stdout
    assert run("govlab", "chat", "--resume", "nothing").returncode == 2


def test_a_tenants_name_keeps_its_accents_in_an_ascii_locale(tmp_path):
    config = shutil.copytree(REPO / "config", tmp_path / "config")
    tenants = "tenants:\n  piauí:\n    default_filters:\n      uf: PI\n"
    (config / "tenants.yaml").write_text(tenants, encoding="utf-8")
    env = {"GOVLAB_CONFIG_DIR": config, "LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0}
    question = "gasto de Bom Jesus em saúde em 2024\n"
    done = run("govlab", "chat", "--tenant", "piauí", stdin=question, **env)
    assert "Bom Jesus/PI" in done.stdout, done.stderr


def test_a_clarifying_question_can_be_answered():
    done = run("govlab", "chat", stdin="gasto por habitante em saúde em 2024\nFlorianópolis\n")
    assert "R$ 991,60" in done.stdout


def test_reload_reads_skills_again_and_survives_a_broken_one_and_ctrl_c_leaves(tmp_path):
    for name in ("config", "skills"):
        shutil.copytree(REPO / name, tmp_path / name)
    skill = tmp_path / "skills/brazilian-gov-research/SKILL.md"
    with live_chat(tmp_path) as (chat, say):
        say(LAB_QUESTION.replace("2024", "2023"), "trace:")
        whole = skill.read_bytes()
        skill.write_bytes(b"no front matter")
        say("/reload", "SKILL.md, line 1")
        skill.write_bytes(whole)
        say("/reload", "reloaded")
        say("e em 2024?", "R$ 991,60")
        chat.send_signal(signal.SIGINT)
        assert chat.wait(30) == 130


def test_a_question_cut_short_is_kept_from_the_models_next_prompt():
    looping = [activate(), *[[budget()]] * 4]
    with scripted_model(*looping, *LAB_STEPS, HONEST, "Tchau?") as script:
        typed = f"primeira\n{LAB_QUESTION}\nobrigado\n"
        url = f"{script.url}/v1"
        done = run("govlab", "chat", "--model", "openai:m", stdin=typed, OPENAI_BASE_URL=url)
    assert "in a loop" in done.stderr
    history = [message["content"] for message in script.requests[-1]["messages"][1:]]
    assert (history[0], *history[-2:]) == (LAB_QUESTION, HONEST, "obrigado")


def test_a_chats_space_grows_with_its_length_and_old_chats_can_be_pruned(home):
    def size_after(count, *resume):
        assert run("govlab", "chat", *resume, stdin=f"{LAB_QUESTION}\n" * count).returncode == 0
        return (home / "conversations.sqlite").stat().st_size

    ten, forty = size_after(10), size_after(30, "--resume", "last")
    assert forty < 4.2 * ten
    run("govlab", "chat", stdin="população de Natal\n")
    assert run("govlab", "chat", "--prune", "1").stdout == "conversations deleted: 1\n"
    assert run("govlab", "chat", "--list").stdout.endswith("  população de Natal\n")
    assert (home / "conversations.sqlite").stat().st_size < ten


async def test_the_last_chat_and_its_last_question_do_not_depend_on_the_clock(home):
    with open_conversations(home) as saved:
        async with open_harness(Settings(), saved) as harness:
            with patch("time.time_ns", return_value=time.time_ns() + 1800 * 10**9):
                await harness.ask("saúde de Natal em 2024", conversation="first")
                await harness.ask("saúde de Recife em 2024", conversation="second")
            await harness.ask("e Curitiba?", conversation="first")
            assert saved.find("last") == "first"
            assert "2023, Curitiba" in (await harness.ask("e em 2023?", conversation="first")).text


@pytest.mark.parametrize("version", [1, 2])
async def test_a_damaged_chat_gets_its_cause_and_spares_the_others(home, version):
    path = home / "conversations.sqlite"
    async with AsyncExitStack() as stack:
        if version == 1:
            saved = await stack.enter_async_context(AsyncSqliteSaver.from_conn_string(str(path)))
        else:
            saved = stack.enter_context(open_conversations(home))
        async with open_harness(Settings(), saved) as harness:
            for name in ("whole", "broken"):
                await harness.ask("saúde de Natal em 2024", conversation=name)
    damage = {
        1: "UPDATE checkpoints SET checkpoint = x'c1c1' WHERE thread_id = 'broken'",
        2: "UPDATE turns SET messages = substr(messages, 9) WHERE conversation = 'broken'",
    }
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(f"{damage[version]}; PRAGMA user_version = {version}")
    broken = run("govlab", "chat", "--resume", "broken", stdin="e em 2023?\n")
    assert broken.returncode == 1 and "broken is damaged" in broken.stderr
    assert "2023, Natal" in run("govlab", "chat", "--resume", "whole", stdin="e em 2023?\n").stdout


def test_conversations_from_a_newer_govlab_are_left_alone(home):
    with closing(sqlite3.connect(home / "conversations.sqlite")) as database:
        database.execute("PRAGMA user_version = 3")
    done = run("govlab", "chat")
    assert done.returncode == 2 and "newer govlab" in done.stderr


def test_a_terminal_gets_arrow_keys_and_is_left_as_it_was():
    keyboard, terminal = os.openpty()
    os.set_blocking(keyboard, False)
    modes, screen = termios.tcgetattr(terminal), bytearray()

    def prompts():
        with suppress(BlockingIOError):
            screen.extend(os.read(keyboard, 65536))
        # A dumb terminal's prompt shows just before the editor takes the keys from the kernel.
        is_editing = not termios.tcgetattr(terminal)[3] & termios.ICANON
        return screen.count(b"\n> ") if is_editing else 0

    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    env = os.environ | {"LC_ALL": "C.UTF-8", "TERM": "dumb", "INPUTRC": os.devnull}
    with subprocess.Popen([BIN / "govlab", "chat"], env=env, **streams) as chat:
        try:
            wait_until(lambda: prompts() == 1, "the prompt")
            os.write(keyboard, "Recife saúde 2024\n".encode())
            wait_until(lambda: prompts() == 2, "the answer")
            os.write(keyboard, b"\x1b[A\x7f3\n")  # up, backspace, 3
            wait_until(lambda: prompts() == 3, "the second answer")
            chat.send_signal(signal.SIGINT)
            assert chat.wait(60) == 130
        finally:
            chat.kill()
    assert b"Em 2023, Recife/PE" in screen
    assert termios.tcgetattr(terminal) == modes
    os.close(keyboard)
    os.close(terminal)
